package gate

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim/clock"
)

// Reconcile is one that a manager has begun.
type Reconcile struct {
	model.Reconcile
	// Goroutine runs it, if that is known.
	Goroutine int

	// turn is set while it waits to be let go.
	turn     chan struct{}
	id       types.UID
	returned bool
}

// BeginReconcile records the reconcile whose calls carry that ID, and waits for its turn if reconciles take turns.
// Its caller says how it ended.
func (s *Session) BeginReconcile(ctx context.Context, key model.ReconcileKey, id types.UID) (end func(reconcile.Result, error)) {
	r := &Reconcile{Reconcile: model.Reconcile{ReconcileKey: key, Attempt: s.attempt}, Goroutine: clock.Goroutine(), id: id}
	var turn chan struct{}
	if s.run.ReconcilesTakeTurns {
		turn = make(chan struct{})
	}
	s.run.mu.Lock()
	r.turn, s.reconciles = turn, append(s.reconciles, r)
	s.run.mu.Unlock()
	if turn != nil {
		s.run.clock.Signal()
		select {
		case <-turn:
		case <-ctx.Done():
		}
	}
	return func(result reconcile.Result, err error) {
		s.run.mu.Lock()
		defer s.run.mu.Unlock()
		r.Result, r.Err, r.returned = result, err, true
		s.run.clock.Signal()
	}
}

// NoteReconcile records one that has returned.
func (s *Session) NoteReconcile(key model.ReconcileKey, id types.UID, err error) {
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	s.reconciles = append(s.reconciles, &Reconcile{Reconcile: model.Reconcile{ReconcileKey: key, Attempt: s.attempt, Err: err}, id: id, returned: true})
}

// Waits reports whether it has yet to be let go.
func (r *Reconcile) Waits() bool { return r.turn != nil }

// Made reports whether the request is one of its calls.
func (r *Reconcile) Made(q *Request) bool { return q.thread.reconcile == string(r.id) }

// controller names the one whose reconcile has made the request, if any has. The caller holds the run's mu.
func (q *Request) controller() string {
	if i := slices.IndexFunc(q.session.reconciles, func(r *Reconcile) bool { return r.Made(q) }); i >= 0 {
		return q.session.reconciles[i].Controller
	}
	return ""
}

// LetGo starts a reconcile that waits.
func (r *Run) LetGo(waiting *Reconcile) {
	r.clock.Do(func() { close(waiting.turn) })
	waiting.turn = nil
}

// Reconciles moves those that have returned into the history, and returns the rest.
func (s *Session) Reconciles() (underWay []*Reconcile) {
	r := s.run
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, ended := range extract(&s.reconciles, func(begun *Reconcile) bool { return begun.returned }) {
		ended.Thread = r.threads[thread{session: s, reconcile: string(ended.id)}]
		r.history.Reconciles = append(r.history.Reconciles, ended.Reconcile)
	}
	return slices.Clone(s.reconciles)
}
