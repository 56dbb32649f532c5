package search

import (
	"fmt"
	"hash/maphash"
	"slices"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim"
	"github.com/racer/racer/internal/terms"
)

// class is the same for the gaps, or the calls, in which a subject does the same.
type class uint64

var classSeed = maphash.MakeSeed()

func classFrom(parts ...any) class { return class(maphash.String(classSeed, fmt.Sprintln(parts...))) }

// gaps sorts those of an undisturbed run into classes, which hold across the steps of a life cycle.
type gaps struct {
	*sim.Run
	openings map[model.Gap]model.Opening
	// writes are the subject's raced calls that changed something.
	writes []*model.Step
	// reconciled holds the objects with which a reconcile begins.
	reconciled func(kube.Ref) bool
	calls      map[*model.Step]class
	atRest     map[kube.Ref][]uint64
}

func newGaps(scenario *model.Scenario, run *sim.Run) *gaps {
	g := &gaps{Run: run, openings: map[model.Gap]model.Opening{}, calls: map[*model.Step]class{}, atRest: map[kube.Ref][]uint64{}}
	first := map[kube.Ref]bool{}
	for _, opening := range run.Openings {
		g.openings[opening.Gap] = opening
		first[opening.Gap.Object] = first[opening.Gap.Object] || opening.Fresh
	}
	g.reconciled = func(ref kube.Ref) bool { return first[ref] || scenario.Serves(kube.KindOf(ref)) }
	g.writes = slices.DeleteFunc(slices.Clone(run.Raced()), func(s *model.Step) bool { return !s.BySubject() || len(s.Changes) == 0 })
	return g
}

// call is the same for two that come by the same way through the code, fare alike, and change the same fields.
func (g *gaps) call(step *model.Step) class {
	if step == nil {
		return 0
	}
	if known, ok := g.calls[step]; ok {
		return known
	}
	var fields []string
	for _, change := range step.Changes {
		if change.Before != nil && change.After != nil {
			for _, d := range fieldpath.Diff(model.Content(change.Before, g.StableText), model.Content(change.After, g.StableText)) {
				fields = append(fields, d.Name)
			}
		}
	}
	object := kube.Ref{Group: step.Object.Group, Kind: step.Object.Kind}
	if step.External {
		// Another process has no stack to tell its lines by.
		object = familyOf(step.Object)
	}
	g.calls[step] = classFrom(step.Actor, step.Subject, step.Stack.Key(), step.Verb, object, step.Subresource, step.DryRun, step.Status, len(step.Changes) > 0, fields, conditionsOf(g.Run, step))
	return g.calls[step]
}

// writeBefore returns the subject's last write before the step with that index that passes the filter, or nil.
func (g *gaps) writeBefore(index int, filter func(*model.Step) bool) *model.Step {
	for _, step := range slices.Backward(g.writes) {
		if step.Index < index && filter(step) {
			return step
		}
	}
	return nil
}

// writeFrom is writeBefore for the first from that index on.
func (g *gaps) writeFrom(index int, filter func(*model.Step) bool) *model.Step {
	if i := slices.IndexFunc(g.writes, func(step *model.Step) bool { return step.Index >= index && filter(step) }); i >= 0 {
		return g.writes[i]
	}
	return nil
}

func anyStep(*model.Step) bool { return true }

// classOf returns the class of the candidate's gap, as far as its move can tell gaps apart. It is false if the same move in some other gap says all.
func (g *gaps) classOf(c model.Candidate) (gap class, matters bool) {
	index := g.openings[c.Gap].Index
	last := g.call(g.writeBefore(index, anyStep))
	switch move := c.Move; {
	case move.IsRival():
		return g.forRival(c, index)
	case move.Variant == model.AfterRestart:
		// A cache that begins still earlier passes through the same states.
		return classFrom(g.UserSteps), move.Count >= len(g.UserSteps)-1
	case move.Variant == model.MissedStep:
		return classFrom(g.UserSteps), true
	case move.Variant == model.RetryAfter:
		return classFrom(kube.KindOf(c.Step.Object)), true
	case move.Kind == terms.MoveCrash:
		// What counts is how far the writes had got.
		return classFrom(last, g.call(g.writeFrom(index, anyStep)), c.Gap.Subject), true
	case move.IsFault():
		return classFrom(g.call(c.Step), g.call(g.writeBefore(index, c.Step.SameWork)), g.call(g.writeFrom(index+1, c.Step.SameWork))), true
	case c.Gap.Verb == terms.Deliver:
		return g.forEvent(c.Step, last), true
	}
	return classFrom(c.Gap.Verb, c.Gap.Subject, g.call(c.Step), last), true
}

// forEvent goes by what caused it. Of a burst, or of several informers, the first two count.
func (g *gaps) forEvent(event *model.Step, last class) class {
	delivered := 0
	for _, step := range slices.Backward(g.Steps[:event.Index]) {
		switch {
		case step.Verb == terms.Deliver && step.Object == event.Object:
			delivered = 1
		case step.ChangeOf(event.Object) == nil:
		case step.Actor == terms.Subject:
			return classFrom(event.Subject, event.Event, g.call(step), delivered)
		default:
			return classFrom(event.Subject, event.Event, step.Actor, kube.KindOf(event.Object), last, delivered)
		}
	}
	return classFrom(event.Gap)
}

func (g *gaps) forRival(c model.Candidate, index int) (gap class, matters bool) {
	target := c.Move.Target
	changes := func(s *model.Step) bool { return s.ChangeOf(target) != nil }
	switch {
	case c.Step == nil:
		return classFrom(g.linesAtRest(target)), true
	case g.Woken && (c.Move.Variant == model.Foreground || c.Move.Variant == model.Orphan):
		// To a call that is under way, the owner is as gone or as terminating as after any delete.
		return 0, false
	case c.Exposure == model.BeforeWrite:
		return g.call(c.Step), true
	}
	// A read shows the state in which the subject's last write left the object, or else the user's step.
	state := classFrom(g.call(g.writeBefore(index, changes)), g.Before(g.RaceFrom, target) == nil, kube.Terminating(g.Before(index, target)))
	switch {
	case !g.Woken:
		return classFrom(g.call(c.Step), state), true
	case g.reconciled(target) && c.Move.Kind != terms.MoveTerminate && c.Move.Kind != terms.MoveRecreateStranger:
		// All that has been done for it so far may be outdated, be left behind, or pass to its successor.
		// Which reconcile is the first to read it then makes no difference.
		var line class
		if slices.ContainsFunc(g.Steps[:index], func(s *model.Step) bool { return s.BySubject() && s.SameWork(c.Step) && s.Touches(target) }) {
			line = g.call(c.Step)
		}
		return classFrom(line, state, g.call(g.writeBefore(index, anyStep))), true
	}
	// If the subject is done with the object, the same line meets the same move once it is quiet.
	done := g.writeFrom(index, changes) == nil && slices.Contains(g.linesAtRest(target), c.Step.Stack.Key()) && !g.reconciled(target)
	// Only here, though, can the object go before the subject has seen its own write.
	unseen := !isEdit(c.Move) && g.writeBefore(index, changes) != nil
	return classFrom(g.call(c.Step), state), !done || unseen || c.Move.Kind == terms.MoveCreate
}

// linesAtRest returns the stacks from which the last reconcile to read the object did so.
func (g *gaps) linesAtRest(ref kube.Ref) []uint64 {
	if _, known := g.atRest[ref]; !known {
		g.atRest[ref] = lastReads(g.History, g.RaceFrom, ref, func(s *model.Step) bool { return s.Touches(ref) })
	}
	return g.atRest[ref]
}

// lastReads returns the stacks of those reads that pass the filter in the last reconcile to read the object, from that index on.
func lastReads(h *model.History, from int, ref kube.Ref, filter func(*model.Step) bool) (stacks []uint64) {
	reads := func(s *model.Step) bool { return s.BySubject() && !s.Writes() && !s.External && s.Index >= from }
	if last := h.Last(func(s *model.Step) bool { return reads(s) && s.Touches(ref) }); last != nil {
		for _, step := range h.Steps[from:] {
			if reads(step) && step.SameWork(last) && filter(step) {
				stacks = append(stacks, step.Stack.Key())
			}
		}
	}
	slices.Sort(stacks)
	return slices.Compact(stacks)
}
