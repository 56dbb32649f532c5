package search

import (
	"cmp"
	"slices"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim"
	"github.com/racer/racer/internal/sim/rival"
	"github.com/racer/racer/internal/terms"
)

// Two rules keep a search small. A move is tried only before the calls that it does not commute with, which is how moves are derived.
// And of the one-move schedules that are of one class, one stands in for the rest. Classes come from what the subject did.

// firstMoves returns the one-move schedules to run in each world, likeliest first.
func (s *search) firstMoves(worlds []*knownWorld) [][]model.Candidate {
	moves := make([][]model.Candidate, len(worlds))
	if !s.tryingAll() {
		met, calls, left := newClassesMet(), 0, 0
		for i, w := range worlds {
			var all int
			moves[i], all = s.representatives(w, met)
			calls, left = calls+all*costOf(w.undisturbed), left+all-weightOf(moves[i]...)
		}
		if calls > smallSearch {
			if s.options.mine(0) {
				s.tally.Coverage.Represented += left
			}
			return moves
		}
		s.options.Exhaustive = true
	}
	for i, w := range worlds {
		moves[i] = s.candidates(w, w.undisturbed)
	}
	return moves
}

// tryingAll reports whether no schedule stands in for another.
func (s *search) tryingAll() bool { return s.options.Exhaustive || s.options.EveryGap }

// smallSearch is how many calls all first moves may take for none to stand in for another: a few seconds' worth.
var smallSearch = 12_000

// AsIfLarge has schedules stand in for others in every search, so that a test can try that on small ones.
func AsIfLarge() (restore func()) {
	usual := smallSearch
	smallSearch = 0
	return func() { smallSearch = usual }
}

// costOf counts the calls of a run. One of a controller counts for more, since each move has follow-ups, and one of another process for much more.
func costOf(run *sim.Run) int {
	const controllerCall, processCall = 6, 200
	switch {
	case run.External():
		return len(run.Steps) * processCall
	case run.Woken:
		return len(run.Steps) * controllerCall
	}
	return len(run.Steps)
}

// weightOf counts the one-move schedules that the candidates are, or stand for.
func weightOf(candidates ...model.Candidate) (n int) {
	for _, c := range candidates {
		n += len(rival.Edits(c.Move)) * (1 + c.StandsFor)
	}
	return n
}

// representatives returns the first moves of classes that have not been met, and counts all.
func (s *search) representatives(w *knownWorld, met *classesMet) (kept []model.Candidate, all int) {
	roles, gaps := s.roles(w.undisturbed), newGaps(s.scenario, w.undisturbed)
	for _, c := range s.derive(w, w.undisturbed, rival.Breadth{Grouped: true, Skips: func(ref kube.Ref) bool { return roles[ref].skipped }}) {
		subject := c.Move.Target
		if subject == (kube.Ref{}) && c.Move.Kind != terms.MoveCustom {
			subject = c.Gap.Object
		}
		role := roles[subject]
		if role.skipped || role.second && isEdit(c.Move) {
			continue
		}
		c.StandsFor = role.standsFor(c)
		all += weightOf(c)
		gap, matters := gaps.classOf(c)
		if !matters {
			continue
		}
		edits := slices.DeleteFunc(slices.Clone(rival.Edits(c.Move)), func(move model.Move) bool {
			return c.Move.Kind != terms.MoveCustom && !met.isFirst(w, gap, c.Gap, move)
		})
		if len(edits) > 0 {
			c.Move = rival.Join(edits)
			kept = append(kept, c)
		}
	}
	return likeliestFirst(kept), all
}

// isEdit reports whether the rival changes a field of an object, as opposed to the whole.
func isEdit(move model.Move) bool { return move.IsRival() && move.Path != "" }

// classesMet holds the classes of the first moves so far.
type classesMet struct {
	// worlds holds where each was met first. Within that world, it is tried on each of the objects that their roles have left.
	worlds map[moveClass]*knownWorld
	named  map[namedClass]model.Gap
}

// moveClass is a move, but for its object's name and its value, in a class of gaps.
type moveClass struct {
	gap class
	editKey
	count int
}

type namedClass struct {
	moveClass
	target, before kube.Ref
}

func newClassesMet() *classesMet {
	return &classesMet{worlds: map[moveClass]*knownWorld{}, named: map[namedClass]model.Gap{}}
}

func (m *classesMet) isFirst(w *knownWorld, gap class, at model.Gap, move model.Move) bool {
	named := namedClass{moveClass: moveClass{gap: gap, editKey: editKeyOf(move), count: move.Count}, target: familyOf(move.Target), before: familyOf(at.Object)}
	named.editKey.target = kube.Ref{Group: move.Target.Group, Kind: move.Target.Kind}
	if move.IsRival() {
		named.before = kube.Ref{}
	}
	// Moves of one class in one gap differ in their values.
	if first, known := m.named[named]; known && first != at || cmp.Or(m.worlds[named.moveClass], w) != w {
		return false
	}
	m.worlds[named.moveClass], m.named[named] = w, at
	return true
}

func familyOf(ref kube.Ref) kube.Ref {
	family, _ := model.Family(ref)
	return family
}
