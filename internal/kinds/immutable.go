package kinds

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/racer/racer/internal/fieldpath"
)

// Immutable reports whether a real server refuses an update of the stored
// object that changes this field and no other. Where that depends on the new
// value, as for a pod's tolerations, it says true. It knows nothing of values
// that are invalid by themselves.
func Immutable(o *unstructured.Unstructured, path fieldpath.Path) bool {
	kind := o.GroupVersionKind().GroupKind().String()
	if (kind == "ConfigMap" || kind == "Secret") && o.Object["immutable"] == true {
		if path.Below("immutable") || path.Below("data") || path.Below("binaryData") {
			return true
		}
	}
	if slices.ContainsFunc(alwaysMutable[kind], path.Under) {
		return false
	}
	if slices.ContainsFunc(tied[kind], path.Under) || selectsBy(o, kind, path) {
		return true
	}
	for name, rule := range Learnt().Immutable[kind] {
		if names := strings.Split(name, "."); path.Below(names...) {
			value, _, _ := unstructured.NestedFieldNoCopy(o.Object, names...)
			return !rule.OnceSet || value != nil && value != ""
		}
	}
	return false
}

var (
	anyEntry = fieldpath.Segment{Type: fieldpath.Wildcard}

	// alwaysMutable are the parts of immutable fields that can take any valid value.
	alwaysMutable = map[string][]fieldpath.Path{"Pod": {
		fieldpath.Of("spec", "containers").With(anyEntry).Child("image"),
		fieldpath.Of("spec", "initContainers").With(anyEntry).Child("image"),
	}}
	// tied are the fields that have to agree with an immutable one.
	tied = map[string][]fieldpath.Path{"Service": {fieldpath.Of("spec", "clusterIPs"), fieldpath.Of("spec", "ipFamilies")}}
)

// selectsBy reports whether the path leads to a label of a pod template that an immutable selector may ask for.
func selectsBy(o *unstructured.Unstructured, kind string, path fieldpath.Path) bool {
	labels := fieldpath.Of("spec", "template", "metadata", "labels")
	if _, fixed := Learnt().Immutable[kind]["spec.selector"]; !fixed || !path.Under(labels) {
		return false
	}
	selector, _, _ := unstructured.NestedMap(o.Object, "spec", "selector")
	if len(path) == len(labels) || selector["matchExpressions"] != nil {
		return true
	}
	_, asked, _ := unstructured.NestedFieldNoCopy(selector, "matchLabels", path[len(labels)].Name)
	return asked
}

// Refusals returns what a real server says of the immutable fields that differ
// between two typed, defaulted objects of that kind.
func Refusals(kind schema.GroupKind, now, was runtime.Object) field.ErrorList {
	var errs field.ErrorList
	after, before := reflect.ValueOf(now).Elem(), reflect.ValueOf(was).Elem()
	for _, g := range guardsOf(kind, after.Type()) {
		value, old := after.FieldByIndex(g.index), before.FieldByIndex(g.index)
		switch {
		case IsEmpty(old) && (g.OnceSet || IsEmpty(value)):
		case equality.Semantic.DeepEqual(value.Interface(), old.Interface()):
		case g.excuse != nil && g.excuse(now, was):
		case !slices.ContainsFunc(errs, func(e *field.Error) bool { return e.Field == g.Blames }):
			errs = append(errs, &field.Error{Type: g.Reason, Field: g.Blames, BadValue: value.Interface(), Detail: g.Detail})
		}
	}
	return errs
}

// A guard is a rule, with the place of its field in a Go type.
type guard struct {
	Rule
	index  []int
	excuse excuse
}

var guards sync.Map // by reflect.Type

func guardsOf(kind schema.GroupKind, t reflect.Type) []guard {
	if known, ok := guards.Load(t); ok {
		return known.([]guard)
	}
	var all []guard
	rules := Learnt().Immutable[kind.String()]
	for _, path := range slices.Sorted(maps.Keys(rules)) {
		if index := indexOf(t, path); index != nil {
			all = append(all, guard{rules[path], index, excuses[kind.String()][path]})
		}
	}
	guards.Store(t, all)
	return all
}

// indexOf returns nil if this version of the type lacks the field.
func indexOf(t reflect.Type, path string) (index []int) {
	for name := range strings.SplitSeq(path, ".") {
		fields := reflect.VisibleFields(t)
		i := slices.IndexFunc(fields, func(f reflect.StructField) bool { return JSONName(f) == name })
		if i < 0 {
			return nil
		}
		t, index = fields[i].Type, append(index, fields[i].Index...)
	}
	return index
}
