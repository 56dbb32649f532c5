package schedule

import (
	"slices"
	"time"

	"github.com/racer/racer/internal/gate"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/reports"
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
	// awaited holds the reconciles that were under way when the managers had gone quiet.
	awaited []*gate.Reconcile
}

type poll struct {
	gap    model.Gap
	thread int
}

// stir notes that the subjects have something new to act on.
func (k *timekeeper) stir() {
	k.longest = max(k.longest, k.idle)
	k.idle, k.wakeUps, k.news, k.awaited = 0, 0, time.Now(), nil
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
	k, alike := &x.time, step.Alike()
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
	return asks && !q.Informer && x.time.polls[poll{q.Alike(), q.Thread}] >= pollRepeats-1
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
