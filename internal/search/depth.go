package search

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim"
	"github.com/racer/racer/internal/sim/rival"
)

// Tasks in a batch, by how much work a task is.
const (
	firstBatch = 4
	lightBatch = 64
	heavyBatch = 16
)

// depthOne runs the one-move schedules of the hand-made worlds, likeliest first in each, and the worlds in turn.
func (s *search) depthOne(ctx context.Context, worlds []*knownWorld) error {
	type placed struct {
		task  task
		place float64
	}
	var all []placed
	for i, moves := range s.firstMoves(worlds) {
		w, first := worlds[i], s.mine(moves)
		s.tally.othersHaveWork = s.tally.othersHaveWork || len(first) < len(moves)
		bundles := s.bundle(slices.DeleteFunc(first, func(c model.Candidate) bool {
			if s.equivalent(c) {
				s.tally.Coverage.Equivalent += max(1, len(c.Move.Parts))
			}
			return s.equivalent(c)
		}))
		for n, bundle := range bundles {
			s.tally.Coverage.Left += len(bundle)
			all = append(all, placed{func(session *session) error { return session.tryBundle(w, bundle) }, float64(n) / float64(len(bundles))})
		}
	}
	slices.SortStableFunc(all, func(a, b placed) int { return cmp.Compare(a.place, b.place) })
	s.tally.inGrid, s.tally.investigating = true, 0
	defer func() { s.tally.inGrid = false }()
	s.report(func(status *Status) {
		status.Left, s.firstMovesBegan, s.firstMovesTotal = s.tally.Coverage.Left, time.Now(), s.tally.Coverage.Left
	})
	// A finding is looked into when its batch ends, which for the likeliest should be soon.
	// Another process is mostly idle, so many of its runs go at once.
	size := firstBatch
	if worlds[0].undisturbed.External() {
		size = heavyBatch
	}
	for len(all) > 0 {
		tasks := make([]task, min(size, len(all)))
		for i := range tasks {
			tasks[i] = all[i].task
		}
		if done, err := s.runBatch(ctx, tasks); err != nil || done < len(tasks) {
			return err
		}
		all, size = all[len(tasks):], min(2*size, lightBatch)
	}
	s.tally.Coverage.Depth = 1
	return nil
}

// noteTried counts a first move as dealt with.
func (n *session) noteTried() {
	n.tried++
	n.report(func(status *Status) {
		status.Left--
		spent := time.Since(n.firstMovesBegan) - n.tally.investigating
		status.Remaining = spent / time.Duration(n.firstMovesTotal-status.Left) * time.Duration(status.Left)
	})
}

// bundle puts together the schedules that are cheaper in a row: one move in all its
// gaps, which share their controls, and the faults of one line. Within a budget, a move's gaps keep their places in the order.
func (s *search) bundle(candidates []model.Candidate) (bundles [][]model.Candidate) {
	places := map[string]int{}
	for _, c := range candidates {
		key := c.Move.Key()
		if c.Move.IsFault() {
			key = c.Step.Site()
		}
		i, known := places[key]
		if !known || !c.Move.IsFault() && (s.options.budgeted() || !c.Move.IsRival()) {
			i, bundles = len(bundles), append(bundles, nil)
			places[key] = i
		}
		bundles[i] = append(bundles[i], c)
	}
	return bundles
}

func (n *session) tryBundle(w *knownWorld, bundle []model.Candidate) error {
	// Faults that a line handles alike the first time are taken to be one. handled holds the first of each conduct.
	handled, redundant := map[string]bool{}, map[string]model.Gap{}
	for _, c := range bundle {
		if gap, known := redundant[c.Move.Key()]; known && gap != c.Gap {
			n.represented += 1 + c.StandsFor
			n.noteTried()
			continue
		}
		if len(c.Move.Parts) > 0 {
			if err := n.tryGroup(w, c); err != nil {
				return err
			}
			n.noteTried()
			continue
		}
		t, run, err := n.try(w, model.Schedule{c.Departure})
		if err != nil {
			return err
		}
		n.record(t)
		n.represented += c.StandsFor
		n.noteTried()
		if c.Move.IsFault() && t.extensible() && !n.options.Exhaustive {
			conduct := c.Gap.String() + conduct(run, min(c.Step.Index, len(run.Steps)))
			if handled[conduct] {
				redundant[c.Move.Key()] = c.Gap
				continue
			}
			handled[conduct] = true
		}
		if err := n.followUp(w, t, run); err != nil {
			return err
		}
	}
	return nil
}

// tryGroup runs a group of edits, and its halves in its place unless it passed and told all.
func (n *session) tryGroup(w *knownWorld, c model.Candidate) error {
	trials, room := len(n.trials), n.room
	t, run, err := n.try(w, model.Schedule{c.Departure})
	if err != nil {
		return err
	}
	passed := t.passed() && !diverts(w.undisturbed, c.Move, run.History, t.reference)
	if passed {
		n.record(t)
		err = n.followUp(w, t, run)
		passed = !slices.ContainsFunc(n.trials[trials:], func(t *trial) bool { return len(t.found) > 0 || t.trouble != "" })
	}
	if passed {
		n.represented += len(c.Move.Parts)*(1+c.StandsFor) - 1
		return err
	}
	n.trials, n.room = n.trials[:trials], room
	for _, half := range rival.Halves(c.Move) {
		c.Move = half
		if len(half.Parts) > 0 {
			err = n.tryGroup(w, c)
		} else {
			n.represented += c.StandsFor
			err = n.withFollowUps(w, model.Schedule{c.Departure})
		}
		if err != nil {
			return err
		}
	}
	return nil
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
	followUps := n.followUps(run)
	if !n.options.Exhaustive && !n.options.EveryGap && lagRepeatsLaterGap(n.scenario, run) {
		n.represented += len(followUps)
		return nil
	}
	for _, departure := range followUps {
		if err := n.withFollowUps(w, t.schedule.With(departure)); err != nil {
			return err
		}
	}
	return nil
}

// manyMoves is where the two-move schedules, whose number grows with its square, are more than a usual budget.
const manyMoves = 120

// deeper returns the schedules of two moves or more: all of each depth in turn,
// then random ones. With many moves the random ones go alongside, or the whole
// budget would be spent on what can follow the first few.
func (s *search) deeper(w *knownWorld) []stream {
	if s.options.exhaustiveDepth() == 1 {
		return nil
	}
	first := s.mine(s.candidates(w, w.undisturbed))
	exhaustive := s.exhaustive(w, first)
	if len(first) > manyMoves {
		return []stream{exhaustive, s.randomWalks(w, first, 2)}
	}
	random := s.randomWalks(w, first, 3)
	return []stream{func() ([]task, func(), error) {
		if tasks, then, err := exhaustive(); then != nil {
			return tasks, then, err
		}
		return random()
	}}
}

func (s *search) exhaustive(w *knownWorld, first []model.Candidate) stream {
	// What can follow one move is cut into slices, so that tasks stay small.
	const sliceSize = 32
	slicesEach := 1 + len(first)/sliceSize
	depth, next := 2, 0
	return func() (tasks []task, then func(), _ error) {
		length := depth
		if length > s.options.exhaustiveDepth() {
			return nil, nil, nil
		}
		for ; next < len(first)*slicesEach && len(tasks) < heavyBatch; next++ {
			start, slice := first[next/slicesEach].Departure, next%slicesEach
			tasks = append(tasks, func(n *session) error {
				return n.extend(w, model.Schedule{start}, length, func(i int) bool { return i%slicesEach == slice })
			})
		}
		if next < len(first)*slicesEach {
			return tasks, func() {}, nil
		}
		depth, next = depth+1, 0
		return tasks, func() { s.tally.Coverage.Depth = length }, nil
	}
}

// extend runs every schedule of that length which starts with the given one and goes on with a wanted candidate.
func (n *session) extend(w *knownWorld, plan model.Schedule, length int, wanted func(index int) bool) error {
	t, run, err := n.try(w, plan)
	if err != nil {
		return err
	}
	if len(plan) == length {
		n.record(t)
	} else if t.extensible() {
		for i, candidate := range n.candidates(w, run) {
			if !wanted(i) {
				continue
			}
			if err := n.extend(w, plan.With(candidate.Departure), length, func(int) bool { return true }); err != nil {
				return err
			}
		}
	}
	return nil
}
