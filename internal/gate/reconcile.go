package gate

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/stage"
)

// Reconcile is one that a manager has begun.
type Reconcile struct {
	model.Reconcile
	// Number counts the session's reconciles, from 1.
	Number int
	// Goroutine runs it, if that is known.
	Goroutine int

	id       types.UID
	returned bool
}

// BeginReconcile records the reconcile whose calls carry that ID. Its caller says how it ended.
func (s *Session) BeginReconcile(key model.ReconcileKey, id types.UID) (end func(reconcile.Result, error)) {
	r := &Reconcile{Reconcile: model.Reconcile{ReconcileKey: key, Attempt: s.attempt}, Goroutine: stage.Goroutine(), id: id}
	s.run.hall.Lock()
	defer s.run.hall.Unlock()
	s.begun++
	r.Number, s.reconciles = s.begun, append(s.reconciles, r)
	return func(result reconcile.Result, err error) {
		s.run.hall.Lock()
		defer s.run.hall.Unlock()
		r.Result, r.Err, r.returned = result, err, true
		s.run.stage.Signal()
	}
}

// Reconciles moves those that have returned into the history, and returns the rest.
func (s *Session) Reconciles() (underWay []*Reconcile) {
	r := s.run
	r.hall.Lock()
	defer r.hall.Unlock()
	for _, ended := range extract(&s.reconciles, func(begun *Reconcile) bool { return begun.returned }) {
		ended.Thread = r.threads[thread{session: s, reconcile: string(ended.id)}]
		r.history.Reconciles = append(r.history.Reconciles, ended.Reconcile)
	}
	return slices.Clone(s.reconciles)
}
