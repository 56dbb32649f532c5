package sim

import (
	"cmp"
	"slices"
	"sync/atomic"

	toolscache "k8s.io/client-go/tools/cache"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim/gate"
	"github.com/racer/racer/internal/terms"
)

// informers is the actor that hands events to watches, and notifications to a manager's event handlers.
type informers struct{ *Sim }

func (s informers) offer(enabled []Action) []Action {
	for _, m := range s.subjects.active {
		if t := m.task; t != nil {
			// A handler takes one at a time.
			if i := slices.IndexFunc(t.notices, func(n gate.Notice) bool { return t.handling[n.Handler] == nil || t.handling[n.Handler].Load() }); i >= 0 {
				enabled = append(enabled, m.action(Notify, func() { s.notify(t, i) }))
			}
		}
	}
	for _, event := range s.gate.Events() {
		m := s.subjects.of(event.Actor(), event.Gap.Subject)
		if m == nil || s.deferred.holds(event) {
			continue
		}
		footprint := model.Footprint{Reads: []kube.Ref{event.Gap.Object}}
		action := m.action(Deliver, func() { s.deliver(m, event, footprint) })
		action.Gap, action.Footprint, action.event = m.raced(event.Gap), footprint, event
		action.hold = func() { s.deferred.events, event.Deferred = with(s.deferred.events, event), true }
		enabled = append(enabled, action)
	}
	return enabled
}

func (s informers) deliver(m *member, event *gate.Event, footprint model.Footprint) {
	skippable := event.Skippable()
	step := s.gate.Deliver(event)
	s.time.stir()
	if m.Actor == terms.Subject && !event.Deferred {
		s.open(model.Opening{Gap: step.Gap, Footprint: footprint, Step: step, Index: step.Index, Skippable: skippable, Contested: s.scenario.StaleReads || m.woken && m.external()})
	}
}

func (s informers) notify(t *task, i int) {
	notice, returned := t.notices[i], new(atomic.Bool)
	t.notices = slices.Delete(t.notices, i, i+1)
	if t.handling == nil {
		t.handling = map[toolscache.ResourceEventHandler]*atomic.Bool{}
	}
	t.handling[notice.Handler] = returned
	s.clock.Go(func() {
		defer returned.Store(true)
		notice.Call()
	})
}

// takeNotices queues those that have come, in an order that is the same in every run.
func (t *task) takeNotices(reversed bool) {
	arrived := t.session.TakeNotices()
	slices.SortStableFunc(arrived, func(a, b gate.Notice) int {
		if reversed && a.Initial && b.Initial {
			a, b = b, a
		}
		return cmp.Compare(a.Order, b.Order)
	})
	t.notices = append(t.notices, arrived...)
}
