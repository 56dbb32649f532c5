package sim

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim/clock"
	"github.com/racer/racer/internal/sim/gate"
)

// timekeeper is the actor that lets time pass.
type timekeeper struct {
	*Sim
	progress
	// awaited holds the reconciles that were under way when the managers went quiet.
	awaited []*gate.Reconcile
	// awaitsTimers is set while another process gets the time for those.
	awaitsTimers bool
}

func (k *timekeeper) awaitTimers(policy Policy) {
	from := len(k.Steps)
	k.awaitsTimers = true
	k.drive(policy)
	k.awaitsTimers, k.result.ByTimer = false, k.ChangedSince(from)
}

func (k *timekeeper) observe() {
	var underWay []*gate.Reconcile
	for _, m := range k.subjects.running() {
		underWay = append(underWay, m.task.reconciles...)
	}
	if k.quiet() {
		underWay = slices.DeleteFunc(underWay, func(r *gate.Reconcile) bool { return !slices.Contains(k.awaited, r) })
	}
	k.awaited = underWay
}

// quiet reports whether controllers have had all the time that they get.
func (k *timekeeper) quiet() bool {
	return k.wakeUps >= idleWakeUps || k.idle >= k.quietAfter()
}

func (k *timekeeper) offer(enabled []Action) []Action {
	if slices.ContainsFunc(enabled, func(action Action) bool { return action.Kind < ShortWait }) {
		return enabled
	}
	if limit := k.shortLimit(); k.idle < limit {
		enabled = append(enabled, Action{Kind: ShortWait, do: func() { k.shortPause(limit) }})
	}
	wait := func(limit time.Duration, giveUp func()) []Action {
		if k.idle < limit {
			giveUp = func() { k.fail(k.pause(limit)) }
		}
		return append(enabled, Action{Kind: LongWait, do: giveUp})
	}
	switch returning := k.subjects.those((*member).returns); {
	case len(returning) > 0 && (k.virtual() || k.waits(returning[0])):
		return wait(k.hopelessAfter(), func() { k.giveUp(returning[0]) })
	case len(returning) > 0:
		return wait(k.scenario.Timeout, func() { k.giveUp(returning[0]) })
	case !k.subjects.some((*member).resident):
	case !k.quiet():
		return wait(k.quietAfter(), nil)
	case len(k.awaited) > 0 && k.hopeless():
		return wait(0, k.giveUpReconcile)
	case len(k.awaited) > 0:
		return wait(k.hopelessAfter(), k.giveUpReconcile)
	}
	return enabled
}

func (k *timekeeper) shortPause(limit time.Duration) {
	err := k.pause(limit)
	if frozen, ok := errors.AsType[*clock.FrozenError](err); ok && frozen.ByLock && len(k.calls.parked) > 0 {
		// The lock may be that of a call which is deferred or polls, so the moment is not to be had.
		k.idle, err = limit, nil
	}
	k.fail(err)
}

// pause lets time pass until the subjects have been idle for that long, or cut it short.
func (k *timekeeper) pause(limit time.Duration) error {
	// Against the timeout, all time counts.
	probes := k.limits() == inAProcess && limit < k.scenario.Timeout
	for k.idle < limit && k.going() {
		slice := limit - k.idle
		switch {
		case probes:
			slice = probeInterval
		case !k.virtual():
			slice = min(slice, 100*time.Millisecond)
		}
		passed, err := k.clock.Wait(slice)
		if err != nil {
			return err
		}
		if !probes || passed >= slice && k.processesIdle() {
			k.idle += passed
		}
		if passed < slice {
			k.wakeUps++
			break
		}
		k.checkBounds()
	}
	return nil
}

func (k *timekeeper) processesIdle() bool {
	idle := true
	for _, m := range k.subjects.those((*member).external) {
		idle = m.task.traits.Idle() && idle
	}
	return idle
}

// checkBounds stops the wait for subjects that are never idle.
func (k *timekeeper) checkBounds() {
	for _, m := range k.subjects.running() {
		switch {
		case m.resident():
			if m.external() && time.Since(k.news) > max(k.scenario.Timeout, k.quietAfter()) {
				k.idle = time.Hour
			}
		case k.calls.count+m.task.session.Unrecorded() > k.scenario.MaxCalls:
			k.calls.endInLoop()
		case k.overdue(m):
			k.giveUp(m)
		}
	}
}

func (k *timekeeper) giveUp(m *member) {
	if m.task.number > 0 {
		k.Attempts[m.task.number-1].Err = errors.New("it did not return")
	}
	if k.overdue(m) {
		k.end(model.Hung, fmt.Sprintf("the subject did not return within %s; %s", k.scenario.Timeout, k.calls.last()))
		return
	}
	k.result.Impatient = k.result.Impatient || !k.plan.Thorough
	k.end(model.Hung, "the subject waits for something that never comes; "+k.calls.last())
}

func (k *timekeeper) giveUpReconcile() {
	stuck := k.awaited[max(0, slices.IndexFunc(k.awaited, func(r *gate.Reconcile) bool { return !r.Waits() }))]
	place := k.calls.last()
	if source := model.ParseStack(clock.Traceback(stuck.Goroutine)).Source(); source != nil {
		place = "it waits at " + source.String()
	}
	k.end(model.Hung, fmt.Sprintf("the reconcile of %s never returns; %s", stuck.Request, place))
}
