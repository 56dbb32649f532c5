package project

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/project/steps"
)

// knob is a field that a user may change, and change back.
type knob struct {
	at fieldPath
	// from is nil for a size that is not set. The first of to that the schema allows is taken.
	from any
	to   []any
	// rank is lowest for the likeliest.
	rank int
}

var (
	replicasName = regexp.MustCompile(`^(replicas|replicaCount|size|instances|count|members|nodes|shards|parallelism)$`)
	sizeName     = regexp.MustCompile(`(Replicas|Size|Count|Instances|Members|Nodes|Shards)$|^(replicas|instances|members|nodes|pods)Per[A-Z]`)
	limitName    = regexp.MustCompile(`(?i)^(min|max)|limit|retry|buffer|cache|batch|page`)
	pauseName    = regexp.MustCompile(`^(suspend|pause|stop|hibernate)(e?d|ped)?$`)
	switchName   = regexp.MustCompile(`^(enable|disable|active$)|(Enabled|Disabled|Paused|Suspended)$`)
)

// changesOf returns the steps that change one size and one switch of an object, each there and back.
func changesOf(o *kube.Object, k *kindSchema, prefix string) (made []steps.Step) {
	sizes, switches := knobsOf(o, k)
	for _, knobs := range [][]knob{sizes, switches} {
		slices.SortStableFunc(knobs, func(a, b knob) int { return cmp.Or(a.rank-b.rank, len(a.at)-len(b.at)) })
		made = append(made, firstAllowed(o, k, knobs, prefix)...)
	}
	return made
}

func knobsOf(o *kube.Object, k *kindSchema) (sizes, switches []knob) {
	const unset = 10
	consider := func(at fieldPath, value any, s *structure) {
		name, isKey := at[len(at)-1].(string)
		if !isKey {
			return
		}
		size := slices.Index([]bool{"."+at.String() == k.scalePath, replicasName.MatchString(name), sizeName.MatchString(name) && !limitName.MatchString(name)}, true)
		flag := slices.Index([]bool{pauseName.MatchString(name), switchName.MatchString(name)}, true)
		switch value := value.(type) {
		case int64:
			if size >= 0 {
				// Two more keeps a quorum odd.
				to := filter([]any{value + 1, value - 1, value + 2}, func(n any) bool { return n.(int64) >= 0 })
				sizes = append(sizes, knob{at, value, to, size})
			}
		case bool:
			// One of any other name comes after a pause that is not set.
			switches = append(switches, knob{at, value, []any{!value}, cmp.Or(flag+1, unset+2) - 1})
		case nil:
			if s.Type == "integer" && (size == 0 || size == 1 && (name == "replicas" || len(at) == 2)) {
				sizes = append(sizes, knob{at, nil, []any{int64(2), int64(3), int64(1)}, unset + size})
			} else if s.Type == "boolean" && flag >= 0 {
				switches = append(switches, knob{at, false, []any{true}, unset + 2*flag})
			}
		}
	}
	defaulted, _ := k.stored(o.Object, nil)
	walk(defaulted, k.Structure, func(at fieldPath, value any, s *structure) bool {
		if isPodSpec(value) || at[len(at)-1] == "metadata" || at[len(at)-1] == "securityContext" {
			return false
		}
		consider(at, value, s)
		if fields, ok := value.(map[string]any); ok {
			for _, key := range slices.Sorted(maps.Keys(s.Properties)) {
				if _, set := fields[key]; !set {
					consider(at.with(key), nil, child(s, key))
				}
			}
		}
		return true
	})
	return sizes, switches
}

func firstAllowed(o *kube.Object, k *kindSchema, knobs []knob, prefix string) []steps.Step {
	defaulted, _ := k.stored(o.Object, nil)
	for _, knob := range knobs {
		for _, to := range knob.to {
			there, thereMerge := changed(defaulted, knob.at, to)
			back, backMerge := changed(defaulted, knob.at, knob.from)
			if !k.allows(defaulted, there, back) {
				continue
			}
			undo := fmt.Sprintf("set %s%s back to %v", prefix, knob.at, knob.from)
			if knob.from == nil {
				undo = fmt.Sprintf("unset %s%s", prefix, knob.at)
			}
			return []steps.Step{patchStep(fmt.Sprintf("set %s%s to %v", prefix, knob.at, to), o, thereMerge), patchStep(undo, o, backMerge)}
		}
	}
	return nil
}

func patchStep(name string, o *kube.Object, merge map[string]any) steps.Step {
	return steps.Step{Name: name, Patch: &steps.Patch{Object: kube.RefOf(o), Version: o.GroupVersionKind().Version, Merge: kube.JSON(merge)}}
}

// changed returns an object with one field set, or unset for nil, and the merge patch to it. That has the whole of a list.
func changed(object map[string]any, at fieldPath, value any) (result, merge map[string]any) {
	result = runtime.DeepCopyJSON(object)
	var parent any = result
	for _, part := range at[:len(at)-1] {
		if i, isIndex := part.(int); isIndex {
			parent = parent.([]any)[i]
		} else {
			parent = parent.(map[string]any)[part.(string)]
		}
	}
	if fields, key := parent.(map[string]any), at[len(at)-1].(string); value == nil {
		delete(fields, key)
	} else {
		fields[key] = value
	}
	if list := slices.IndexFunc(at, func(part any) bool { _, isIndex := part.(int); return isIndex }); list >= 0 {
		at = at[:list]
	}
	part, _, _ := unstructured.NestedFieldNoCopy(result, at.keys()...)
	merge = map[string]any{}
	_ = unstructured.SetNestedField(merge, part, at.keys()...) // An empty map has nothing in the way.
	return result, merge
}
