package search

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim"
	"github.com/racer/racer/internal/subject"
)

// Work is cut into batches whose size does not depend on the number of workers.
// Workers share out a batch's tasks, and their trials are then folded in the
// tasks' order, so a search gives the same result with any number of workers.

// task runs some schedules, one after the other.
type task func(*session) error

// session is a task's view of the search.
type session struct {
	*search
	ctx    context.Context
	trials []*trial
	// counted is the number of its schedules so far. earlier holds those of the tasks before it in the batch.
	counted *atomic.Int64
	earlier []atomic.Int64
	// tried counts the first moves that are dealt with, and represented the schedules that those stood in for.
	tried, represented int
	reactions          []reaction
	// world is set by a task that generated one.
	world *worldReport
	err   error
	halt  *atomic.Bool
}

var errBudget = errors.New("the budget is spent")

// isSpent reports whether no further schedule of its could count against the budget.
func (n *session) isSpent() bool {
	room := int64(n.room()) - n.counted.Load()
	for i := range n.earlier {
		room -= n.earlier[i].Load()
	}
	return room <= 0 || n.budget.searchOver()
}

// try runs and judges a schedule without recording it.
func (n *session) try(w *knownWorld, plan model.Schedule) (*trial, *sim.Run, error) {
	if n.isSpent() || n.halt.Load() {
		return nil, nil, errBudget
	}
	return n.search.try(n.sourceFor(n.ctx, w), plan)
}

func (n *session) record(t *trial) {
	kept := *t
	kept.reference = nil
	n.trials = append(n.trials, &kept)
	if t.unplayed == nil && len(t.schedule) > 0 {
		n.counted.Add(1)
		n.report(func(status *Status) { status.Schedules++ })
	}
}

// report updates the search's status, and tells whoever asked for it.
func (s *search) report(update func(*Status)) {
	s.progress.Lock()
	defer s.progress.Unlock()
	update(&s.status)
	if s.options.Progress != nil {
		s.options.Progress(s.status)
	}
	s.status.Found, s.status.Confirmed = "", ""
}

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
		counts   = make([]atomic.Int64, len(tasks))
	)
	for range s.runner.Size() {
		group.Go(func() {
			for {
				i := int(next.Add(1)) - 1
				if i >= len(tasks) {
					return
				}
				n := &session{search: s, ctx: ctx, counted: &counts[i], earlier: counts[:i], halt: &halt}
				sessions[i] = n
				n.err = subject.Shielded(func() error { return tasks[i](n) })
				if n.err != nil && !errors.Is(n.err, errBudget) {
					halt.Store(true)
				}
			}
		})
	}
	group.Wait()
	return s.foldBatch(ctx, sessions)
}

func (s *search) foldBatch(ctx context.Context, sessions []*session) (done int, err error) {
	failed := slices.IndexFunc(sessions, func(n *session) bool { return n.err != nil && !errors.Is(n.err, errBudget) })
	var trials []*trial
	for _, n := range sessions {
		trials = append(trials, n.trials...)
	}
	s.confirmAtOnce(ctx, trials[:min(len(trials), s.room())])
	for _, n := range sessions {
		if n.world != nil && s.room() > 0 {
			s.tally.addWorld(n.world)
		}
		if wait, ok := errors.AsType[longWaitError](n.err); ok && s.budget.forced {
			s.tally.trouble(wait.Error())
		} else if ok {
			s.tally.Notes = appendNew(s.tally.Notes, "Left untried: "+wait.Error()+".")
		}
		whole, within := n.err == nil, true
		for _, t := range n.trials {
			if s.room() <= 0 {
				whole, within = false, false
				break
			}
			if err := s.fold(ctx, t); err != nil {
				return done, err
			}
		}
		if within {
			s.tally.Coverage.Left -= n.tried
			s.tally.Coverage.Represented += n.represented
		}
		for _, tried := range n.reactions {
			s.reactions.learn(tried)
		}
		if whole {
			done++
		}
	}
	s.report(func(status *Status) { status.Schedules, status.Findings = s.tally.Schedules, len(s.tally.Findings) })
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
	for len(streams) > 0 && s.room() > 0 && !s.budget.searchOver() && ctx.Err() == nil {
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
		idle[i]++
		if s.tally.Schedules > before || then != nil {
			idle[i] = 0
		}
		// An endless stream that yields nothing would never use up a budget of runs.
		const limit = 20
		if tasks == nil && then == nil || idle[i] >= limit {
			streams, shares, idle = slices.Delete(streams, i, i+1), slices.Delete(shares, i, i+1), slices.Delete(idle, i, i+1)
		}
	}
	return nil
}
