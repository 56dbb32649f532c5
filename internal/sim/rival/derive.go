// Package rival derives what another writer could do in each gap from what the
// subject did, and carries those moves out.
package rival

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// Breadth says how many of the possible moves are derived.
type Breadth struct {
	// Grouped joins the edits of a large object into groups.
	Grouped bool
	// Skips, if set, picks the objects that others stand in for.
	Skips func(kube.Ref) bool
	// EveryGap also tries moves before calls that they cannot affect.
	EveryGap bool
}

// Derive returns what the rival could do in the openings of a run.
// The undisturbed run tells which status values are the subject's own.
//
// A move commutes with every call that does not touch its target, so it is only
// tried before those that do: in any other gap it gives the same run as in the next such one.
func Derive(scenario *model.Scenario, run, undisturbed *model.History, openings []model.Opening, breadth Breadth) []model.Candidate {
	d := newDeriver(scenario, run, undisturbed, breadth)
	var found []model.Candidate
	for _, opening := range openings {
		if opening.Gap != (model.Gap{}) && (opening.Step == nil || !opening.Step.BySubject()) {
			continue
		}
		add := func(move model.Move, exposure model.Exposure) {
			found = append(found, model.Candidate{Departure: model.Departure{Gap: opening.Gap, Move: move}, Step: opening.Step, Exposure: exposure})
		}
		for _, target := range d.targetsAt(opening) {
			moves := d.movesOn(target, opening.Index)
			for _, move := range moves {
				add(move, target.exposure(opening))
			}
			for _, move := range insideCollection(opening.Step, target, moves) {
				add(move, model.BeforeWrite)
			}
		}
		for _, move := range append(d.lookAlikeMoves(opening), d.lateMoves(opening)...) {
			add(move, model.BeforeRead)
		}
		for _, custom := range scenario.Moves {
			exposure := model.BeforeRead
			if opening.Step != nil && opening.Step.Writes() {
				exposure = model.BeforeWrite
			}
			add(model.Move{Kind: terms.MoveCustom, Name: custom.Name}, exposure)
		}
	}
	return found
}

// target is a name that the subject read or wrote.
type target struct {
	ref kube.Ref
	// first is the index of the subject's first call that touches it.
	first int
	// writes are the subject's calls that tried to change it.
	writes []*model.Step
	// moves holds what has been derived for each of its states.
	moves map[*kube.Object][]model.Move
}

func (t *target) exposure(opening model.Opening) model.Exposure {
	switch {
	case opening.Step == nil || opening.Index <= t.first:
		return model.AtAnEnd
	case slices.Contains(t.writes, opening.Step):
		return model.BeforeWrite
	}
	return model.BeforeRead
}

type deriver struct {
	scenario *model.Scenario
	schemas  Schemas
	run      *model.History
	breadth  Breadth
	pen      pen
	targets  map[kube.Ref]*target
	ordered  []*target
	// statusValues holds, by kind, the status values that the subject sets.
	statusValues statusValues
}

func newDeriver(scenario *model.Scenario, run, undisturbed *model.History, breadth Breadth) *deriver {
	d := &deriver{
		scenario: scenario, schemas: SchemasOf(scenario), run: run, breadth: breadth,
		pen: pen(len(run.Moves) + 1), targets: map[kube.Ref]*target{}, statusValues: statusValues{},
	}
	d.statusValues.learn(run)
	if undisturbed != run {
		d.statusValues.learn(undisturbed)
	}
	firstCall := map[kube.Ref]int{}
	for _, step := range run.Raced() {
		if step.BySubject() {
			if _, ok := firstCall[step.Object]; !ok {
				firstCall[step.Object] = step.Index
			}
			d.noteTargets(step)
		}
	}
	for _, ref := range kube.SortedRefs(d.targets) {
		t := d.targets[ref]
		inNamespace, everywhere := kube.Ref{Group: ref.Group, Kind: ref.Kind, Namespace: ref.Namespace}, kube.Ref{Group: ref.Group, Kind: ref.Kind}
		for _, name := range []kube.Ref{ref, inNamespace, everywhere} {
			if index, ok := firstCall[name]; ok {
				t.first = min(t.first, index)
			}
		}
		if d.isOpen(t) {
			d.ordered = append(d.ordered, t)
		}
	}
	return d
}

// isOpen reports whether the rival has any business with the target.
func (d *deriver) isOpen(t *target) bool {
	first := cmp.Or(d.run.FirstUnder(t.ref), t.firstBody())
	switch {
	case d.scenario.SubjectOnly.Whole(t.ref, first), model.FromClock(t.ref), kube.IsOutside(t.ref), d.breadth.Skips != nil && d.breadth.Skips(t.ref):
		return false
	case first != nil && d.run.OriginOf(first).Actor == terms.Workloads:
		// Its controller would put it right at once.
		return len(t.writes) > 0
	}
	return true
}

func (d *deriver) noteTargets(step *model.Step) {
	note := func(ref kube.Ref, written bool) {
		t := d.targets[ref]
		if t == nil {
			t = &target{ref: ref, first: step.Index, moves: map[*kube.Object][]model.Move{}}
			d.targets[ref] = t
		}
		if written && !slices.Contains(t.writes, step) {
			t.writes = append(t.writes, step)
		}
	}
	for _, change := range step.Changes {
		note(change.Ref, true)
	}
	if step.Object.Name == "" {
		for _, seen := range d.run.SeenIn(step) {
			if d.run.Knows(seen.Ref) {
				note(seen.Ref, false)
			}
		}
	} else if _, generated := model.Family(step.Object); d.run.Knows(step.Object) || !generated && step.Status == http.StatusNotFound {
		note(step.Object, step.Writes())
	}
}

// firstBody returns the object as the subject first left it, or nil.
func (t *target) firstBody() *kube.Object {
	for _, step := range t.writes {
		if change := step.ChangeOf(t.ref); change != nil && change.After != nil {
			return change.After
		}
	}
	return nil
}

func (d *deriver) targetsAt(opening model.Opening) []*target {
	if opening.Step == nil || d.breadth.EveryGap {
		return d.ordered
	}
	var found []*target
	for _, t := range d.ordered {
		if opening.Step.Touches(t.ref) {
			found = append(found, t)
		}
	}
	return found
}

// finders each derive one family of moves for an object that exists.
var finders = []func(*site) []model.Move{
	finalizingMoves, structuralMoves, cascadeMoves, disownMoves, editMoves, keepMoves, timeMoves, documentMoves, sameManagerMoves, listMoves,
}

func (d *deriver) movesOn(t *target, index int) []model.Move {
	state := d.run.Before(index, t.ref)
	found, ok := t.moves[state]
	if ok {
		return found
	}
	if state == nil {
		found = d.createMoves(t)
	} else {
		s := newSite(d, t, state)
		for _, find := range finders {
			found = append(found, find(s)...)
		}
	}
	found = slices.DeleteFunc(found, func(move model.Move) bool { return !d.scenario.Tries(move.Kind) })
	if state != nil && d.breadth.Grouped {
		found = newSite(d, t, state).grouped(found)
	}
	t.moves[state] = found
	return found
}
