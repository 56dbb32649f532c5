package sim

import (
	"cmp"
	"slices"
	"time"

	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim/gate"
	"github.com/racer/racer/internal/terms"
)

// progress tells a subject that works from one that waits or has gone quiet.
type progress struct {
	// repeats counts the calls since the last change, and polls the reads of one thread since its last new call.
	repeats map[model.Gap]int
	polls   map[poll]reads
	// seen is the number of steps that have been looked at for changes.
	seen int
	spin spin
	// idle is how long the subjects have done nothing new, not counting what a process spent computing.
	idle time.Duration
	// news is when they last did, in real time, and wakeUps how often a pause was cut short since.
	news    time.Time
	wakeUps int
	// longest is the longest idle time since the last change.
	longest time.Duration
	// rounds counts the changes that only a long pause brought about, since anyone else last acted.
	rounds int
	// worked is when they last changed something or made a new call, by their clock.
	worked time.Time
}

type poll struct {
	gap    model.Gap
	thread int
}

// reads says how often one was made, and when first.
type reads struct {
	count int
	since time.Time
}

// A read is a poll from its third time on, if nothing else has happened in between. Where the clock tells that there
// was no pause, it is likelier a loop that looks the same thing up for each of many objects, up to busyRepeats.
const pollRepeats, busyRepeats = 3, 100

// stir notes that the subjects have something new to act on.
func (k *progress) stir() {
	k.longest = max(k.longest, k.idle)
	k.idle, k.wakeUps, k.news = 0, 0, time.Now()
}

// forgetPause is for when the subjects have only waited for the user, or to be restarted.
func (k *progress) forgetPause() { k.idle, k.longest = 0, 0 }

func (k *progress) beginTask() {
	clear(k.polls)
	k.stir()
}

// isPoll reports whether the request only asks again for what has not changed. A refused eviction is asked for again too.
func (k *timekeeper) isPoll(q *gate.Request) bool {
	asks := q.Verb == terms.Get || q.Verb == terms.List || q.Subresource == "eviction"
	made := k.polls[poll{q.Alike(), q.Thread}]
	return asks && !q.Informer && made.count >= pollRepeats-1 && (!k.virtual() || made.count >= busyRepeats || k.clock.Now().After(made.since))
}

// noteChanges forgets the repeats if anything has changed.
func (k *timekeeper) noteChanges() {
	if k.ChangedSince(k.seen) {
		clear(k.repeats)
		clear(k.polls)
		k.stir()
		k.worked, k.spin = k.clock.Now(), spin{}
	}
	k.seen = len(k.Steps)
}

func (k *timekeeper) noteCall(caller *member, step *model.Step) {
	alike := step.Alike()
	if k.repeats == nil {
		k.repeats, k.polls = map[model.Gap]int{}, map[poll]reads{}
	}
	if len(step.Changes) > 0 && max(k.longest, k.idle) >= periodicPause {
		k.rounds++
	}
	if len(step.Changes) > 0 || step.Occurrence == 1 {
		k.result.Pause = max(k.result.Pause, k.longest, k.idle)
		k.longest, k.worked = 0, k.clock.Now()
	}
	k.repeats[alike]++
	if k.repeats[alike] == 1 {
		clear(k.polls)
	}
	periodic := caller.resident() && k.idle >= periodicPause && len(step.Changes) == 0 && step.Occurrence > 1
	if k.repeats[alike] < pollRepeats && !periodic || caller.returns() && k.polls[poll{alike, step.Thread}].count < pollRepeats-1 {
		longest := k.longest
		k.stir()
		if len(step.Changes) > 0 {
			k.longest = longest
		}
	}
	made := k.polls[poll{alike, step.Thread}]
	k.polls[poll{alike, step.Thread}] = reads{made.count + 1, cmp.Or(made.since, k.clock.Now())}
	k.noteChanges()
}

// waits reports whether the member polls, or sits on a watch.
func (k *timekeeper) waits(m *member) bool {
	polls := slices.ContainsFunc(k.calls.parked, func(q *gate.Request) bool { return m.made(q) && k.isPoll(q) })
	if m.resident() {
		// A controller always has watches, and another process's polls cannot be told from its timers.
		return polls && !m.external()
	}
	return m.returns() && (polls || m.task.session.Watches())
}

// forgetIdleGaps drops the gaps in periodic work that changes nothing. Only a thorough run waits for that.
func (k *timekeeper) forgetIdleGaps() {
	if k.virtual() && k.subjects.some((*member).resident) {
		k.result.Openings = slices.DeleteFunc(k.result.Openings, func(o model.Opening) bool {
			return o.Gap != (model.Gap{}) && o.At.Sub(k.worked) >= inVirtualTime.quiet
		})
	}
}
