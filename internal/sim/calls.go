package sim

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim/gate"
	"github.com/racer/racer/internal/terms"
)

// calls is the actor that serves the subjects' requests.
type calls struct {
	*Sim
	// parked are the requests of the active members that waited at the last look, oldest first.
	parked []*gate.Request
	// altered holds the requests that a move has met. Nothing more fits into their gap.
	altered map[*gate.Request]*gate.Direction
	// lastThread is the line of work that went last, and count the calls of this turn.
	lastThread, count int
	cycles            cycles
}

func (c *calls) observe() {
	c.parked = slices.DeleteFunc(c.gate.Parked(c.result.Concurrent || c.scenario.VirtualTime), func(q *gate.Request) bool {
		m := c.subjects.of(q.Actor, q.Subject)
		return m == nil || m.task == nil
	})
}

func (c *calls) hasParked(m *member) bool { return slices.ContainsFunc(c.parked, m.made) }

func (c *calls) offer(enabled []Action) []Action {
	ready := 0
	for _, q := range c.parked {
		if c.deferred.requests[q] {
			continue
		}
		m, kind := c.subjects.of(q.Actor, q.Subject), Call
		switch {
		case c.time.isPoll(q):
			enabled = c.offerPoll(m, q, enabled)
			continue
		case q.Informer:
			// What feeds a cache is no part of the subject's work, and never has to wait for it.
			kind = FeedCache
		case q.Thread == c.lastThread:
			kind = NextCall
		}
		ready++
		enabled = append(enabled, c.action(m, q, kind, func() { c.serve(m, q, ready > 1 || c.couldBeOvertaken(m)) }))
	}
	return enabled
}

func (c *calls) action(m *member, q *gate.Request, kind Kind, do func()) Action {
	action := m.action(kind, do)
	action.Gap, action.Footprint, action.request = m.raced(q.Gap), q.Footprint(), q
	action.hold = func() { c.deferred.requests = with(c.deferred.requests, q) }
	return action
}

// couldBeOvertaken reports whether work that has no request ready could go ahead of the member's, as a reconcile that sleeps can.
func (c *calls) couldBeOvertaken(m *member) bool {
	return len(c.deferred.requests) > 0 || len(m.task.reconciles) > 1 ||
		slices.ContainsFunc(c.subjects.all, func(other *member) bool {
			return other.Name != m.Name && (other.woken || slices.Contains(c.subjects.waiting, other))
		})
}

// offerPoll answers a poll, although nothing has changed: the subject may give up by itself.
func (c *calls) offerPoll(m *member, q *gate.Request, enabled []Action) []Action {
	switch lags := len(m.cache.held) > 0; {
	case m.resident() && m.external():
		// Its polls cannot be told from its timers, so they end when it is quiet.
		if c.time.waited() > max(c.time.quietAfter(), inAProcess.thorough) {
			return enabled
		}
	case c.time.overdue(m), !lags && c.time.hopeless():
		return append(enabled, m.action(Poll, func() { c.time.giveUp(m) }))
	}
	return append(enabled, c.action(m, q, Poll, func() {
		if m.cache.catchUp() {
			c.time.stir()
		}
		c.serve(m, q, false)
	}))
}

// keepTurn has the request's thread stay first in the default order, whatever a move before it sets off.
func (c *calls) keepTurn(q *gate.Request) {
	if q != nil && !q.Informer {
		c.lastThread = q.Thread
	}
}

// alter returns how a request that a move has met is to be served.
func (c *calls) alter(q *gate.Request) *gate.Direction {
	c.keepTurn(q)
	if c.altered == nil {
		c.altered = map[*gate.Request]*gate.Direction{}
	}
	c.altered[q] = cmp.Or(c.altered[q], &gate.Direction{})
	return c.altered[q]
}

func (c *calls) serve(m *member, q *gate.Request, contested bool) {
	c.keepTurn(q)
	if c.count++; c.count > c.scenario.MaxCalls {
		c.endInLoop()
		return
	}
	direction := cmp.Or(c.altered[q], &gate.Direction{})
	if n, ok := m.shuffled[q.Alike()]; ok {
		direction.Reversed = n%2 == 0
		m.shuffled[q.Alike()]++
	}
	raced := q.Actor == terms.Subject && !q.Webhook
	opening := model.Opening{Gap: q.Gap, Footprint: q.Footprint(), Contested: contested && !q.Informer, Fresh: q.Fresh}
	if q.Cached && c.scenario.StaleReads && !q.OwnCache() && !m.resident() && raced {
		direction.View, opening.Lags, opening.Midway = m.cache.serve(c.History, &q.Call)
	}
	if q.Cached && !q.Local && q.Verb == terms.List && m.resident() {
		direction.View = c.deferred.kinds[kube.KindOf(q.Object)]
	}
	opening.Collectable = c.scenario.CollectorInGaps && len(c.cluster.garbage()) > 0
	if c.plan.Guard != nil && raced {
		c.result.Guarded = c.plan.Guard.apply(c.History, q) || c.result.Guarded
	}
	opens := raced && c.altered[q] == nil && !c.time.isPoll(q)
	step := c.gate.Release(q, *direction)
	if step == nil {
		return
	}
	c.time.noteCall(m, step)
	if opens {
		opening.Step, opening.Index = step, step.Index
		c.open(opening)
	}
	m.Note(step)
	if m.woken && len(step.Changes) > 0 {
		c.noteWrite(step)
	}
	if m.resident() {
		if c.cluster.noteCall(step); c.time.spins(step) {
			c.end(model.Looped, "the subject does the same again and again with no pause, and changes nothing; "+c.last())
		}
		if len(step.Changes) > 0 {
			if ending, detail := m.Ending(); ending > model.Failed {
				c.end(ending, detail)
			}
		}
	}
	c.network.noteCall(m, q, step)
	if step.Fault == terms.MoveCrash {
		m.stop(c.Sim, errCrashed)
	}
}

func (c *calls) endInLoop() {
	c.end(model.Looped, fmt.Sprintf("the subject made more than %d calls and seems to loop; %s", c.scenario.MaxCalls, c.last()))
}

func (c *calls) last() string {
	step := c.Last(func(s *model.Step) bool { return s.Thread > 0 && !s.Informer })
	if step == nil {
		return "it made no call"
	}
	text := fmt.Sprintf("its last call was %s %s", step.Verb, step.Object)
	if source := step.Stack.Source(); source != nil {
		text += " at " + source.String()
	}
	return text
}
