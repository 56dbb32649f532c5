package search

import (
	"maps"
	"slices"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim"
	"github.com/racer/racer/internal/sim/rival"
	"github.com/racer/racer/internal/terms"
)

// Each edit is tried once where a controller is quiet, and is classed by which of its calls react. Before a read, one of each class is raced.

// reaction is what a quiet controller did about an edit or a group of them, or 0 for nothing.
type reaction struct {
	move  model.Move
	class class
}

// reactionTo reports whether the run's move woke the subject, and returns the class of the writes that followed.
func reactionTo(run *sim.Run, stoppedShort bool) (woke bool, reaction class) {
	var writes []class
	for _, step := range run.Steps[min(run.Departed, len(run.Steps)):] {
		woke = woke || step.BySubject() || step.External
		if step.BySubject() && len(step.Changes) > 0 {
			writes = append(writes, classFrom(step.Stack.Key(), step.Verb, kube.KindOf(step.Object), step.Subresource))
		}
	}
	if len(writes) == 0 && !stoppedShort {
		return woke, 0
	}
	slices.Sort(writes)
	return woke, classFrom(slices.Compact(writes), stoppedShort)
}

// stopsShort reports whether the move has the subject fail, or its last reconcile leave out reads that it makes undisturbed.
func stopsShort(undisturbed, run *sim.Run, target kube.Ref) bool {
	reads := lastReads(run.History, min(run.Departed, len(run.Steps)), target, anyStep)
	usual := lastReads(undisturbed.History, undisturbed.RaceFrom, target, anyStep)
	// Where several controllers read the object, another may have been the last.
	sameWork := slices.ContainsFunc(usual, func(stack uint64) bool { return slices.Contains(reads, stack) })
	return run.Ending != undisturbed.Ending || sameWork && slices.ContainsFunc(usual, func(stack uint64) bool { return !slices.Contains(reads, stack) })
}

// editKey is an edit but for its value.
type editKey struct {
	target        kube.Ref
	kind          terms.MoveKind
	path, variant string
	removes       bool
}

func editKeyOf(move model.Move) editKey {
	return editKey{familyOf(move.Target), move.Kind, move.Path, move.Variant, len(move.Value) == 0}
}

// reactions holds the class of each edit that has been tried on a quiet controller. The zero value is empty.
type reactions struct {
	// groups numbers the edits that were made together, from 1. It is less than 0 for those that others stand in for.
	groups map[editKey]int
	inert  map[editKey]bool
	first  map[editKey]map[class]bool
	count  int
}

func (r *reactions) learn(tried reaction) {
	if r.groups == nil {
		r.groups, r.inert, r.first = map[editKey]int{}, map[editKey]bool{}, map[editKey]map[class]bool{}
	}
	// A removal can do what no write does, such as empty a map.
	sort := editKey{target: familyOf(tried.move.Target), removes: len(tried.move.Value) == 0}
	if r.first[sort] == nil {
		r.first[sort] = map[class]bool{}
	}
	r.count++
	group := r.count
	// What is ignored at rest may be used once, at the start, and nothing tells which edit that is.
	if r.first[sort][tried.class] && tried.class != 0 {
		group = -1
	}
	r.first[sort][tried.class] = true
	for _, move := range rival.Edits(tried.move) {
		if key := editKeyOf(move); r.groups[key] <= 0 || r.inert[key] {
			r.groups[key], r.inert[key] = group, tried.class == 0
		}
	}
}

// pick returns one edit or group of each class among those of one object before a read, and those that have no class.
func (r *reactions) pick(edits []model.Candidate) (picked []model.Candidate) {
	for _, c := range edits {
		groups := map[int][]model.Move{}
		for _, move := range rival.Edits(c.Move) {
			key := editKeyOf(move)
			if group := r.groups[key]; group >= 0 && (!r.inert[key] || c.Exposure == model.AtAnEnd) {
				if r.inert[key] {
					group = 0
				}
				groups[group] = append(groups[group], move)
			}
		}
		for _, group := range slices.Sorted(maps.Keys(groups)) {
			c.Move = rival.Join(groups[group])
			picked = append(picked, c)
		}
	}
	return picked
}

// tryBeforeRead runs the edits of an object before a read of it.
func (n *session) tryBeforeRead(w *knownWorld, edits []model.Candidate) error {
	picked := n.search.reactions.pick(edits)
	n.represented += weightOf(edits...) - weightOf(picked...)
	n.report(func(status *Status) { status.Left += len(picked) - len(edits) })
	n.tried -= len(picked) - len(edits)
	return n.tryEdits(w, picked)
}
