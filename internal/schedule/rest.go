package schedule

import (
	"time"

	"github.com/racer/racer/internal/stage"
)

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
			l.task.reconciles = l.task.session.Reconciles()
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

// linger gives goroutines that have outlived the subject a moment to make the calls that nobody waited for.
func (x *execution) linger(real *stage.Real) {
	const moment = 250 * time.Millisecond
	for began := time.Now(); len(x.running()) == 0 && x.gate.Late() == nil && time.Since(began) < moment && real.Remaining() > 0; {
		_, _ = real.Wait(5 * time.Millisecond) // Real time always passes.
	}
}
