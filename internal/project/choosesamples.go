package project

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/internal/kube"
)

// samplesPerKind is how many of a kind are raced, unless racer.yaml names more.
const samplesPerKind = 3

// choose returns the groups of samples to race. Each ends with the one that refers to the others.
func (s *shelf) choose(existing map[kube.Ref]bool) ([][]*sample, error) {
	usable := filter(s.samples, func(one *sample) bool { return one.refusal == nil && !existing[one.ref()] })
	slices.SortStableFunc(usable, func(a, b *sample) int {
		return cmp.Or(cmp.Compare(a.source, b.source), cmp.Compare(kube.Size(a.Unstructured), kube.Size(b.Unstructured)))
	})
	var kinds []schema.GroupKind
	groupOf, referred := map[*sample][]*sample{}, map[schema.GroupKind]int{}
	for _, one := range s.samples {
		if !slices.Contains(kinds, one.kind()) {
			kinds = append(kinds, one.kind())
		}
	}
	for _, one := range usable {
		groupOf[one] = s.group(one, usable)
		for i, member := range slices.Backward(groupOf[one]) {
			referred[member.kind()] = max(referred[member.kind()], len(groupOf[one])-1-i)
		}
	}
	// Those that refer to others come first, since they bring those along.
	slices.SortStableFunc(kinds, func(a, b schema.GroupKind) int { return cmp.Compare(referred[a], referred[b]) })

	var groups [][]*sample
	taken := map[*sample]bool{}
	for _, kind := range kinds {
		offered, err := s.offered(kind)
		if err != nil {
			return nil, err
		}
		brought := filter(usable, func(one *sample) bool { return one.kind() == kind && taken[one] })
		left := filter(usable, func(one *sample) bool { return slices.Contains(offered, one) && !taken[one] })
		for _, one := range s.mostDifferent(brought, left) {
			if taken[one] {
				continue
			}
			groups = append(groups, groupOf[one])
			for _, member := range groupOf[one] {
				taken[member] = true
			}
		}
		if left = filter(left, func(one *sample) bool { return !taken[one] }); len(left) > 0 {
			var files []string
			for _, one := range left {
				files = append(files, one.file)
			}
			s.note("left out %s of %s, since at most %d unlike ones are raced unless racer.yaml names more: %s", counted(len(left), "sample"), kind.Kind, samplesPerKind, few(slices.Compact(files), ", "))
		}
	}
	if len(groups) == 0 && len(s.unreadable) > 0 {
		return nil, s.unreadable[0]
	}
	for _, err := range s.unreadable {
		s.note("left out %s", err)
	}
	var lacking []string
	for _, crd := range s.Install.CRDs {
		if !slices.Contains(kinds, schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}) {
			lacking = append(lacking, crd.Spec.Names.Kind)
		}
	}
	if len(lacking) > 0 {
		s.note("found no sample of %s", strings.Join(lacking, ", "))
	}
	return joinNamed(groups), nil
}

// joinNamed gives the last sample of a named file the others of that file which refer to the same objects, so that they meet.
func joinNamed(groups [][]*sample) [][]*sample {
	for i, group := range slices.Backward(groups) {
		own := group[len(group)-1]
		related := func(other []*sample) bool {
			return other[len(other)-1].file == own.file && slices.ContainsFunc(other, func(one *sample) bool { return slices.Contains(group, one) })
		}
		if own.source != namedFile || slices.ContainsFunc(groups[i+1:], related) {
			continue
		}
		var before []*sample
		for _, one := range slices.Concat(append(filter(groups[:i], related), group[:len(group)-1])...) {
			if one != own && !slices.Contains(before, one) {
				before = append(before, one)
			}
		}
		groups[i] = append(before, own)
	}
	return groups
}

func (p *Project) note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

// offered returns the samples of a kind from the surest source that has any, and those that steps are about.
// One that is refused is an error, unless it is a mere example among several good ones of any kind, or was found by chance.
func (s *shelf) offered(kind schema.GroupKind) ([]*sample, error) {
	all := filter(s.samples, func(one *sample) bool { return one.kind() == kind })
	if slices.ContainsFunc(all, func(one *sample) bool { return !one.scaffold && one.refusal == nil }) {
		// A scaffold that nobody filled in asks little of the operator.
		all = filter(all, func(one *sample) bool { return !one.scaffold || one.source == namedFile || s.isAskedFor(one) })
	}
	surest := max(slices.MinFunc(all, func(a, b *sample) int { return cmp.Compare(a.source, b.source) }).source, samplesFolder)
	all = filter(all, func(one *sample) bool { return one.source <= surest || s.isAskedFor(one) })
	good := filter(all, func(one *sample) bool { return one.refusal == nil })
	enough := len(filter(s.samples, func(one *sample) bool { return one.refusal == nil && one.source <= examplesFolder })) >= samplesPerKind
	var refusals []error
	for _, one := range filter(all, func(one *sample) bool { return one.refusal != nil }) {
		isTemplate := placeholder.Match(kube.JSON(one.Object.Object)) && one.source > samplesFolder
		if one.source == elsewhere || isTemplate || one.source == examplesFolder && enough {
			first, _, _ := strings.Cut(one.refusal.Error(), "\n")
			s.note("left out %s", first)
		} else {
			refusals = append(refusals, one.refusal)
		}
	}
	if len(refusals) > 0 {
		return nil, errors.Join(refusals...)
	}
	return good, nil
}

// mostDifferent starts with the smallest, and adds whichever has the most that those before it lack.
func (s *shelf) mostDifferent(brought, left []*sample) (chosen []*sample) {
	chosen = filter(left, func(one *sample) bool { return one.source == namedFile || s.isAskedFor(one) })
	// A kind with no status is a template or a setting, which does nothing by itself.
	if len(brought) > 0 && len(child(brought[0].schema.Structure, "status").Properties) == 0 && !child(brought[0].schema.Structure, "status").XPreserveUnknownFields {
		return chosen
	}
	if len(brought)+len(left) <= samplesPerKind {
		return left
	}
	known, traits := map[string]bool{}, map[*sample]map[string]bool{}
	for _, one := range slices.Concat(brought, left) {
		traits[one] = traitsOf(one)
	}
	novelty := func(one *sample) int {
		return len(filter(slices.Collect(maps.Keys(traits[one])), func(trait string) bool { return !known[trait] }))
	}
	if len(brought)+len(chosen) == 0 {
		chosen = left[:1:1]
	}
	for len(left) > 0 && len(brought)+len(chosen) < samplesPerKind {
		for _, one := range slices.Concat(brought, chosen) {
			maps.Copy(known, traits[one])
		}
		next := slices.MaxFunc(left, func(a, b *sample) int { return cmp.Compare(novelty(a), novelty(b)) })
		if novelty(next) == 0 {
			break
		}
		chosen = append(chosen, next)
	}
	return chosen
}

// traitsOf returns a sample's version, its annotations, the fields that it sets, and the values of its switches and enums.
func traitsOf(one *sample) map[string]bool {
	traits := map[string]bool{one.GetAPIVersion(): true}
	for key := range one.GetAnnotations() {
		traits[key] = true
	}
	walk(one.Object.Object, one.schema.Structure, func(at fieldPath, value any, s *structure) bool {
		trait := strings.Join(at.keys(), ".")
		if _, isSwitch := value.(bool); isSwitch || s.ValueValidation != nil && len(s.ValueValidation.Enum) > 0 {
			trait += fmt.Sprint("=", value)
		}
		traits[trait] = true
		return !isPodSpec(value) && s.AdditionalProperties == nil
	})
	return traits
}
