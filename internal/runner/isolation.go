package runner

import (
	"context"
	"os/exec"
	"sync"
	"sync/atomic"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/controlplane"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim"
)

// Launcher starts this program again, in such a way that it calls [Serve] with the same scenario.
type Launcher struct {
	// IsOperator is set if the program is the subject's own main.
	IsOperator bool
	// Command returns a command that has yet to be started. It must be able to run those programs.
	Command func(programs []string) *exec.Cmd
	// Always has all runs made in worker processes. Otherwise they are only if a trial shows that to be needed.
	Always bool
	// Required makes it an error if none starts. Otherwise the runs are then made in this process.
	Required bool
	// ScratchHome gives it an empty HOME.
	ScratchHome bool
	// Payload is for it to read in the [Hello].
	Payload []byte
}

// isolation is whether runs are made in worker processes.
type isolation struct {
	launcher    *Launcher
	beforeSetUp atomic.Pointer[model.World]

	once sync.Once
	on   bool
	err  error
}

// isolates decides that at the first run.
func (r *Runner) isolates(ctx context.Context, w *worker, world *sim.World) (bool, error) {
	i := &r.isolation
	i.once.Do(func() {
		// A worker has to start a real server of its own, which is slow.
		if i.launcher == nil || r.scenario.Backend != backend.Fake && !i.launcher.Required {
			return
		}
		if err := r.start(ctx, w); err != nil {
			if i.launcher.Required {
				i.err = err
			}
			return
		}
		if i.on = i.launcher.Always || r.needsIsolation(ctx, w, world); !i.on {
			w.endProcess()
		}
	})
	return i.on, i.err
}

// needsIsolation tries the subject twice, since the runtime ends a process that takes
// a channel from one bubble into the next. What waits on a socket or a lock may come to that later.
func (r *Runner) needsIsolation(ctx context.Context, w *worker, world *sim.World) bool {
	for range 2 {
		end := r.meter.begin(Undisturbed)
		_, err := r.runIsolated(ctx, w, world, sim.Plan{}, Undisturbed)
		if end(); err != nil || w.process == nil || world.Habits.Careful() {
			return true
		}
	}
	return false
}

func (r *Runner) start(ctx context.Context, w *worker) (err error) {
	if w.process != nil {
		return nil
	}
	hello := helloOf(r.scenario, r.isolation.beforeSetUp.Load(), r.isolation.launcher.Payload)
	if r.scenario.Backend == backend.Envtest {
		if hello.Servers, err = controlplane.FindServers(); err != nil {
			return err
		}
	}
	w.process, err = startProcess(ctx, r.isolation.launcher, hello)
	return err
}

// processRuns is how many runs a process makes. Goroutines that a subject leaves behind are then rid of.
const processRuns = 1000

func (r *Runner) runIsolated(ctx context.Context, w *worker, world *sim.World, plan sim.Plan, purpose Purpose) (*sim.Run, error) {
	if err := r.start(ctx, w); err != nil {
		return nil, err
	}
	p := w.process
	before := p.cpu
	run, err := p.run(ctx, world, plan)
	r.meter.charge(purpose, p.cpu-before)
	if p.runs++; p.ended || p.runs == processRuns {
		w.endProcess()
	}
	return run, err
}
