package sim

import (
	"time"

	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim/clock"
)

// limits say how long subjects may do nothing new before the scheduler draws a conclusion.
type limits struct {
	// short is before something else goes ahead of them, and blocked before one that is to overtake a call counts as waiting for it.
	short, blocked time.Duration
	// quiet is before a controller counts as done, and hopeless before a wait counts as endless.
	// Both grow by twice the longest pause of the undisturbed run. thorough replaces them in a thorough run.
	quiet, hopeless, thorough time.Duration
}

var (
	// The longest back-off that a reconciler meets in practice, and the usual RequeueAfter, are below 11 minutes.
	inVirtualTime = limits{short: 250 * time.Millisecond, blocked: 250 * time.Millisecond, quiet: 2 * time.Second, hopeless: time.Hour, thorough: 11 * time.Minute}
	inRealTime    = limits{short: 50 * time.Millisecond, blocked: 50 * time.Millisecond, hopeless: 500 * time.Millisecond}
	// A process also looks idle while a busy machine keeps its answer back.
	inAProcess = limits{short: 150 * time.Millisecond, blocked: 2 * time.Second, quiet: 300 * time.Millisecond, hopeless: 2 * time.Second, thorough: 4 * time.Second}
)

const (
	// In virtual time, a controller that timers wake this often for nothing is quiet, and a wait of ten times as many polls is endless.
	idleWakeUps = 100
	// A controller that has changed the cluster this often, each time after a long pause, works by the clock and will not stop.
	periodicRounds = 3
	periodicPause  = 10 * time.Second
	// longestBackOff is that of controller-runtime's queues.
	longestBackOff = 1000 * time.Second
	// processTimers covers a RequeueAfter of a minute. Each second of it is real.
	processTimers = 65 * time.Second
	// probeInterval is how often a process is asked whether it is idle.
	probeInterval = 30 * time.Millisecond
)

func (k *timekeeper) virtual() bool {
	_, virtual := k.clock.(*clock.Bubble)
	return virtual
}

func (k *timekeeper) limits() limits {
	switch {
	case k.virtual():
		return inVirtualTime
	case k.subjects.some((*member).external):
		return inAProcess
	}
	return inRealTime
}

// shortLimit is the moment that the subjects get before something else goes ahead of them, or 0 if nothing would.
func (k *timekeeper) shortLimit() time.Duration {
	l, subjects := k.limits(), k.subjects
	moving := subjects.some(func(m *member) bool {
		return m.task != nil && (k.result.Concurrent || m.resident() || !k.calls.hasParked(m))
	})
	held := len(subjects.waiting)+len(k.deferred.requests)+len(k.deferred.events) > 0 || k.gate.HoldsHandlers()
	// A watch is a wait only once nothing else comes. A poll is one anyway.
	watching := l != inRealTime && len(k.calls.parked) == 0 && subjects.some(func(m *member) bool { return m.task != nil && m.task.session.Watches() })
	if !moving || !held && !watching {
		return 0
	}
	short := l.short
	if l == inAProcess && subjects.some((*member).resident) {
		short = k.quietAfter()
	}
	if len(k.deferred.requests) > 0 && subjects.some(subjects.isBusy) {
		blocked := l.blocked + 2*k.world.Habits.Pause
		if !k.virtual() {
			// The timeout of the subject that is held up keeps running.
			blocked = min(blocked, k.scenario.Timeout/3)
		}
		short = max(short, blocked)
	}
	return short
}

func (k *timekeeper) quietAfter() time.Duration {
	l := k.limits()
	if l == inAProcess {
		l.thorough = max(l.thorough, k.scenario.Operator.Pause+time.Second)
	}
	if k.awaitsTimers {
		l.thorough = processTimers
	}
	// On the way to the step that is raced, one round shows what periodic work leaves.
	if k.rounds >= periodicRounds || k.rounds > 0 && !k.racing {
		return l.quiet
	}
	if k.plan.Thorough || k.awaitsTimers || k.plan.patient && !k.racing {
		return max(l.thorough, k.timers())
	}
	for _, m := range k.subjects.running() {
		l.quiet = max(l.quiet, m.task.traits.Window)
	}
	if k.virtual() && k.racing {
		l.thorough = model.LongestTimer + time.Minute
	}
	return min(l.quiet+2*k.world.Habits.Pause, l.thorough)
}

// timers is how long it takes until those of the subjects have run out. Virtual time is nearly free while nothing wakes.
func (k *timekeeper) timers() (longest time.Duration) {
	switch {
	case !k.virtual() || !k.racing:
		return 0
	case k.wakeUps == 0:
		return model.LongestTimer + time.Minute
	}
	for _, m := range k.subjects.running() {
		longest = max(longest, k.Requeues(m.task.number))
		if k.StillFailing(m.task.number) != nil && len(k.Moves) > 0 {
			longest = max(longest, longestBackOff)
		}
	}
	return max(longest+time.Second, 2*k.world.Habits.Pause)
}

// hopelessAfter is how long a subject may wait for what the cluster will not do.
func (k *timekeeper) hopelessAfter() time.Duration {
	if !k.plan.Thorough || k.virtual() {
		return k.limits().hopeless + 2*k.world.Habits.Pause
	}
	return k.scenario.Timeout
}

// waited is how long the subjects have done nothing new.
func (k *timekeeper) waited() time.Duration {
	if k.virtual() {
		return k.idle
	}
	return time.Since(k.news)
}

func (k *timekeeper) hopeless() bool {
	return k.waited() > k.hopelessAfter() || k.virtual() && k.wakeUps > 10*idleWakeUps
}

func (k *timekeeper) overdue(m *member) bool {
	return m.returns() && time.Since(m.task.began) > k.scenario.Timeout
}
