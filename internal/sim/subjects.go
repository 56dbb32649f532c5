package sim

import (
	"cmp"
	"slices"

	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim/gate"
	"github.com/racer/racer/internal/subject"
	"github.com/racer/racer/internal/terms"
)

// subjects is the actor that lets subjects in, and begins and ends their tasks.
type subjects struct {
	*Sim
	// Of all, active have been let in and waiting are to be, in order.
	all, active, waiting []*member
	// settled is set once the gap after they settled has passed, and expired once their timers have been let run out.
	settled, expired bool
}

func (s *subjects) newMember(name gate.Caller, declared *model.Subject, attempts int) *member {
	m := &member{Caller: name, Subject: subject.New(declared, s.worker.accessOf(name, declared), s.History, attempts)}
	m.woken = m.Woken()
	return m
}

// invite gives the members a turn, one after the other.
func (s *subjects) invite(members []*member) {
	s.calls.count, s.time.rounds, s.waiting = 0, 0, slices.Clone(members)
}

func (s *subjects) named(names []string) (members []*member) {
	for _, name := range names {
		members = append(members, s.all[slices.IndexFunc(s.all, func(m *member) bool { return m.Name == name })])
	}
	return members
}

// of returns the active member with that name, or nil.
func (s *subjects) of(actor terms.Actor, name string) *member {
	if i := slices.IndexFunc(s.active, func(m *member) bool { return m.Actor == actor && m.Name == name }); i >= 0 {
		return s.active[i]
	}
	return nil
}

func (s *subjects) those(filter func(*member) bool) []*member {
	return slices.DeleteFunc(slices.Clone(s.active), func(m *member) bool { return !filter(m) })
}

func (s *subjects) some(filter func(*member) bool) bool { return slices.ContainsFunc(s.active, filter) }

func (s *subjects) running() []*member { return s.those(func(m *member) bool { return m.task != nil }) }

func (s *subjects) anyWoken() bool { return s.some(func(m *member) bool { return m.woken }) }

// isBusy reports whether the member will go on by itself.
func (s *subjects) isBusy(m *member) bool {
	return m.returns() && !s.calls.hasParked(m) && !m.task.session.Watches()
}

func (s *subjects) observe() {
	for _, m := range s.running() {
		t := m.task
		t.traits, t.reconciles = t.session.Traits(), t.session.Reconciles()
		m.woken = m.woken || m.resident()
		t.takeNotices(m.shuffledStart)
		s.endInPanic(t.session.Panicked())
	}
}

func (s *subjects) offer(enabled []Action) []Action {
	for _, m := range s.active {
		switch {
		case m.task == nil:
			enabled = s.offerTasks(m, enabled)
		case m.task.ended.Load() != nil:
			enabled = append(enabled, m.action(Return, func() { m.reap(s.Sim) }))
		default:
			enabled = s.offerReconcile(m, enabled)
		}
	}
	if len(s.waiting) > 0 && !s.some(s.isBusy) {
		enabled = append(enabled, s.waiting[0].action(Admit, s.admit))
	}
	if s.racing && s.plan.Serial == nil && !s.settled && s.anyWoken() {
		enabled = append(enabled, Action{Actor: terms.Subject, Kind: Settle, Gap: &model.Gap{}, do: func() {
			s.settled = true
			s.open(model.Opening{Index: len(s.Steps)})
		}})
	}
	if s.cluster.final && !s.expired && (len(s.Schedule) > 0 || s.plan.Serial != nil) && s.some((*member).Timed) {
		enabled = append(enabled, Action{Actor: terms.Subject, Kind: Expire, do: s.expire})
	}
	return enabled
}

// offerTasks offers an attempt of a function, or a pass over the key at the head of a queue.
func (s *subjects) offerTasks(m *member, enabled []Action) []Action {
	due := slices.DeleteFunc(m.Due(), func(gap model.Gap) bool { return s.deferred.passes[gap] })
	if len(due) == 0 {
		if refs := m.Requeued(); len(refs) > 0 {
			return append(enabled, m.action(Requeue, func() { m.Requeue(refs) }))
		}
		return enabled
	}
	action := m.action(Begin, func() { m.start(s.Sim, m.Begin(due[0])) })
	if due[0] != (model.Gap{}) {
		gap, begin := s.gate.Next(due[0]), action.do
		action.Gap = m.raced(gap)
		action.hold = func() {
			s.gate.Pass(gap)
			s.deferred.passes = with(s.deferred.passes, due[0])
		}
		action.do = func() {
			s.gate.Pass(gap)
			s.open(model.Opening{Gap: gap, Index: len(s.Steps), Contested: len(due) > 1, Fresh: true})
			begin()
		}
	}
	return append(enabled, action)
}

// offerReconcile is for a manager whose reconciles take turns. One begins once all others have returned or are deferred.
func (s *subjects) offerReconcile(m *member, enabled []Action) []Action {
	var waiting []*gate.Reconcile
	for _, r := range m.task.reconciles {
		if r.Waits() {
			waiting = append(waiting, r)
		} else if !slices.ContainsFunc(s.calls.parked, func(q *gate.Request) bool { return r.Made(q) && s.deferred.requests[q] }) {
			return enabled
		}
	}
	if len(waiting) == 0 {
		return enabled
	}
	first := slices.MinFunc(waiting, func(a, b *gate.Reconcile) int {
		return cmp.Or(cmp.Compare(a.Controller, b.Controller), cmp.Compare(a.Request, b.Request))
	})
	return append(enabled, m.action(Begin, func() { s.gate.LetGo(first) }))
}

func (s *subjects) admit() {
	m := s.waiting[0]
	s.waiting = s.waiting[1:]
	if m.admitted && m.task == nil {
		m.Again()
	}
	if !m.woken {
		m.cache.restart()
	}
	m.admitted = true
	if !slices.Contains(s.active, m) {
		s.active = append(s.active, m)
	}
}

// expire is for a reconciler that may be waiting for its own clock, as for an expectation to run out.
// A thorough run lets that time pass, once. Real time cannot be skipped, so there a restart stands in for it.
func (s *subjects) expire() {
	s.expired = true
	if !s.plan.Thorough {
		s.result.Impatient = true
		return
	}
	s.result.Forgot = !s.time.virtual()
	for s.time.stir(); !s.result.Forgot && s.going() && s.time.idle < inVirtualTime.thorough; s.rest() {
		s.fail(s.time.pause(inVirtualTime.thorough))
	}
	for _, m := range s.those((*member).Timed) {
		m.Expire(s.result.Forgot)
	}
}

// judgeEndings records the worst way in which a subject's work has ended.
func (s *subjects) judgeEndings() model.Ending {
	for _, m := range s.all {
		s.end(m.Ending())
		if m.resident() {
			attempt := &s.Attempts[m.task.number-1]
			attempt.Err = cmp.Or(s.StillFailing(m.task.number), attempt.Err)
		}
	}
	return s.Ending
}

func (s *subjects) stopAll() {
	for _, m := range s.all {
		m.stop(s.Sim, gate.ErrAttemptOver)
	}
}
