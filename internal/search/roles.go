package search

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"slices"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim"
)

// role is what an object is to those that are like it. The last of them meets every move,
// since runs then share the most of their start. The first meets those that are no edit, which may cut the work on the others short.
type role struct {
	skipped, second bool
	// others is set on the last, and counts the rest.
	others int
}

func (r role) standsFor(c model.Candidate) int {
	if c.Move.Path == "" {
		return max(0, r.others-1)
	}
	return r.others
}

// fewAlike is how many like objects are all raced.
const fewAlike = 2

// roles sorts the objects into classes that are alike in kind, in shape, in what the scenario says of them, and in the calls that touch them.
func (s *search) roles(run *sim.Run) map[kube.Ref]role {
	if len(s.scenario.Checks) > 0 {
		return nil // A check may be about any one of them.
	}
	type touch struct {
		ref  kube.Ref
		call string
	}
	seed, treatment, touched := maphash.MakeSeed(), map[kube.Ref]uint64{}, map[touch]bool{}
	var order []kube.Ref
	for _, step := range run.Steps {
		if !step.BySubject() {
			continue
		}
		refs := []kube.Ref{step.Object}
		if step.Object.Name == "" {
			refs = nil
			for _, seen := range run.SeenIn(step) {
				refs = append(refs, seen.Ref)
			}
		}
		call := fmt.Sprint(step.Stack.Key(), step.Verb, step.Subresource, step.Selector, step.Status, len(step.Changes), step.Subject, step.DryRun, conditionsOf(run, step))
		for _, ref := range append(refs, step.Footprint().Writes...) {
			if _, met := treatment[ref]; !met && ref.Name != "" {
				order = append(order, ref)
			}
			// An object that was made earlier is read more often.
			if !touched[touch{ref, call}] {
				touched[touch{ref, call}] = true
				treatment[ref] += maphash.String(seed, call)
			}
		}
	}
	// By name, since the order of the calls may be chance.
	slices.SortFunc(order, kube.CompareRefs)
	classes := map[string][]kube.Ref{}
	for _, ref := range order {
		class := fmt.Sprint(kube.KindOf(ref), treatment[ref], shapeOf(seed, run.Initial(ref)), shapeOf(seed, run.Current(ref)), s.declared(run, ref))
		classes[class] = append(classes[class], ref)
	}
	roles := map[kube.Ref]role{}
	for _, members := range classes {
		if len(members) <= fewAlike {
			continue
		}
		for i, ref := range members {
			roles[ref] = role{skipped: i > 0 && i < len(members)-1, second: i == 0}
		}
		roles[members[len(members)-1]] = role{others: len(members) - 1}
	}
	return roles
}

// conditionsOf tells whether a write carries the UID and the version of the object that it meets.
func conditionsOf(run *sim.Run, step *model.Step) (carries [2]bool) {
	if o := run.Before(step.Index, step.Object); o != nil && step.Writes() {
		body, _ := kube.AsJSON(step.Body) // What cannot be read carries nothing.
		return [2]bool{bytes.Contains(body, []byte(o.GetUID())), bytes.Contains(body, []byte(`"`+o.GetResourceVersion()+`"`))}
	}
	return carries
}

// shapeOf is the same for objects that have the same fields, whatever those hold.
func shapeOf(seed maphash.Seed, o *kube.Object) (shape uint64) {
	if o == nil {
		return 0
	}
	fieldpath.Walk(o.Object, func(path fieldpath.Path, _ any) bool {
		shape += maphash.String(seed, path.Last().Name) * uint64(len(path))
		return !path.Below("metadata", "managedFields")
	})
	return shape
}

// declared returns which of the scenario's selectors pick the object.
func (s *search) declared(run *sim.Run, ref kube.Ref) []bool {
	scenario, o := s.scenario, run.FirstUnder(ref)
	picked := []bool{run.Start.Own[ref]}
	for _, selector := range slices.Concat(scenario.Protect, scenario.Ignore, scenario.SubjectOnly) {
		picked = append(picked, selector.Matches(ref, o))
	}
	for _, allowance := range scenario.Allow {
		picked = append(picked, allowance.On.Matches(ref, o))
	}
	return picked
}
