// Package schedule makes one run. A scheduler picks the next action of the
// subjects, the rival and the cluster, in a fixed default order unless the
// run's schedule says otherwise.
package schedule

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/gate"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/subject"
	"github.com/racer/racer/reports"
)

// Worker runs one run at a time on a cluster of its own.
type Worker struct {
	Cluster  *backend.Cluster
	scenario *model.Scenario
	gate     *gate.Gate
	// lanes holds the clients of each lane, and hooks those of the actors that are none.
	lanes    map[gate.Lane]*subject.Access
	hooks    map[reports.Actor]*subject.Access
	previous previous
	input    atomic.Pointer[json.RawMessage]
}

// NewWorker opens a cluster for the scenario.
func NewWorker(ctx context.Context, scenario *model.Scenario) (*Worker, error) {
	cluster, err := backend.Open(ctx, scenario.Backend)
	if err != nil {
		return nil, err
	}
	w := &Worker{Cluster: cluster, scenario: scenario, gate: gate.New(cluster), lanes: map[gate.Lane]*subject.Access{}, hooks: map[reports.Actor]*subject.Access{}}
	w.input.Store(new(json.RawMessage))
	return w, nil
}

// Close releases the cluster.
func (w *Worker) Close() { w.Cluster.Close() }

func (w *Worker) newAccess(entrance *gate.Entrance, manager string) *subject.Access {
	return &subject.Access{Entrance: entrance, Scenario: w.scenario, Manager: manager, World: func() json.RawMessage { return *w.input.Load() }}
}

func (w *Worker) laneAccess(name gate.Lane, declared *model.Subject) *subject.Access {
	if w.lanes[name] == nil {
		// A set-up is the subject's earlier self.
		access := w.newAccess(w.gate.LaneEntrance(name), string(reports.Subject))
		switch {
		case name.Actor == reports.User:
			access.Manager = string(reports.User)
		case name.Name != "" && !declared.Copy:
			access.Manager = name.Name
		}
		switch {
		case declared.Reconciler != nil:
			access.Caching = subject.Strict
		case name.Actor == reports.Subject && w.scenario.StaleReads:
			access.Caching = subject.Lenient
		}
		w.lanes[name] = access
	}
	return w.lanes[name]
}

var errTimedOut = errors.New("timed out")

// isBreakdown tells code that broke from code that returned an error.
func isBreakdown(err error) bool { return subject.Panicked(err) != nil || errors.Is(err, errTimedOut) }

// callAs calls a hook or a move within the scenario's time limit.
func (w *Worker) callAs(ctx context.Context, actor reports.Actor, code model.Code) error {
	if w.hooks[actor] == nil {
		manager := reports.Subject
		if actor == reports.Rival {
			manager = actor
		}
		w.hooks[actor] = w.newAccess(w.gate.Entrance(actor), string(manager))
	}
	access := w.hooks[actor]
	ctx, cancel := context.WithTimeoutCause(ctx, w.scenario.Timeout, errTimedOut)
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
