package schedule

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/racer/racer/internal/gate"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/stage"
)

// patience says how long subjects may do nothing new before the scheduler draws a conclusion.
type patience struct {
	// short is before something else goes ahead of them.
	short time.Duration
	// quiet is before a controller counts as done, and hopeless before a wait counts as endless.
	// Both grow by twice the longest pause of the undisturbed run. thorough replaces them in a thorough run.
	quiet, hopeless, thorough time.Duration
}

var (
	// The longest back-off that a reconciler meets in practice, and the usual RequeueAfter, are below 11 minutes.
	inVirtualTime = patience{short: 250 * time.Millisecond, quiet: 2 * time.Second, hopeless: time.Hour, thorough: 11 * time.Minute}
	inRealTime    = patience{short: 50 * time.Millisecond, hopeless: 500 * time.Millisecond}
	inAProcess    = patience{short: 150 * time.Millisecond, quiet: 300 * time.Millisecond, hopeless: 2 * time.Second, thorough: 3 * time.Second}
)

const (
	// A read is a poll from its third time on, if nothing else has happened in between.
	pollRepeats = 3
	// In virtual time, a controller that timers wake this often for nothing is quiet, and a wait of ten times as many polls is endless.
	idleWakeUps = 100
	// A controller that has changed the cluster this often, each time after a long pause, works by the clock and will not stop.
	periodicRounds = 3
	periodicPause  = 10 * time.Second
	// probeInterval is how often a process is asked whether it is idle.
	probeInterval = 30 * time.Millisecond
)

func (x *execution) running() []*lane {
	return slices.DeleteFunc(slices.Clone(x.active), func(l *lane) bool { return l.task == nil })
}

func (x *execution) patience() patience {
	if _, virtual := x.stage.(*stage.Bubble); virtual {
		return inVirtualTime
	}
	if slices.ContainsFunc(x.running(), func(l *lane) bool { return l.task.presence.Idle != nil }) {
		return inAProcess
	}
	return inRealTime
}

// shortPause gives the subjects a moment, if something else would otherwise go ahead of them.
func (x *execution) shortPause() bool {
	running, p := x.running(), x.patience()
	moving := slices.ContainsFunc(running, func(l *lane) bool {
		return x.result.concurrent || l.task.presence.Resident || !x.hasParked(l)
	})
	held := len(x.waiting)+len(x.deferredRequests)+len(x.deferredEvents) > 0
	// A watch is a wait only once nothing else comes. A poll is one anyway.
	watching := p != inRealTime && len(x.parked()) == 0 && slices.ContainsFunc(running, func(l *lane) bool { return l.task.session.Watches() })
	if slices.ContainsFunc(running, func(l *lane) bool { return l.task.presence.Resident }) && p == inAProcess {
		p.short = x.quietAfter()
	}
	if len(x.deferredRequests) > 0 && slices.ContainsFunc(running, x.isBusy) {
		p.short = max(p.short, x.blockedAfter())
	}
	return moving && (held || watching) && x.pause(p.short)
}

// blockedAfter is how long a subject that is to overtake a call may do nothing, before it is taken to be waiting for
// that call, as on a lock. A process gets longer, since it also looks idle while a busy machine keeps its answer back.
func (x *execution) blockedAfter() time.Duration {
	p, usual := x.patience(), 2*x.world.Traits.pause
	switch p {
	case inVirtualTime:
		return p.short + usual
	case inAProcess:
		p.short = p.hopeless
	}
	// The timeout of the subject that is held up keeps running.
	return min(p.short+usual, x.scenario.Timeout/3)
}

func (x *execution) quietAfter() time.Duration {
	p := x.patience()
	if x.plan.Thorough {
		return p.thorough
	}
	for _, l := range x.running() {
		p.quiet = max(p.quiet, l.task.presence.Window)
	}
	return min(p.quiet+2*x.world.Traits.pause, p.thorough)
}

// hopelessAfter is how long a subject may wait for what the cluster will not do.
func (x *execution) hopelessAfter() time.Duration {
	if p := x.patience(); !x.plan.Thorough || p == inVirtualTime {
		return p.hopeless + 2*x.world.Traits.pause
	}
	return x.scenario.Timeout
}

// longPause waits for the subjects' next move, until they are quiet or hang.
func (x *execution) longPause() bool {
	running := x.running()
	i := slices.IndexFunc(running, func(l *lane) bool { return !l.task.presence.Resident })
	switch {
	case len(running) == 0:
		return false
	case i < 0:
		x.result.Impatient = x.result.Impatient || !x.plan.Thorough
		return x.time.wakeUps < idleWakeUps && x.time.rounds < periodicRounds && x.pause(x.quietAfter()) || x.awaitReconciles()
	}
	limit := x.scenario.Timeout
	if x.patience() == inVirtualTime || x.waits(running[i]) {
		limit = x.hopelessAfter()
	}
	if !x.pause(limit) {
		x.giveUp(running[i])
	}
	return true
}

// awaitReconciles waits for those that quiet managers have under way. One that never returns is a hang.
func (x *execution) awaitReconciles() bool {
	k := &x.time
	var underWay []*gate.Reconcile
	for _, l := range x.running() {
		underWay = append(underWay, l.task.reconciles...)
	}
	if k.awaited == nil {
		k.awaited = underWay
	}
	i := slices.IndexFunc(underWay, func(r *gate.Reconcile) bool { return slices.Contains(k.awaited, r) })
	if i < 0 {
		return false
	}
	if k.wakeUps > 10*idleWakeUps || !x.pause(x.hopelessAfter()) {
		place := x.lastCall()
		if source := model.ParseStack(stage.Traceback(underWay[i].Goroutine)).Source(); source != nil {
			place = "it waits at " + source.String()
		}
		x.end(model.Hung, fmt.Sprintf("the reconcile of %s never returns; %s", underWay[i].Request, place))
	}
	return true
}

// releasePoll answers a poll, although nothing has changed: the subject may give up by itself.
func (x *execution) releasePoll() bool {
	for _, q := range x.parked() {
		if !x.isPoll(q) {
			continue
		}
		l := x.laneOf(q.Actor, q.Lane)
		if l.cache.catchUp() {
			x.time.stir()
		}
		waited := time.Since(x.time.news)
		if x.patience() == inVirtualTime {
			waited = x.time.idle
		}
		switch {
		case l.task.presence.Resident && l.task.presence.Idle != nil:
			if waited > max(x.quietAfter(), inAProcess.thorough) {
				continue
			}
		case x.overdue(l), waited > x.hopelessAfter(), x.patience() == inVirtualTime && x.time.wakeUps > 10*idleWakeUps:
			x.giveUp(l)
			return true
		}
		x.release(q, false)
		return true
	}
	return false
}

func (x *execution) overdue(l *lane) bool {
	return !l.task.presence.Resident && time.Since(l.task.began) > x.scenario.Timeout
}

func (x *execution) giveUp(l *lane) {
	if l.task.number > 0 {
		x.Attempts[l.task.number-1].Err = errors.New("it did not return")
	}
	if x.overdue(l) {
		x.end(model.Hung, fmt.Sprintf("the subject did not return within %s; %s", x.scenario.Timeout, x.lastCall()))
		return
	}
	x.result.Impatient = x.result.Impatient || !x.plan.Thorough
	x.end(model.Hung, "the subject waits for something that never comes; "+x.lastCall())
}

// pause lets time pass until the subjects have been idle for that long. It reports whether they cut it short.
func (x *execution) pause(limit time.Duration) bool {
	k, p := &x.time, x.patience()
	for k.idle < limit && x.going() {
		slice := limit - k.idle
		// Against the timeout, all time counts.
		probes := p == inAProcess && limit < x.scenario.Timeout
		switch {
		case probes:
			slice = probeInterval
		case p != inVirtualTime:
			slice = min(slice, 100*time.Millisecond)
		}
		passed, err := x.stage.Wait(slice)
		if err != nil {
			x.fail(err)
			return true
		}
		if !probes || passed >= slice && x.processesIdle() {
			k.idle += passed
		}
		if passed < slice {
			k.wakeUps++
			return true
		}
		if x.outOfBounds() {
			return !x.going()
		}
		if p == inVirtualTime && k.idle >= limit {
			// A timer may have fired in the same instant.
			return true
		}
	}
	return !x.going()
}

func (x *execution) processesIdle() bool {
	idle := true
	for _, l := range x.running() {
		if probe := l.task.presence.Idle; probe != nil {
			idle = probe() && idle
		}
	}
	return idle
}

// outOfBounds reports whether to stop waiting for subjects that are never idle.
func (x *execution) outOfBounds() bool {
	for _, l := range x.running() {
		switch {
		case l.task.presence.Resident:
			if x.patience() == inAProcess && time.Since(x.time.news) > x.scenario.Timeout {
				x.time.idle = time.Hour
			}
		case x.calls+l.task.session.Unrecorded() > x.scenario.MaxCalls:
			x.endInLoop()
		case x.overdue(l):
			x.giveUp(l)
		}
	}
	return !x.going()
}

// expireTimers is for a reconciler that may be waiting for its own clock, as for an expectation to run out.
// A thorough run lets that time pass, once. Real time cannot be skipped, so there a restart stands in for it.
func (x *execution) expireTimers() bool {
	timed := slices.DeleteFunc(slices.Clone(x.active), func(l *lane) bool { return !l.Timed() })
	if len(timed) == 0 || !x.cluster.final || x.time.expired || len(x.Schedule) == 0 && x.plan.Serial == nil {
		return false
	}
	if !x.plan.Thorough {
		x.result.Impatient = true
		return false
	}
	x.time.expired, x.result.Forgot = true, x.patience() != inVirtualTime
	for x.time.stir(); !x.result.Forgot && x.going() && x.pause(inVirtualTime.thorough); {
		x.rest()
	}
	for _, l := range timed {
		l.Expire(x.result.Forgot)
	}
	return true
}
