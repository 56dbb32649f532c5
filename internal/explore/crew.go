package explore

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/racer/racer/internal/schedule"
	"github.com/racer/racer/internal/subject"
)

// crew lends out a search's workers, each for one run at a time.
type crew struct {
	all []*schedule.Worker
	// places holds a token for each idle worker.
	places chan struct{}
	// ahead counts the runs that were begun before they were asked for.
	ahead sync.WaitGroup

	mu sync.Mutex
	// idle is a stack, since the worker that went last has the warmest caches.
	idle []*schedule.Worker
}

func newCrew(most int) *crew { return &crew{places: make(chan struct{}, max(1, most))} }

func (c *crew) size() int { return len(c.all) }

func (c *crew) add(w *schedule.Worker) {
	c.all = append(c.all, w)
	c.giveBack(w)
}

func (c *crew) giveBack(w *schedule.Worker) {
	c.mu.Lock()
	c.idle = append(c.idle, w)
	c.mu.Unlock()
	c.places <- struct{}{}
}

// with waits for a worker, and lends it to the work.
func (c *crew) with(work func(*schedule.Worker) error) error {
	<-c.places
	return c.lend(work)
}

// lend is for a caller that has taken a token.
func (c *crew) lend(work func(*schedule.Worker) error) error {
	c.mu.Lock()
	w := c.idle[len(c.idle)-1]
	c.idle = c.idle[:len(c.idle)-1]
	c.mu.Unlock()
	defer c.giveBack(w)
	return work(w)
}

// hasTimeToSpare is true with more workers than cores. Their runs are then
// mostly idle, as a command's are, so one that turns out needless costs little.
func (c *crew) hasTimeToSpare() bool { return c.size() > runtime.GOMAXPROCS(0) }

// usefulWorkers returns how many runs like this one keep the cores busy. More would only slow each towards its timeout.
func usefulWorkers(run *schedule.Run, cores int) int {
	const leastPerCore = 4
	switch {
	case !isExternal(run):
		return math.MaxInt
	case run.CommandCPU == 0 || run.Woken:
		return cores * leastPerCore
	}
	return cores * max(leastPerCore, int(run.CommandTime/run.CommandCPU))
}

func (c *crew) close() {
	c.ahead.Wait()
	for _, w := range c.all {
		w.Close()
	}
}

// each calls work with 0 up to n, as many at once as there are workers. It returns the first error.
func (c *crew) each(n int, work func(i int) error) error {
	var (
		group sync.WaitGroup
		next  atomic.Int64
		errs  = make([]error, n)
	)
	for range min(n, c.size()) {
		group.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				errs[i] = subject.Shielded(func() error { return work(i) })
			}
		})
	}
	group.Wait()
	return cmp.Or(errs...)
}

// run carries out one plan.
func (s *search) run(ctx context.Context, world *schedule.World, plan schedule.Plan) (*schedule.Run, error) {
	<-s.crew.places
	return s.runInPlace(ctx, world, plan)
}

func (s *search) runInPlace(ctx context.Context, world *schedule.World, plan schedule.Plan) (run *schedule.Run, err error) {
	defer s.clock.noteRun(time.Now())
	err = s.crew.lend(func(w *schedule.Worker) error {
		run, err = w.Run(ctx, world, plan)
		return err
	})
	return run, err
}

// pendingRun returns a run. One that has been begun already can be asked for only once.
type pendingRun func() (*schedule.Run, error)

// begin is for a run that will likely be needed soon. It starts that at once if there is time and a worker to spare.
func (s *search) begin(ctx context.Context, world *schedule.World, plan schedule.Plan) pendingRun {
	if s.crew.hasTimeToSpare() {
		select {
		case <-s.crew.places:
			return s.runAhead(ctx, world, plan)
		default:
		}
	}
	return func() (*schedule.Run, error) { return s.run(ctx, world, plan) }
}

func (s *search) runAhead(ctx context.Context, world *schedule.World, plan schedule.Plan) pendingRun {
	var run *schedule.Run
	ctx, cancel := context.WithCancel(ctx)
	done, forget := make(chan error, 1), context.AfterFunc(s.over, cancel)
	s.crew.ahead.Go(func() {
		defer cancel()
		defer forget()
		done <- subject.Shielded(func() (err error) {
			run, err = s.runInPlace(ctx, world, plan)
			return err
		})
	})
	return func() (*schedule.Run, error) {
		err := <-done
		return run, err
	}
}
