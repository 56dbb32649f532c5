package schedule

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/racer/racer/internal/gate"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/reports"
)

// drive takes actions until there is none. This list is the default order:
// the first entry that has something to do does it, and the list begins again.
func (x *execution) drive() {
	order := []func() bool{
		x.reapTask,
		x.beFair,
		x.callHandler,
		x.deliverEvent,
		x.releaseRequest,
		x.turnBetweenTasks,
		x.beginTask,
		x.takeUpDeferredWork,
		x.shortPause,
		x.admitLane,
		x.takeUpDeferredRequest,
		x.turnForWaiters,
		x.releasePoll,
		x.longPause,
		// From here on, all subjects are quiet.
		x.takeUpDeferredTurn,
		x.fireTimers,
		x.landLateWrite,
		x.turnAtEnd,
		x.passSettledGap,
		x.expireTimers,
	}
	for x.going() {
		x.rest()
		x.survey()
		if !x.going() || !slices.ContainsFunc(order, func(act func() bool) bool { return act() || !x.going() }) {
			return
		}
	}
}

func (x *execution) laneOf(actor reports.Actor, name string) *lane {
	if i := slices.IndexFunc(x.active, func(l *lane) bool { return l.Actor == actor && l.Name == name }); i >= 0 {
		return x.active[i]
	}
	return nil
}

// survey notes the requests of the active lanes that wait. A choice rests on
// that alone, so that one which arrives meanwhile cannot make it depend on timing.
func (x *execution) survey() {
	x.requests = slices.DeleteFunc(x.gate.Parked(x.result.concurrent || x.scenario.VirtualTime), func(q *gate.Request) bool {
		l := x.laneOf(q.Actor, q.Lane)
		return l == nil || l.task == nil
	})
}

func (x *execution) parked() []*gate.Request { return slices.Clone(x.requests) }

func (x *execution) hasParked(l *lane) bool {
	return slices.ContainsFunc(x.requests, func(q *gate.Request) bool { return q.Actor == l.Actor && q.Lane == l.Name })
}

// releaseRequest serves the next call of the line of work that went last, or else the oldest.
func (x *execution) releaseRequest() bool {
	if x.noticeGoroutines() {
		return true
	}
	ready := slices.DeleteFunc(x.parked(), func(q *gate.Request) bool { return x.deferredRequests[q] || x.isPoll(q) })
	if len(ready) == 0 {
		return false
	}
	// What feeds a cache is no part of the subject's work, and never has to wait for it.
	i := slices.IndexFunc(ready, func(q *gate.Request) bool { return q.Informer })
	if i < 0 {
		i = max(0, slices.IndexFunc(ready, func(q *gate.Request) bool { return q.Thread == x.lastThread }))
	}
	others := slices.ContainsFunc(x.subjects, func(l *lane) bool { return l.Name != ready[i].Lane && (l.controller || slices.Contains(x.waiting, l)) })
	x.release(ready[i], len(ready) > 1 || others || len(x.deferredRequests) > 0)
	return true
}

// release passes through the gap before a request.
func (x *execution) release(q *gate.Request, contested bool) {
	l := x.laneOf(q.Actor, q.Lane)
	if !q.Informer {
		x.lastThread = q.Thread
	}
	if q.Actor == reports.Subject && x.departBefore(q.Gap) {
		return
	}
	x.calls++
	if x.calls > x.scenario.MaxCalls {
		x.endInLoop()
		return
	}
	opening := model.Opening{Gap: q.Gap, Contested: contested && !q.Informer, Fresh: q.Fresh}
	direction, ridden := x.ride(l, q)
	if x.deferredRequests[q] {
		return
	}
	if q.Cached && x.scenario.StaleReads && !q.OwnCache() && !l.task.presence.Resident && q.Actor == reports.Subject {
		direction.View, opening.Lags, opening.Midway = l.cache.serve(x.History, &q.Call)
	}
	opening.Collectable = x.scenario.CollectorInGaps && len(x.garbage()) > 0
	if x.plan.Guard != nil && q.Actor == reports.Subject {
		x.plan.Guard.apply(x.History, q)
	}
	waiting := x.isPoll(q)
	step := x.gate.Release(q, direction)
	if step == nil {
		return
	}
	x.noteCall(l, step)
	if !ridden && !waiting && q.Actor == reports.Subject {
		opening.Step, opening.Index = step, step.Index
		x.open(opening)
	}
	x.afterCall(l, q, step)
}

func (x *execution) afterCall(l *lane, q *gate.Request, step *model.Step) {
	x.cluster.hookDue = x.cluster.hookDue || l.task.presence.Resident && step.BySubject()
	if l.task.presence.Resident && len(step.Changes) > 0 {
		x.cluster.due = true
		l.budget.Note(step)
		if l.budget.Spent() {
			x.end(model.Unsettled, fmt.Sprintf("it was still writing after %d rounds", l.budget.Passes()))
		}
	}
	x.holdOrLand(l, q, step)
	if step.Fault == reports.MoveCrash {
		x.stop(l, errCrashed)
	}
}

func (x *execution) endInLoop() {
	x.end(model.Looped, fmt.Sprintf("the subject made more than %d calls and seems to loop; %s", x.scenario.MaxCalls, x.lastCall()))
}

func (x *execution) lastCall() string {
	step := x.Last(func(s *model.Step) bool { return s.Thread > 0 && !s.Informer })
	if step == nil {
		return "it made no call"
	}
	text := fmt.Sprintf("its last call was %s %s", step.Verb, step.Object)
	if source := step.Stack.Source(); source != nil {
		text += " at " + source.String()
	}
	return text
}

// deliverEvent hands the oldest change to a watch that has not had it.
func (x *execution) deliverEvent() bool {
	for _, event := range x.gate.Events() {
		l := x.laneOf(event.Actor(), event.Gap.Lane)
		if l == nil || x.deferredEvents[event] {
			continue
		}
		if l.Actor == reports.Subject && x.takes(event.Gap, reports.MoveDefer) != nil {
			x.deferEvent(event)
			return true
		}
		step := x.gate.Deliver(event, x.wasDeferred[event])
		x.time.stir()
		if l.Actor == reports.Subject && !x.wasDeferred[event] {
			x.open(model.Opening{Gap: step.Gap, Step: step, Index: step.Index, Contested: x.scenario.StaleReads || l.controller && step.External})
		}
		return true
	}
	return false
}

// callHandler gives one of a manager's event handlers its next notification.
func (x *execution) callHandler() bool {
	for _, l := range x.active {
		if t := l.task; t != nil && t.presence.Resident {
			arrived := t.session.TakeNotices()
			slices.SortStableFunc(arrived, func(a, b gate.Notice) int { return cmp.Compare(a.Order, b.Order) })
			if l.shuffledStart {
				reverseInitial(arrived)
			}
			t.notices = append(t.notices, arrived...)
			if call := t.nextNotice(); call != nil {
				x.stage.Go(call)
				return true
			}
		}
	}
	return false
}

func reverseInitial(notices []gate.Notice) {
	slices.SortStableFunc(notices, func(a, b gate.Notice) int {
		if a.Initial && b.Initial {
			return cmp.Compare(b.Order, a.Order)
		}
		return cmp.Compare(a.Order, b.Order)
	})
}

// admitLane lets the next subject in, once those before it have done what they can.
func (x *execution) admitLane() bool {
	if len(x.waiting) == 0 || slices.ContainsFunc(x.active, x.isBusy) {
		return false
	}
	l := x.waiting[0]
	x.waiting = x.waiting[1:]
	if l.admitted && l.task == nil {
		l.Again()
	}
	if !l.controller {
		l.cache.restart()
	}
	l.admitted = true
	if !slices.Contains(x.active, l) {
		x.active = append(x.active, l)
	}
	return true
}

// isBusy reports whether the lane will go on by itself.
func (x *execution) isBusy(l *lane) bool {
	return l.task != nil && !l.task.presence.Resident && !x.hasParked(l) && !l.task.session.Watches()
}

// fireTimers runs again the reconciles that asked for it.
func (x *execution) fireTimers() bool {
	return slices.ContainsFunc(x.active, func(l *lane) bool { return l.Later() })
}
