package schedule

import (
	"fmt"
	"slices"
	"time"

	"github.com/racer/racer/internal/gate"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/stage"
	"github.com/racer/racer/reports"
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

// timekeeper tells a subject that works from one that waits or has gone quiet.
type timekeeper struct {
	// repeats counts the calls since the last change, and polls the reads of one thread since its last new call.
	repeats map[model.Gap]int
	polls   map[poll]int
	// seen is the number of steps that have been looked at for changes.
	seen int
	// idle is how long the subjects have done nothing new, not counting what a process spent computing.
	idle time.Duration
	// news is when they last did, in real time, and wakeUps how often a pause was cut short since.
	news    time.Time
	wakeUps int
	// longest is the longest idle time since the last change.
	longest time.Duration
	// rounds counts the changes that only a long pause brought about, since anyone else last acted.
	rounds int
	// expired is set once the timers of reconcilers have been let run out.
	expired bool
}

type poll struct {
	gap    model.Gap
	thread int
}

// stir notes that the subjects have something new to act on.
func (k *timekeeper) stir() {
	k.longest = max(k.longest, k.idle)
	k.idle, k.wakeUps, k.news = 0, 0, time.Now()
}

func (k *timekeeper) beginTask() {
	clear(k.polls)
	k.stir()
}

// noteChanges forgets the repeats if anything has changed.
func (x *execution) noteChanges() {
	k := &x.time
	if x.ChangedSince(k.seen) {
		clear(k.repeats)
		clear(k.polls)
		k.stir()
	}
	k.seen = len(x.Steps)
}

func (x *execution) noteCall(l *lane, step *model.Step) {
	k, alike := &x.time, step.Gap.Alike()
	if k.repeats == nil {
		k.repeats, k.polls = map[model.Gap]int{}, map[poll]int{}
	}
	if len(step.Changes) > 0 && max(k.longest, k.idle) >= periodicPause {
		k.rounds++
	}
	if len(step.Changes) > 0 || step.Occurrence == 1 {
		x.result.pause = max(x.result.pause, k.longest, k.idle)
		k.longest = 0
	}
	if _, known := l.task.keys[step.Thread]; !known && !step.Informer {
		l.task.keys[step.Thread] = step.Object
		delete(l.task.failing, step.Object)
	}
	k.repeats[alike]++
	if k.repeats[alike] == 1 {
		clear(k.polls)
	}
	if k.repeats[alike] < pollRepeats || !l.task.presence.Resident && k.polls[poll{alike, step.Thread}] < pollRepeats-1 {
		longest := k.longest
		k.stir()
		if len(step.Changes) > 0 {
			k.longest = longest
		}
	}
	k.polls[poll{alike, step.Thread}]++
	x.noteChanges()
}

// isPoll reports whether the request only asks again for what has not changed. A refused eviction is asked for again too.
func (x *execution) isPoll(q *gate.Request) bool {
	asks := q.Verb == reports.Get || q.Verb == reports.List || q.Subresource == "eviction"
	return asks && !q.Informer && x.time.polls[poll{q.Gap.Alike(), q.Thread}] >= pollRepeats-1
}

// waits reports whether the lane polls, or sits on a watch.
func (x *execution) waits(l *lane) bool {
	if l.task == nil {
		return false
	}
	polls := slices.ContainsFunc(x.parked(), func(q *gate.Request) bool { return q.Actor == l.Actor && q.Lane == l.Name && x.isPoll(q) })
	if l.task.presence.Resident {
		// A controller always has watches, and another process's polls cannot be told from its timers.
		return polls && l.task.presence.Idle == nil
	}
	return polls || l.task.session.Watches()
}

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

// rest waits until what the subjects do next no longer depends on how fast they are.
func (x *execution) rest() {
	x.noteChanges()
	_, needed := x.stage.(*stage.Bubble)
	for _, l := range x.active {
		// One goroutine that has no watch and no rival lane can only go on to its next call.
		needed = needed || l.task != nil && l.task.presence.Idle == nil &&
			(x.result.concurrent || !x.hasStopped(l) && (len(x.active) > 1 || l.task.session.Watches()))
	}
	if needed {
		if err := x.stage.Rest(); err != nil {
			x.fail(err)
		}
	}
	for _, l := range x.active {
		if l.task != nil {
			l.task.presence = l.task.session.Presence()
			l.controller = l.controller || l.task.presence.Resident
			x.noteFailure(l.task)
		}
	}
}

// hasStopped reports whether a lane of one goroutine has returned or has a request parked.
func (x *execution) hasStopped(l *lane) bool {
	return l.task.ended.Load() != nil || l.task.session.HasParked()
}

// noticeGoroutines reports whether the subject has just been found to have several. It is then waited for at each step.
func (x *execution) noticeGoroutines() bool {
	if x.result.concurrent || !x.gate.HasSpawned() {
		return false
	}
	x.result.concurrent = true
	return true
}

// shortPause gives the subjects a moment, if something else would otherwise go ahead of them.
func (x *execution) shortPause() bool {
	running, p := x.running(), x.patience()
	moving := slices.ContainsFunc(running, func(l *lane) bool {
		return x.result.concurrent || l.task.presence.Resident || !l.task.session.HasParked()
	})
	held := len(x.waiting)+len(x.deferredRequests)+len(x.deferredEvents) > 0
	// A watch is a wait only once nothing else comes. A poll is one anyway.
	watching := p != inRealTime && len(x.parked()) == 0 && slices.ContainsFunc(running, func(l *lane) bool { return l.task.session.Watches() })
	if slices.ContainsFunc(running, func(l *lane) bool { return l.task.presence.Resident }) && p == inAProcess {
		p.short = x.quietAfter()
	}
	return moving && (held || watching) && x.pause(p.short)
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
		return x.time.wakeUps < idleWakeUps && x.time.rounds < periodicRounds && x.pause(x.quietAfter())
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

// noteFailure puts an error that a manager has just logged down to the reconcile that went last.
func (x *execution) noteFailure(t *task) {
	if t.presence.Failure == nil {
		return
	}
	if err := t.presence.Failure(); err != nil {
		t.failing[t.keys[x.lastThread]] = err
		x.FailedThreads = append(x.FailedThreads, x.lastThread)
	}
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

// linger gives goroutines that have outlived the subject a moment to make the calls that nobody waited for.
func (x *execution) linger(real *stage.Real) {
	const moment = 250 * time.Millisecond
	for began := time.Now(); len(x.running()) == 0 && x.gate.Late() == nil && time.Since(began) < moment && real.Remaining() > 0; {
		_, _ = real.Wait(5 * time.Millisecond) // Real time always passes.
	}
}
