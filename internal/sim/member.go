package sim

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	toolscache "k8s.io/client-go/tools/cache"

	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim/gate"
	"github.com/racer/racer/internal/subject"
	"github.com/racer/racer/internal/terms"
)

// member is one subject in a run, or a set-up or a Change.
type member struct {
	gate.Caller
	subject.Subject
	// woken is set for a subject that a change wakes.
	woken    bool
	admitted bool
	// task is the attempt or the pass under way, or nil.
	task    *task
	lastErr error
	cache   cache
	// shuffled counts the replies to each cached list whose order changes from one to the next.
	shuffled map[model.Gap]int
	// shuffledStart has a manager meet the existing objects in the opposite order.
	shuffledStart bool
}

type task struct {
	// number is that of the attempt, or 0 for code that is no subject.
	number  int
	session *gate.Session
	traits  gate.Traits
	cancel  context.CancelCauseFunc
	began   time.Time
	// ended is set by the task's own goroutine.
	ended atomic.Pointer[error]

	notices []gate.Notice
	// handling holds the handlers that have been called, and whether they have returned.
	handling map[toolscache.ResourceEventHandler]*atomic.Bool
	// reconciles are those of a manager that have not returned.
	reconciles []*gate.Reconcile
}

// resident reports whether its task goes on when its work is done.
func (m *member) resident() bool { return m.task != nil && m.task.traits.Resident }

// returns reports whether it has a task that ends with its work.
func (m *member) returns() bool { return m.task != nil && !m.task.traits.Resident }

// external reports whether its task is another process, whose goroutines and timers cannot be seen.
func (m *member) external() bool { return m.task != nil && m.task.traits.Idle != nil }

func (m *member) made(q *gate.Request) bool { return q.Actor == m.Actor && q.Subject == m.Name }

func (m *member) action(kind Kind, do func()) Action {
	return Action{Actor: m.Actor, Subject: m.Name, Kind: kind, do: do}
}

// raced returns the gap for an action of its. Only a subject's have one.
func (m *member) raced(gap model.Gap) *model.Gap {
	if m.Actor != terms.Subject {
		return nil
	}
	return &gap
}

func (m *member) start(s *Sim, code func(context.Context) error) {
	t := &task{began: time.Now()}
	if m.Actor == terms.Subject {
		s.Attempts = append(s.Attempts, model.Attempt{})
		t.number = len(s.Attempts)
	}
	m.task, t.session = t, s.gate.Open(m.Caller, t.number)
	// Made under the run's clock, since a bubble's goroutines cannot wait on a context from outside.
	var ctx context.Context
	s.clock.Do(func() { ctx, t.cancel = context.WithCancelCause(t.session.Into(context.WithoutCancel(s.ctx))) })
	on := s.clock
	on.Go(func() {
		protect(func() error { return code(ctx) }, func(err error) {
			t.ended.Store(&err)
			on.Signal()
		})
	})
	s.time.beginTask()
}

// reap records a task that has returned.
func (m *member) reap(s *Sim) {
	t, err := m.task, *m.task.ended.Load()
	t.session.Refuse(m.returns())
	s.clock.Do(func() { t.cancel(gate.ErrAttemptOver) })
	s.endInPanic(err)
	m.conclude(s, t.session.Close(), subject.Outcome{Err: err})
}

// lastWords is how long code gets to return once its context has ended.
const lastWords = 2 * time.Second

var errCrashed = errors.New("racer: the subject crashed (injected)")

// stop ends the task, if there is one. One that does not return is abandoned.
func (m *member) stop(s *Sim, cause error) {
	t := m.task
	if t == nil {
		return
	}
	s.clock.Do(func() { t.cancel(cause) })
	t.session.Refuse(false)
	for waited := time.Duration(0); t.ended.Load() == nil && waited < lastWords; {
		passed, err := s.clock.Wait(lastWords - waited)
		if err != nil {
			break
		}
		waited += passed
	}
	output := t.session.Close()
	if errors.Is(cause, errCrashed) {
		m.cache.restart()
		m.conclude(s, output, subject.Outcome{Err: cause, Crashed: true})
		return
	}
	if t.number > 0 {
		s.Attempts[t.number-1].Output = output
	}
	m.task = nil
}

func (m *member) conclude(s *Sim, output []string, outcome subject.Outcome) {
	t := m.task
	if t.number > 0 {
		s.Attempts[t.number-1] = model.Attempt{Err: outcome.Err, Output: output}
	}
	if command := t.session.Traits(); command.CPU != nil {
		s.result.CommandTime += time.Since(t.began)
		s.result.CommandCPU += command.CPU()
		s.result.Outlived = s.result.Outlived || command.Outlived()
	}
	s.calls.count += t.session.Unrecorded()
	m.task, m.lastErr = nil, outcome.Err
	m.End(outcome)
	m.cache.catchUp()
	s.cluster.due = s.cluster.due || m.Actor == terms.Subject
	if ending, detail := m.Ending(); ending > model.Failed {
		s.end(ending, detail)
	}
}
