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
	"github.com/racer/racer/internal/sim/rival"
	"github.com/racer/racer/internal/terms"
)

// Most one-move schedules repeat another: the same lines of the subject meet the same
// move on a like object, or on another field. Unless a search is small or exhaustive, a few stand for the rest.

// firstMoves returns the one-move schedules to run in each world, likeliest first.
func (s *search) firstMoves(worlds []*knownWorld) [][]model.Candidate {
	moves, calls := make([][]model.Candidate, len(worlds)), 0
	if !s.options.Exhaustive && !s.options.EveryGap {
		met := map[string]bool{}
		for i, w := range worlds {
			before := s.tally.Coverage.Represented
			moves[i] = s.representatives(w)
			work := workOf(w.undisturbed)
			if met[work] {
				moves[i] = s.withoutEdits(moves[i])
			}
			met[work] = true
			calls += callsOfAll(w.undisturbed, moves[i], s.tally.Coverage.Represented-before)
		}
		if calls > smallSearch {
			return moves
		}
		s.options.Exhaustive, s.tally.Coverage.Represented = true, 0
	}
	for i, w := range worlds {
		moves[i] = s.candidates(w, w.undisturbed)
	}
	return moves
}

// workOf is the same for two steps of the user's on which the subject makes the same calls from the same lines.
func workOf(run *sim.Run) string {
	var text []byte
	for _, step := range run.Raced() {
		if step.BySubject() {
			text = fmt.Append(text, step.Stack.Key(), step.Verb, kube.KindOf(step.Object), step.Status, len(step.Changes), conditionsOf(run, step))
		}
	}
	return string(text)
}

// withoutEdits is for a step that is like an earlier one. It keeps the moves that can reach back, to that step or to what the subject remembers of it.
func (s *search) withoutEdits(moves []model.Candidate) []model.Candidate {
	return slices.DeleteFunc(moves, func(c model.Candidate) bool {
		edits := c.Move.IsRival() && (c.Move.Path != "" || len(c.Move.Parts) > 0)
		refuses := c.Move.IsFault() && (c.Move.Variant != "" || c.Move.Kind != terms.MoveCrash && c.Move.Kind != terms.MoveLostReply)
		if edits || refuses {
			s.tally.Coverage.Represented += max(1, len(c.Move.Parts)) * (1 + c.StandsFor)
		}
		return edits || refuses
	})
}

// smallSearch is how many calls all first moves may take for none to stand in for another: a few seconds' worth.
var smallSearch = 12_000

// A call of a controller counts for more, since each move has follow-ups, and one of another process for much more.
const controllerCall, processCall = 6, 200

// AsIfLarge has schedules stand in for others in every search, so that a test can try that on small ones.
func AsIfLarge() (restore func()) {
	usual := smallSearch
	smallSearch = 0
	return func() { smallSearch = usual }
}

func callsOfAll(undisturbed *sim.Run, kept []model.Candidate, left int) int {
	moves, calls := left, len(undisturbed.Steps)
	for _, c := range kept {
		moves += max(1, len(c.Move.Parts)) * (1 + c.StandsFor)
	}
	switch {
	case undisturbed.External():
		calls *= processCall
	case undisturbed.Woken:
		calls *= controllerCall
	}
	return moves * calls
}

func (s *search) representatives(w *knownWorld) []model.Candidate {
	run := w.undisturbed
	roles := s.roles(run)
	all := s.derive(w, run, rival.Breadth{Grouped: true, Skips: func(ref kube.Ref) bool { return roles[ref].skipped }})
	var (
		kept    []model.Candidate
		repeats = newRepeats(s.scenario, run, all)
	)
	for _, c := range all {
		subject := c.Move.Target
		if subject == (kube.Ref{}) && c.Move.Kind != terms.MoveCustom {
			subject = c.Gap.Object
		}
		switch role := roles[subject]; {
		case role.skipped:
		case role.second && c.Move.Path != "":
		case repeats.has(c):
			s.tally.Coverage.Represented += max(1, len(c.Move.Parts)) * (1 + role.standsFor(c))
		default:
			c.StandsFor = role.standsFor(c)
			kept = append(kept, c)
		}
	}
	return likeliestFirst(kept)
}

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
	seed, treatment := maphash.MakeSeed(), map[kube.Ref]uint64{}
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
			treatment[ref] += maphash.String(seed, call)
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

// conduct sums up what the subject did from a step on.
func conduct(run *sim.Run, from int) string {
	var text []byte
	for _, step := range run.Steps[from:] {
		text = fmt.Append(text, step.Actor, step.Gap, step.Attempt, len(step.Changes))
	}
	for _, attempt := range run.Attempts {
		text = fmt.Append(text, attempt.Err == nil)
	}
	return string(text)
}
