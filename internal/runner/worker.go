// Package runner runs a subject once: undisturbed, under a schedule, or in turns with the rival.
package runner

import (
	"context"
	"encoding/json"
	"net/http"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/gate"
	"github.com/racer/racer/internal/moves"
	"github.com/racer/racer/reports"
)

// Action is code of the scenario's.
type Action func(context.Context) error

// Actors is a scenario's code, bound to one worker. It has a Subject or a Reconciler.
type Actors struct {
	Subject    Action
	Reconciler func() reconcile.Reconciler
	// Setup, Cluster and Reset may be nil.
	Setup, Cluster Action
	Reset          func()
	Moves          map[string]Action
}

// Seat is what a scenario's code gets from its worker.
type Seat interface {
	Transport(reports.Actor) http.RoundTripper
	Record(line string)
	Input() json.RawMessage
}

// Spec says how a scenario is run.
type Spec struct {
	Backend string
	Cast    func(Seat) (Actors, error)
	// For is the kind whose objects a reconciler is asked about.
	For     schema.GroupKind
	Schemas moves.Schemas

	Attempts, MaxCalls int
	Timeout            time.Duration
	Collector, Stale   bool
}

// Worker runs one run at a time on a cluster of its own.
type Worker struct {
	*gate.Gate
	Cluster  *backend.Cluster
	spec     *Spec
	actors   Actors
	previous previous
	input    atomic.Pointer[json.RawMessage]
}

// NewWorker opens a cluster and binds the scenario's code to it.
func NewWorker(ctx context.Context, spec *Spec) (*Worker, error) {
	cluster, err := backend.Open(ctx, spec.Backend)
	if err != nil {
		return nil, err
	}
	w := &Worker{Gate: gate.New(cluster), Cluster: cluster, spec: spec}
	w.input.Store(new(json.RawMessage))
	if w.actors, err = spec.Cast(w); err != nil {
		cluster.Close()
		return nil, err
	}
	return w, nil
}

// Input returns the input of the world being run.
func (w *Worker) Input() json.RawMessage { return *w.input.Load() }

// Close releases the cluster.
func (w *Worker) Close() { w.Cluster.Close() }
