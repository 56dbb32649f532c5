// Package runner makes runs for a search: on a pool of workers, in this process or in others, and behind one memo.
package runner

import (
	"cmp"
	"context"
	"math"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/recent"
	"github.com/racer/racer/internal/sim"
	"github.com/racer/racer/internal/subject"
)

// memoBytes bounds the memory that remembered runs take.
const memoBytes = 128 << 20

// Runner is safe for concurrent use, but for Grow.
type Runner struct {
	scenario *model.Scenario
	pool     pool
	memo     recent.Cache[memoKey, *memoEntry]
	// asking makes the look into the memo and the entry for a new run one step.
	asking    sync.Mutex
	meter     meter
	isolation isolation
	// mocks keeps runs in this process from resetting each other's mocks.
	mocks sync.Mutex
}

// New returns a runner with one worker. launcher may be nil.
func New(ctx context.Context, scenario *model.Scenario, launcher *Launcher) (*Runner, error) {
	r := &Runner{scenario: scenario}
	r.memo.Bytes, r.isolation.launcher = memoBytes, launcher
	return r, r.Grow(ctx, 1)
}

// Grow adds workers until there are that many. Runs on a real server go one at a time.
func (r *Runner) Grow(ctx context.Context, workers int) error {
	for r.Size() == 0 || r.scenario.Backend == backend.Fake && r.Size() < workers {
		w, err := sim.NewWorker(ctx, r.scenario)
		if err != nil {
			return err
		}
		if r.Size() > 0 {
			w.Cluster.ShareCRDs(r.Cluster())
		}
		r.pool.add(&worker{local: w})
	}
	return nil
}

// Size is the number of workers.
func (r *Runner) Size() int { return len(r.pool.all) }

// Cluster is the first worker's. It is for the time before there are others.
func (r *Runner) Cluster() *backend.Cluster { return r.pool.all[0].local.Cluster }

// Close ends the workers.
func (r *Runner) Close() {
	for _, w := range r.pool.all {
		w.close()
	}
}

// With lends the work a cluster in this process.
func (r *Runner) With(work func(*sim.Worker) error) error {
	w := r.pool.take()
	defer r.pool.giveBack(w)
	return work(w.local)
}

// SetUp runs the scenario's set-up on a worker that was lent. A worker process repeats that for the sake of its own variables.
func (r *Runner) SetUp(ctx context.Context, w *sim.Worker, before model.World) (model.World, error) {
	r.isolation.beforeSetUp.CompareAndSwap(nil, &before)
	return w.SetUp(ctx, before)
}

// Run makes a new run.
func (r *Runner) Run(ctx context.Context, world *sim.World, plan sim.Plan, purpose Purpose) (*sim.Run, error) {
	w := r.pool.take()
	defer r.pool.giveBack(w)
	isolated, err := r.isolates(ctx, w, world)
	if err != nil {
		return nil, err
	}
	if !isolated && r.scenario.Reset != nil {
		r.mocks.Lock()
		defer r.mocks.Unlock()
	}
	defer r.meter.begin(purpose)()
	if isolated {
		return r.runIsolated(ctx, w, world, plan, purpose)
	}
	return w.local.Run(ctx, world, plan)
}

type memoKey struct {
	world  int64
	plan   string
	repeat int
}

type memoEntry struct {
	once sync.Once
	run  *sim.Run
	err  error
}

// Recall returns the run with that number of those of one plan, and makes it only if it is not remembered. It must not be changed.
func (r *Runner) Recall(ctx context.Context, world *sim.World, plan sim.Plan, repeat int, purpose Purpose) (*sim.Run, error) {
	key := memoKey{world.ID, plan.Key(), repeat}
	r.asking.Lock()
	entry := r.memo.Get(key)
	if entry == nil {
		entry = &memoEntry{}
		r.memo.Add(key, entry, 0)
	}
	r.asking.Unlock()
	entry.once.Do(func() {
		if entry.run, entry.err = r.Run(ctx, world, plan, purpose); entry.err == nil {
			r.memo.Add(key, entry, sizeOf(entry.run))
		} else {
			r.memo.Add(key, nil, 0)
		}
	})
	return entry.run, entry.err
}

func sizeOf(run *sim.Run) (size int) {
	for _, step := range run.Steps[run.ResumedAt:] {
		size += 700 + len(step.Body) + len(step.Reply)
		for _, change := range step.Changes {
			// A decoded object and its leaves take about ten times the room of its JSON.
			size += 10 * kube.Size(change.After)
		}
	}
	return size
}

// Each calls work with 0 up to n, as many at once as there are workers. It returns the first error.
func (r *Runner) Each(n int, work func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(r.Size())
	errs := make([]error, n)
	for i := range n {
		group.Go(func() error {
			errs[i] = subject.Shielded(func() error { return work(i) })
			return nil
		})
	}
	// The group would keep the one that came first in time.
	return cmp.Or(group.Wait(), cmp.Or(errs...))
}

// UsefulWorkers returns how many runs like this one keep the cores busy. More would only slow each towards its timeout.
func UsefulWorkers(run *sim.Run, cores int) int {
	const leastPerCore = 4
	switch {
	case !run.External():
		return math.MaxInt
	case run.Woken:
		// Each of its pauses has racer wait longer for it to be quiet.
		return cores * (leastPerCore + int(run.Pause/(100*time.Millisecond)))
	case run.CommandCPU == 0:
		return cores * leastPerCore
	}
	return cores * max(leastPerCore, int(run.CommandTime/run.CommandCPU))
}
