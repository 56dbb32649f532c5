package schedule

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	toolscache "k8s.io/client-go/tools/cache"

	"github.com/racer/racer/internal/gate"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/subject"
	"github.com/racer/racer/reports"
)

// lane is one subject in a run, or a set-up or a Change.
type lane struct {
	gate.Lane
	subject.Subject
	// controller is set for a subject that a change wakes.
	controller bool
	admitted   bool
	// task is the attempt or the pass under way, or nil.
	task    *task
	lastErr error
	cache   cache
	budget  subject.Budget
	// shuffled counts the replies to each cached list whose order changes from one to the next.
	shuffled map[model.Gap]int
	// shuffledStart has a manager meet the existing objects in the opposite order.
	shuffledStart bool
}

type task struct {
	// number is that of the attempt, or 0 for code that is no subject.
	number   int
	session  *gate.Session
	presence gate.Presence
	cancel   context.CancelCauseFunc
	began    time.Time
	// ended is set by the task's own goroutine.
	ended atomic.Pointer[error]

	notices []gate.Notice
	// handling holds the handlers that have been called, and whether they have returned.
	handling map[toolscache.ResourceEventHandler]*atomic.Bool
	// reconciles are those of a manager that are under way.
	reconciles []*gate.Reconcile
}

func (x *execution) newLane(name gate.Lane, declared *model.Subject, attempts int) *lane {
	access := x.worker.laneAccess(name, declared)
	return &lane{Lane: name, Subject: subject.New(declared, access, x.History, attempts), controller: declared.Reconciler != nil}
}

// beginTask starts an attempt of a function, or a pass over the key at the head of a queue.
func (x *execution) beginTask() bool {
	for _, l := range x.active {
		if l.task != nil {
			continue
		}
		due := slices.DeleteFunc(l.Due(), func(gap model.Gap) bool { return x.deferredPasses[gap] })
		if len(due) == 0 {
			continue
		}
		if due[0] != (model.Gap{}) {
			gap := x.gate.Next(due[0])
			if x.takes(gap, reports.MoveDefer) != nil {
				x.deferPass(due[0])
				return true
			}
			x.gate.Pass(gap)
			x.open(model.Opening{Gap: gap, Index: len(x.Steps), Contested: len(due) > 1, Fresh: true})
		}
		x.start(l, l.Begin(due[0]))
		return true
	}
	return false
}

func (x *execution) start(l *lane, code func(context.Context) error) {
	t := &task{began: time.Now()}
	if l.Actor == reports.Subject {
		x.Attempts = append(x.Attempts, model.Attempt{})
		t.number = len(x.Attempts)
	}
	l.task, t.session = t, x.gate.Open(l.Lane, t.number)
	// Made on the stage, since a bubble's goroutines cannot wait on a context from outside.
	var ctx context.Context
	x.stage.Do(func() { ctx, t.cancel = context.WithCancelCause(t.session.Into(context.WithoutCancel(x.ctx))) })
	on := x.stage
	on.Go(func() {
		protect(func() error { return code(ctx) }, func(err error) {
			t.ended.Store(&err)
			on.Signal()
		})
	})
	x.time.beginTask()
}

// reapTask records a task that has returned.
func (x *execution) reapTask() bool {
	for _, l := range x.active {
		if l.task == nil {
			continue
		}
		x.endInPanic(l.task.session.Panicked())
		if err := l.task.ended.Load(); err != nil {
			l.task.session.Refuse(!l.task.presence.Resident)
			x.stage.Do(func() { l.task.cancel(gate.ErrAttemptOver) })
			x.endInPanic(*err)
			x.conclude(l, l.task.session.Close(), subject.Outcome{Err: *err})
			return true
		}
	}
	return false
}

// lastWords is how long code gets to return once its context has ended.
const lastWords = 2 * time.Second

var errCrashed = errors.New("racer: the subject crashed (injected)")

// stop ends the lane's task, if it has one. One that does not return is abandoned.
func (x *execution) stop(l *lane, cause error) {
	t := l.task
	if t == nil {
		return
	}
	x.stage.Do(func() { t.cancel(cause) })
	t.session.Refuse(false)
	for waited := time.Duration(0); t.ended.Load() == nil && waited < lastWords; {
		passed, err := x.stage.Wait(lastWords - waited)
		if err != nil {
			break
		}
		waited += passed
	}
	output := t.session.Close()
	if !errors.Is(cause, errCrashed) {
		if t.number > 0 {
			x.Attempts[t.number-1].Output = output
		}
		l.task = nil
		return
	}
	l.cache.restart()
	x.conclude(l, output, subject.Outcome{Err: cause, Crashed: true})
}

func (x *execution) conclude(l *lane, output []string, outcome subject.Outcome) {
	if l.task.number > 0 {
		x.Attempts[l.task.number-1] = model.Attempt{Err: outcome.Err, Output: output}
	}
	if command := l.task.session.Presence(); command.CPU != nil {
		x.result.CommandTime += time.Since(l.task.began)
		x.result.CommandCPU += command.CPU()
		x.result.Outlived = x.result.Outlived || command.Outlived()
	}
	x.calls += l.task.session.Unrecorded()
	l.task, l.lastErr = nil, outcome.Err
	l.End(outcome)
	l.cache.catchUp()
	x.cluster.due = x.cluster.due || l.Actor == reports.Subject
	if ending, detail := l.Ending(); ending > model.Failed {
		x.end(ending, detail)
	}
}

// nextNotice returns the call for the first notice whose handler is free, or nil.
func (t *task) nextNotice() func() {
	i := slices.IndexFunc(t.notices, func(n gate.Notice) bool { return t.handling[n.Handler] == nil || t.handling[n.Handler].Load() })
	if i < 0 {
		return nil
	}
	notice, returned := t.notices[i], new(atomic.Bool)
	t.notices = slices.Delete(t.notices, i, i+1)
	if t.handling == nil {
		t.handling = map[toolscache.ResourceEventHandler]*atomic.Bool{}
	}
	t.handling[notice.Handler] = returned
	return func() {
		defer returned.Store(true)
		notice.Call()
	}
}
