package search

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim"
	"github.com/racer/racer/internal/sim/rival"
	"github.com/racer/racer/internal/terms"
)

// Tasks in a batch, by how much work a task is.
const (
	firstBatch = 4
	lightBatch = 64
	heavyBatch = 16
)

// bundle is first moves of one world that are run one after the other, since one may tell of the rest.
type bundle struct {
	world *knownWorld
	moves []model.Candidate
	try   func(*session, *knownWorld, []model.Candidate) error
	rank  int
	// place is how far down its world's order it comes, from 0 to 1. One that waits needs the reactions to the others.
	place float64
	waits bool
}

// depthOne runs the one-move schedules of the hand-made worlds, likeliest first in each, and the worlds in turn.
func (s *search) depthOne(ctx context.Context, worlds []*knownWorld) error {
	var (
		all    []*bundle
		shares = map[kube.Ref]int{}
	)
	for i, moves := range s.firstMoves(worlds) {
		bundles := s.bundles(worlds[i], moves)
		for n, b := range bundles {
			b.place = float64(n) / float64(len(bundles))
			// What is learnt of an object's edits is needed in the same shard.
			if first := b.moves[0]; isEdit(first.Move) && !s.tryingAll() && (b.waits || first.Step == nil) {
				target := familyOf(first.Move.Target)
				shares[target] = cmp.Or(shares[target], len(shares)+1)
				n = shares[target]
			}
			if !s.options.mine(n) {
				s.tally.othersHaveWork = true
				continue
			}
			for _, c := range b.moves {
				if s.equivalent(c) {
					s.tally.Coverage.Equivalent += len(rival.Edits(c.Move))
				}
			}
			if b.moves = slices.DeleteFunc(b.moves, s.equivalent); len(b.moves) > 0 {
				all, s.tally.Coverage.Left = append(all, b), s.tally.Coverage.Left+len(b.moves)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b *bundle) int { return cmp.Compare(a.place, b.place) })
	s.tally.inGrid, s.tally.investigating, s.tally.Coverage.Depth = true, 0, 0
	defer func() { s.tally.inGrid = false }()
	s.report(func(status *Status) {
		status.Left, s.firstMovesBegan, s.firstMovesTried = s.tally.Coverage.Left, time.Now(), 0
	})
	// A finding is looked into when its batch ends, which for the likeliest should be soon.
	// Another process is mostly idle, so many of its runs go at once.
	size := firstBatch
	if worlds[0].undisturbed.External() {
		size = 2 * heavyBatch
	}
	for _, waits := range []bool{false, true} {
		for next := range slices.Chunk(slices.DeleteFunc(slices.Clone(all), func(b *bundle) bool { return b.waits != waits }), lightBatch) {
			for len(next) > 0 {
				tasks := make([]task, min(size, len(next)))
				for i, b := range next[:len(tasks)] {
					tasks[i] = func(n *session) error { return b.try(n, b.world, b.moves) }
				}
				if done, err := s.runBatch(ctx, tasks); err != nil || done < len(tasks) {
					return err
				}
				next, size = next[len(tasks):], min(2*size, lightBatch)
			}
		}
	}
	s.tally.Coverage.Depth = 1
	return nil
}

// editsAhead is the member of a bundle of edits whose rank that takes, which is past any head start.
const editsAhead = 6

// bundles puts together the errors of one call, and the edits of one object in one gap. Each has the place of its likeliest,
// but the edits, which can take many runs, let the next moves on whole objects go first. An edit that is the likeliest move of all goes ahead alone.
func (s *search) bundles(w *knownWorld, candidates []model.Candidate) (all []*bundle) {
	type key struct {
		gap    model.Gap
		target kube.Ref
	}
	open := map[key]*bundle{}
	for rank, c := range candidates {
		together := !s.tryingAll() && (failsTheCall(c.Move) || isEdit(c.Move))
		if b := open[key{c.Gap, c.Move.Target}]; together && b != nil {
			if b.moves = append(b.moves, c); isEdit(c.Move) && len(b.moves) <= editsAhead {
				b.rank = rank
			}
			continue
		}
		b := &bundle{world: w, moves: []model.Candidate{c}, try: (*session).tryEach, rank: rank}
		if all = append(all, b); !together {
			continue
		}
		if rank > 0 || !isEdit(c.Move) {
			open[key{c.Gap, c.Move.Target}] = b
		}
		switch {
		case c.Move.IsFault():
			b.try = (*session).tryFaults
		case c.Exposure == model.BeforeWrite:
			b.try = (*session).tryBeforeWrite
		case c.Step != nil && w.undisturbed.Woken:
			b.try, b.waits = (*session).tryBeforeRead, true
		default:
			b.try = (*session).tryEdits
		}
	}
	slices.SortStableFunc(all, func(a, b *bundle) int { return a.rank - b.rank })
	return all
}

// noteTried counts a first move as dealt with.
func (n *session) noteTried() {
	n.tried++
	n.report(func(status *Status) {
		status.Left--
		n.firstMovesTried++
		spent := time.Since(n.firstMovesBegan) - n.tally.investigating
		status.Remaining = spent / time.Duration(n.firstMovesTried) * time.Duration(status.Left)
	})
}

// leaveOut counts first moves that another has stood in for.
func (n *session) leaveOut(moves ...model.Candidate) {
	n.represented += weightOf(moves...)
	for range moves {
		n.noteTried()
	}
}

func (n *session) tryEach(w *knownWorld, moves []model.Candidate) error {
	for _, c := range moves {
		if _, err := n.tryAlone(w, c); err != nil {
			return err
		}
	}
	return nil
}

// tryAlone runs one first move, with its follow-ups.
func (n *session) tryAlone(w *knownWorld, c model.Candidate) (*sim.Run, error) {
	t, run, err := n.try(w, model.Schedule{c.Departure})
	if err != nil {
		return nil, err
	}
	n.record(t)
	n.represented += c.StandsFor
	n.noteTried()
	return run, n.followUp(w, t, run)
}

// withFollowUps runs a schedule, and then again with each thing that can follow its last move up.
func (n *session) withFollowUps(w *knownWorld, plan model.Schedule) error {
	t, run, err := n.try(w, plan)
	if err != nil {
		return err
	}
	n.record(t)
	return n.followUp(w, t, run)
}

func (n *session) followUp(w *knownWorld, t *trial, run *sim.Run) error {
	if t.detour != nil {
		again, _, err := n.try(w, t.detour)
		if err == nil {
			n.record(again)
		}
		return err
	}
	if !t.extensible() {
		return nil
	}
	firstOf := map[schema.GroupKind]kube.Ref{}
	for _, departure := range n.followUps(run) {
		// Of the objects that went or changed along with the move's own, one of each kind is hidden.
		hidden, kind := departure.Gap.Object, kube.KindOf(departure.Gap.Object)
		alongside := departure.Gap.Verb == terms.Deliver && run.Schedule[0].Move.IsRival() && hidden != run.Schedule[0].Move.Target
		if alongside {
			firstOf[kind] = cmp.Or(firstOf[kind], hidden)
		}
		if !n.tryingAll() && (isRepeat(run, departure) || alongside && hidden != firstOf[kind]) {
			n.represented++
		} else if err := n.withFollowUps(w, t.schedule.With(departure)); err != nil {
			return err
		}
	}
	return nil
}

// isRepeat reports whether a cache that hides the rival's move in this gap shows nothing that it does not in another.
func isRepeat(run *sim.Run, followUp model.Departure) bool {
	first := run.Schedule[0]
	hides := followUp.Move.Kind == terms.MoveStaleRead && (followUp.Move.Count <= 1 || isEdit(first.Move)) || followUp.Gap.Verb == terms.Deliver
	if !hides || len(run.Schedule) > 1 || !first.Move.IsRival() || first.Move.Kind == terms.MoveCustom || first.Move.Kind == terms.MoveCreate {
		return false
	}
	next := run.Last(func(s *model.Step) bool { return s.BySubject() && s.Index >= run.RaceFrom && s.Gap == first.Gap })
	switch {
	case isEdit(first.Move):
		// It might as well have come before the subject's next write.
		return true
	case next == nil || !run.Woken:
		return false
	}
	// What a quiet controller does about it is tried. So what is left is work that goes on after the call as if nothing had happened.
	return next.Local || followUp.Move.Kind == terms.MoveRelist || !kube.Covers(followUp.Gap.Object, first.Move.Target) || !next.OK() && run.TriesAgain(next)
}
