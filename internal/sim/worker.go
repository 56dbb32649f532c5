package sim

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim/gate"
	"github.com/racer/racer/internal/subject"
	"github.com/racer/racer/internal/terms"
)

// Worker runs one run at a time on a cluster of its own.
type Worker struct {
	// Began, if set, is told of each run's history while that is empty.
	Began    func(*model.History)
	Cluster  *backend.Cluster
	scenario *model.Scenario
	gate     *gate.Gate
	// members holds the clients of each member, and hooks those of the other actors.
	members  map[gate.Caller]*subject.Access
	hooks    map[terms.Actor]*subject.Access
	previous previous
	// stalled is set once the subjects have kept virtual time from passing while none of their calls was held.
	stalled bool
	// current is the run under way.
	current atomic.Pointer[Sim]
	// seeding is set to the time of the world that is being stored.
	seeding atomic.Pointer[time.Time]
	input   atomic.Pointer[json.RawMessage]
}

// NewWorker opens a cluster for the scenario.
func NewWorker(ctx context.Context, scenario *model.Scenario) (*Worker, error) {
	cluster, err := backend.Open(ctx, scenario.Backend)
	if err != nil {
		return nil, err
	}
	w := &Worker{Cluster: cluster, scenario: scenario, gate: gate.New(cluster), members: map[gate.Caller]*subject.Access{}, hooks: map[terms.Actor]*subject.Access{}}
	w.input.Store(new(json.RawMessage))
	cluster.SetClock(func() time.Time {
		if s := w.current.Load(); s != nil {
			return s.clock.Now()
		}
		if began := w.seeding.Load(); began != nil {
			return *began
		}
		return time.Now()
	})
	cluster.ServeRemoved(scenario.Operator.BuiltFor)
	if scenario.Operator.Admits {
		if err := cluster.CallWebhooks(webhooks{w}); err != nil {
			cluster.Close()
			return nil, err
		}
	}
	return w, nil
}

// Close releases the cluster.
func (w *Worker) Close() { w.Cluster.Close() }

func (w *Worker) newAccess(entrance *gate.Entrance, manager string) *subject.Access {
	return &subject.Access{Entrance: entrance, Scenario: w.scenario, Manager: manager, World: func() json.RawMessage { return *w.input.Load() }}
}

func (w *Worker) accessOf(name gate.Caller, declared *model.Subject) *subject.Access {
	if w.members[name] == nil {
		// A set-up is the subject's earlier self.
		access := w.newAccess(w.gate.ScheduledEntrance(name), string(terms.Subject))
		switch {
		case name.Actor == terms.User:
			access.Manager = string(terms.User)
		case name.Name != "" && !declared.Copy:
			access.Manager = name.Name
		}
		switch {
		case declared.Reconciler != nil:
			access.Caching = subject.Strict
		case name.Actor == terms.Subject && w.scenario.StaleReads:
			access.Caching = subject.Lenient
		}
		w.members[name] = access
	}
	return w.members[name]
}

var errTimedOut = errors.New("timed out")

// isBreakdown tells code that broke from code that returned an error.
func isBreakdown(err error) bool { return subject.Panicked(err) != nil || errors.Is(err, errTimedOut) }

// callAs calls a hook or a move within the scenario's time limit.
func (w *Worker) callAs(ctx context.Context, actor terms.Actor, code model.Code) error {
	if w.hooks[actor] == nil {
		manager := terms.Subject
		if actor == terms.Rival {
			manager = actor
		}
		w.hooks[actor] = w.newAccess(w.gate.Entrance(actor), string(manager))
	}
	access := w.hooks[actor]
	ctx, cancel := context.WithTimeoutCause(access.Into(ctx), w.scenario.Timeout, errTimedOut)
	defer cancel()
	done := make(chan error, 1)
	go protect(func() error { return code(ctx, access) }, func(err error) { done <- err })
	var err error
	select {
	case err = <-done:
	case <-ctx.Done():
		// It is abandoned if it outstays its context.
		err = context.Cause(ctx)
		select {
		case <-done:
		case <-time.After(lastWords):
		}
	}
	if errors.Is(context.Cause(ctx), errTimedOut) {
		return fmt.Errorf("%w after %s", errTimedOut, w.scenario.Timeout)
	}
	return err
}

// protect runs code of the scenario's, and tells how it ended even if that was by a panic or by runtime.Goexit.
func protect(code func() error, ended func(error)) {
	err := error(&model.Panic{Value: "its goroutine was ended, as by t.Fatal or runtime.Goexit"})
	defer func() { ended(err) }()
	err = subject.Shielded(code)
}
