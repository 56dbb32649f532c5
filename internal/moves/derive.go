// Package moves derives what could happen in each gap from what the subject
// did, and carries out the rival's moves.
package moves

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/racer/racer/internal/history"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/reports"
)

// Rules bound what is derived.
type Rules struct {
	Schemas Schemas
	// Only narrows the kinds of move, if it is not empty.
	Only []reports.MoveKind
	// SubjectOnly is what the rival leaves alone.
	SubjectOnly kube.Selectors
	// Custom names the scenario's own moves.
	Custom []string
	Faults bool
	// Collector lets the garbage collector's steps fall in gaps.
	Collector bool
	// EveryGap also tries moves before calls that they cannot affect.
	EveryGap bool
}

// Allows reports whether the kind of move is to be tried.
func (r Rules) Allows(kind reports.MoveKind) bool {
	return len(r.Only) == 0 || slices.Contains(r.Only, kind)
}

// IsRival reports whether the rival makes this kind of move.
func IsRival(kind reports.MoveKind) bool { return kind == reports.MoveCustom || players[kind] != nil }

// Key is the same for two moves only if they are the same.
func Key(m reports.Move) string {
	return strings.Join([]string{
		string(m.Kind), m.Target.Group, m.Target.Kind, m.Target.Namespace, m.Target.Name, m.Name, m.Path, string(m.Value), strconv.Itoa(m.Count), "",
	}, "\x00")
}

// Faults are the ways in which a call can fail.
var Faults = []reports.MoveKind{
	reports.MoveLostReply, reports.MoveCrash, reports.MoveServerError, reports.MoveThrottle, reports.MoveTimeout,
}

// Opening is a gap of a run.
type Opening struct {
	// Step is the call after the gap, or nil after a reconciler has settled.
	Step *history.Step
	// Index is the number of steps before the gap's end.
	Index int
}

// Gap returns the name of the opening.
func (o Opening) Gap() reports.Gap {
	if o.Step == nil {
		return reports.Gap{}
	}
	return o.Step.Gap
}

// Candidate is an event that could be added to a run's schedule.
type Candidate struct {
	reports.Event
	// Serial is set when the event amounts to the rival going first or last.
	Serial bool
	rank   int
}

// Structural reports whether the move makes or removes an object, rather than editing one.
func (c Candidate) Structural() bool { return c.Move.Path == "" }

// Derive returns what could happen in the openings of a run, likeliest to do harm first.
// The undisturbed run tells which status values are the subject's own.
//
// A move commutes with every call that does not touch its target, so it is only
// tried before those that do: in any other gap it gives the same run as in the next such one.
func Derive(run, undisturbed *history.History, openings []Opening, rules Rules) []Candidate {
	d := newDeriver(run, undisturbed, rules)
	var found []Candidate
	for _, opening := range openings {
		for _, target := range d.targetsAt(opening) {
			rank, serial := target.exposure(opening)
			for _, move := range d.movesOn(target, opening.Index) {
				event := reports.Event{Gap: opening.Gap(), Move: move}
				found = append(found, Candidate{Event: event, Serial: serial, rank: rank + slices.Index(likeliest, move.Kind)})
			}
		}
		for _, move := range rules.otherMoves(opening) {
			found = append(found, Candidate{Event: reports.Event{Gap: opening.Gap(), Move: move}, rank: len(likeliest)})
		}
	}
	found = slices.DeleteFunc(found, func(c Candidate) bool { return !rules.Allows(c.Move.Kind) && c.Move.Kind != reports.MoveCustom })
	// By name within a rank, since the order of a subject's goroutines is chance.
	slices.SortStableFunc(found, func(a, b Candidate) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), kube.CompareRefs(a.Move.Target, b.Move.Target), kube.CompareRefs(a.Gap.Object, b.Gap.Object))
	})
	return found
}

var likeliest = []reports.MoveKind{
	reports.MoveRecreateStranger, reports.MoveCreate, reports.MoveDisown, reports.MoveEdit, reports.MoveListAdd,
	reports.MoveDelete, reports.MoveRecreate, reports.MoveTerminate, reports.MoveListRemove, reports.MoveListShift,
}

// otherMoves returns what is not derived from a target.
func (r Rules) otherMoves(opening Opening) []reports.Move {
	var found []reports.Move
	for _, name := range r.Custom {
		found = append(found, reports.Move{Kind: reports.MoveCustom, Name: name})
	}
	if opening.Step == nil {
		return found
	}
	found = append(found, r.Riders(opening.Step)...)
	for _, fault := range Faults {
		if r.Faults && (fault != reports.MoveLostReply || opening.Step.Writes()) {
			found = append(found, reports.Move{Kind: fault})
		}
	}
	return found
}

// Riders returns the steps of the cache and the collector that were possible
// before a call. They have nothing to do until something has changed.
func (r Rules) Riders(step *history.Step) []reports.Move {
	var found []reports.Move
	if r.Collector && step.Options.Collectable {
		found = append(found, reports.Move{Kind: reports.MoveCollect}, reports.Move{Kind: reports.MoveCollect, Count: 1})
	}
	for lag := 1; lag <= step.Options.Lags; lag++ {
		found = append(found, reports.Move{Kind: reports.MoveStaleRead, Count: lag})
	}
	return found
}

// target is a name that the subject read or wrote.
type target struct {
	ref kube.Ref
	// first is the index of the subject's first call that touches it.
	first int
	// writes are the subject's calls that tried to change it.
	writes []*history.Step
	// moves holds what has been derived for each of its states.
	moves map[*kube.Object][]reports.Move
}

// exposure ranks a gap: the nearer to a write that was decided earlier, the likelier the harm.
func (t *target) exposure(opening Opening) (rank int, serial bool) {
	const band = 100
	switch {
	case opening.Step == nil || opening.Index <= t.first:
		return 2 * band, true
	case slices.Contains(t.writes, opening.Step):
		return 0, false
	}
	return band, false
}

type deriver struct {
	run     *history.History
	rules   Rules
	pen     pen
	targets map[kube.Ref]*target
	ordered []*target
	// statusValues holds, by kind, the status values that the subject sets.
	statusValues statusValues
}

func newDeriver(run, undisturbed *history.History, rules Rules) *deriver {
	d := &deriver{run: run, rules: rules, pen: pen(len(run.Moves) + 1), targets: map[kube.Ref]*target{}, statusValues: statusValues{}}
	if d.statusValues.learn(run); undisturbed != run {
		d.statusValues.learn(undisturbed)
	}
	firstCall := map[kube.Ref]int{}
	for _, step := range run.Steps {
		if step.Actor == reports.Subject {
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
		if !rules.SubjectOnly.Whole(ref, cmp.Or(run.FirstUnder(ref), t.firstBody())) {
			d.ordered = append(d.ordered, t)
		}
	}
	return d
}

func (d *deriver) noteTargets(step *history.Step) {
	note := func(ref kube.Ref, written bool) {
		t := d.targets[ref]
		if t == nil {
			t = &target{ref: ref, first: step.Index, moves: map[*kube.Object][]reports.Move{}}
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
		for _, seen := range d.run.Sightings(step) {
			if d.run.Knows(seen.Ref) {
				note(seen.Ref, false)
			}
		}
	} else if _, generated := history.Family(step.Object); d.run.Knows(step.Object) || !generated && step.Status == http.StatusNotFound {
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

func (d *deriver) targetsAt(opening Opening) []*target {
	if opening.Step == nil || d.rules.EveryGap {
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
var finders = []func(*site) []reports.Move{structuralMoves, disownMoves, editMoves, listMoves}

func (d *deriver) movesOn(t *target, index int) []reports.Move {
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
	t.moves[state] = found
	return found
}
