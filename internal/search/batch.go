package search

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/racer/racer/internal/runner"
	"github.com/racer/racer/reports"
)

// Work is cut into batches whose size does not depend on the number of workers.
// Workers share out a batch's tasks, and their trials are then folded in the
// tasks' order, so a search gives the same result with any number of workers.

// task runs some schedules on one worker.
type task func(*session) error

// session is a task's view of its worker.
type session struct {
	*search
	ctx    context.Context
	worker *runner.Worker
	trials []*trial
	// room is how many more schedules could count against the budget.
	room int
	// world is set by a task that generated one.
	world *worldReport
	err   error
	halt  *atomic.Bool
}

var errBudget = errors.New("the budget is spent")

// run tries a schedule without recording it.
func (n *session) run(a *arena, schedule []reports.Event) (*trial, *runner.Run, error) {
	if n.room <= 0 || n.outOfTime() || n.halt.Load() {
		return nil, nil, errBudget
	}
	t, run, err := n.try(n.ctx, n.worker, a, schedule)
	if err == nil && t.hung {
		n.trials = append(n.trials, t)
		return nil, nil, errors.New(t.trouble)
	}
	return t, run, err
}

func (n *session) record(t *trial) {
	n.trials = append(n.trials, t)
	if t.unplayed != nil || len(t.schedule) == 0 {
		return
	}
	if n.room--; n.options.Progress != nil {
		n.progress.Lock()
		defer n.progress.Unlock()
		n.live++
		n.options.Progress(n.live, len(n.tally.Findings))
	}
}

func (s *search) outOfTime() bool { return !s.deadline.IsZero() && time.Now().After(s.deadline) }

func (s *search) room() int {
	if s.options.Runs == 0 {
		return math.MaxInt
	}
	return s.options.Runs - s.tally.Schedules
}

// runBatch runs the tasks and folds what they found. It returns how many were done in full.
func (s *search) runBatch(ctx context.Context, tasks []task) (done int, err error) {
	var (
		next     atomic.Int64
		halt     atomic.Bool
		group    sync.WaitGroup
		sessions = make([]*session, len(tasks))
		// used counts the schedules of the finished tasks, all of which come before any that starts later.
		used atomic.Int64
	)
	for _, w := range s.workers {
		group.Go(func() {
			for {
				room := s.room() - int(used.Load())
				i := int(next.Add(1)) - 1
				if i >= len(tasks) {
					return
				}
				n := &session{search: s, ctx: ctx, worker: w, room: room, halt: &halt}
				sessions[i] = n
				if n.err = runner.Shielded(func() error { return tasks[i](n) }); n.err != nil && !errors.Is(n.err, errBudget) {
					halt.Store(true)
				}
				used.Add(int64(room - n.room))
			}
		})
	}
	group.Wait()
	return s.foldBatch(ctx, sessions)
}

func (s *search) foldBatch(ctx context.Context, sessions []*session) (done int, err error) {
	failed := slices.IndexFunc(sessions, func(n *session) bool { return n.err != nil && !errors.Is(n.err, errBudget) })
	for _, n := range sessions {
		if n.world != nil && s.room() > 0 {
			s.tally.addWorld(n.world)
		}
		whole := n.err == nil
		for _, t := range n.trials {
			if s.room() <= 0 {
				whole = false
				break
			}
			if err := s.fold(ctx, t); err != nil {
				return done, err
			}
		}
		if whole {
			done++
		}
	}
	if s.options.Progress != nil {
		s.live = s.tally.Schedules
		s.options.Progress(s.live, len(s.tally.Findings))
	}
	if failed >= 0 {
		return done, sessions[failed].err
	}
	return done, nil
}

// stream hands out batches. A batch's then runs once it was done in full.
type stream func() (tasks []task, then func(), err error)

// drain runs the streams to their end or to the end of the budget, giving each a like share of schedules.
func (s *search) drain(ctx context.Context, streams []stream) error {
	shares, idle := make([]int, len(streams)), make([]int, len(streams))
	for len(streams) > 0 && s.room() > 0 && !s.outOfTime() && ctx.Err() == nil {
		i := slices.Index(shares, slices.Min(shares))
		tasks, then, err := streams[i]()
		if err != nil {
			return err
		}
		before := s.tally.Schedules
		done, err := s.runBatch(ctx, tasks)
		if err != nil {
			return err
		}
		if done == len(tasks) && then != nil {
			then()
		}
		shares[i] += max(1, s.tally.Schedules-before)
		if idle[i]++; s.tally.Schedules > before || then != nil {
			idle[i] = 0
		}
		// An endless stream that yields nothing would never use up a budget of runs.
		const patience = 20
		if tasks == nil && then == nil || idle[i] >= patience {
			streams, shares, idle = slices.Delete(streams, i, i+1), slices.Delete(shares, i, i+1), slices.Delete(idle, i, i+1)
		}
	}
	return nil
}
