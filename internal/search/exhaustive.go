package search

import (
	"context"
	"slices"

	"github.com/racer/racer/internal/history"
	"github.com/racer/racer/internal/moves"
	"github.com/racer/racer/internal/runner"
	"github.com/racer/racer/reports"
)

// Tasks in a batch, by how much work a task is.
const (
	lightBatch = 64
	heavyBatch = 16
)

func (s *search) candidates(a *arena, run *runner.Run) []moves.Candidate {
	return moves.Derive(run.History, a.undisturbed.History, run.Openings, s.spec.Moves)
}

// firstMoves returns this shard's one-move schedules.
func (s *search) firstMoves(a *arena) []moves.Candidate {
	var mine []moves.Candidate
	all := s.candidates(a, a.undisturbed)
	for i, candidate := range all {
		if s.options.mine(i) {
			mine = append(mine, candidate)
		}
	}
	s.tally.othersHaveWork = len(mine) < len(all)
	return mine
}

// equivalent reports whether the one-move schedule is a control of its own, and
// so cannot be a race. It is still run where a serial order can fail, where a
// cache or the collector can follow it up, and where it can make a write blind.
func (s *search) equivalent(c moves.Candidate) bool {
	spec := s.spec
	return c.Serial && !c.Structural() && !spec.Moves.EveryGap && !spec.Rules.HasContracts() && !spec.Run.Stale && !spec.Moves.Collector
}

// depthOne runs every one-move schedule of the plain world, likeliest first.
func (s *search) depthOne(ctx context.Context, a *arena, first []moves.Candidate) error {
	var tasks []task
	for _, candidate := range first {
		if s.equivalent(candidate) {
			s.tally.Coverage.Equivalent++
		} else {
			tasks = append(tasks, func(n *session) error { return n.withRiders(a, []reports.Event{candidate.Event}) })
		}
	}
	s.tally.Coverage.Left = len(tasks)
	s.tally.gridOf = a
	defer func() { s.tally.gridOf = nil }()
	for batch := range slices.Chunk(tasks, lightBatch) {
		done, err := s.runBatch(ctx, batch)
		if s.tally.Coverage.Left -= done; err != nil || done < len(batch) {
			return err
		}
	}
	s.tally.Coverage.Depth = 1
	return nil
}

// withRiders runs a schedule, and then again with the cache or the collector
// following up its last move. They need a change to work on, so they count as part of that move.
func (n *session) withRiders(a *arena, schedule []reports.Event) error {
	t, run, err := n.run(a, schedule)
	if err != nil {
		return err
	}
	n.record(t)
	last := schedule[len(schedule)-1].Move
	afterCollector := last.Kind == reports.MoveCollect
	if !t.extensible() || !moves.IsRival(last.Kind) && (!afterCollector || last.Count > 0) {
		return nil
	}
	for _, event := range n.riders(run, afterCollector) {
		if err := n.withRiders(a, append(slices.Clip(schedule), event)); err != nil {
			return err
		}
	}
	return nil
}

// riders returns the collector's steps in later gaps, and the lags of the first read of each changed object.
func (s *search) riders(run *runner.Run, onlyCache bool) []reports.Event {
	var events []reports.Event
	unread := run.Changed()
	for _, opening := range run.Openings {
		step := opening.Step
		if step == nil {
			continue
		}
		before := len(unread)
		if step.Cached {
			unread = slices.DeleteFunc(unread, step.Touches)
		}
		hides := len(unread) < before && run.Last(func(other *history.Step) bool {
			return other.Index < step.Index && other.Actor != reports.Subject &&
				slices.ContainsFunc(other.Changes, func(c history.Change) bool { return step.Touches(c.Ref) })
		}) != nil
		for _, move := range s.spec.Moves.Riders(step) {
			wanted := move.Kind == reports.MoveStaleRead && hides || move.Kind == reports.MoveCollect && !onlyCache
			if wanted && s.spec.Moves.Allows(move.Kind) {
				events = append(events, reports.Event{Gap: step.Gap, Move: move})
			}
		}
	}
	return events
}

// manyMoves is where the two-move schedules, whose number grows with its square, are more than a usual budget.
const manyMoves = 120

// deeper returns the schedules of two moves or more: all of each depth in turn,
// then random ones. With many moves the random ones go alongside, or the whole
// budget would be spent on what can follow the first few.
func (s *search) deeper(a *arena, first []moves.Candidate) []stream {
	exhaustive := s.exhaustive(a, first)
	if len(first) > manyMoves {
		return []stream{exhaustive, s.randomWalks(a, first, 2)}
	}
	random := s.randomWalks(a, first, 3)
	return []stream{func() ([]task, func(), error) {
		if tasks, then, err := exhaustive(); then != nil {
			return tasks, then, err
		}
		return random()
	}}
}

func (s *search) exhaustive(a *arena, first []moves.Candidate) stream {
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
			start, slice := first[next/slicesEach].Event, next%slicesEach
			tasks = append(tasks, func(n *session) error {
				return n.extend(a, []reports.Event{start}, length, func(i int) bool { return i%slicesEach == slice })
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
func (n *session) extend(a *arena, schedule []reports.Event, length int, wanted func(index int) bool) error {
	t, run, err := n.run(a, schedule)
	if err != nil {
		return err
	}
	if len(schedule) == length {
		n.record(t)
	} else if t.extensible() {
		for i, candidate := range n.candidates(a, run) {
			if !wanted(i) {
				continue
			}
			if err := n.extend(a, append(slices.Clip(schedule), candidate.Event), length, func(int) bool { return true }); err != nil {
				return err
			}
		}
	}
	return nil
}
