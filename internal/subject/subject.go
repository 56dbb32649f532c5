// Package subject runs the kinds of code under test: a function, a reconciler
// with its queue, and a manager. Package process adds programs.
package subject

import (
	"context"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
)

// Subject is one piece of code during one run. It has one task under way at a time.
type Subject interface {
	// Due returns the gaps of the tasks that it could begin, first things first.
	// A function's task has the zero Gap, since nothing can take its place.
	Due() []model.Gap
	// Begin returns the code of a task that is due.
	Begin(model.Gap) func(context.Context) error
	// End says how the task went, once its code has returned.
	End(Outcome)
	// Note tells it of each call that it has made.
	Note(*model.Step)
	// Woken reports whether a change wakes it, even while it has no task under way.
	Woken() bool
	// Requeued returns the work that it would take up after a pause, and that could now go otherwise than before.
	Requeued() []kube.Ref
	// Requeue makes that due.
	Requeue([]kube.Ref)
	// Timed reports whether it has asked to be run again after a pause.
	Timed() bool
	// Expire makes that due although nothing has changed. With forget, it first loses what it keeps in memory.
	Expire(forget bool)
	// Again has it run once more, unless a change wakes it anyway.
	Again()
	// Ending says how its work has ended so far.
	Ending() (model.Ending, string)
}

// Outcome is how a task went.
type Outcome struct {
	Err     error
	Crashed bool
}

func (o Outcome) failed() bool {
	return model.Retried(o.Err)
}

// New returns the subject for a run, which gives up after that many failures in a row.
func New(declared *model.Subject, access model.Access, h *model.History, attempts int) Subject {
	if declared.Reconciler != nil {
		return newReconciler(declared, access, h, attempts)
	}
	return &resident{function: function{code: declared.Function, access: access, attempts: attempts, due: true}, history: h, budget: Budget{history: h}}
}
