// Package clock is where the goroutines of a run's subjects live. It tells when
// they are at rest, and lets their time pass: real time, or that of a bubble.
package clock

import (
	"errors"
	"time"
)

// Clock serves one run. Only Signal, Holds and Outside may be called by the subjects' goroutines.
type Clock interface {
	// Go starts a goroutine of a subject.
	Go(func())
	// Do runs a function that may use the subjects' channels and contexts. It must not block.
	Do(func())
	// Rest returns once the subjects can do no more without the scheduler or the clock.
	Rest() error
	// Wait lets time pass until a Signal, or for that long at most, and returns how much did.
	// That is less than the limit if, and only if, there was a signal.
	Wait(limit time.Duration) (time.Duration, error)
	// Now is the time as the subjects have it.
	Now() time.Time
	// Close ends the clock. The subjects must have been told to stop.
	Close()

	// Signal says that a subject has something for the scheduler.
	Signal()
	// Holds reports whether the calling goroutine may belong to this clock.
	Holds() bool
	// Outside runs a function that uses racer's own channels or sockets.
	Outside(func())
}

// ErrLocked ends a bubble in which a goroutine waits for a lock or a socket. A careful one can go on.
var ErrLocked = errors.New("a goroutine waits for a lock or a socket")

// FrozenError says that virtual time cannot pass.
type FrozenError struct {
	Goroutine string
	// ByLock is set if no goroutine waits for a socket, or on a channel from outside.
	ByLock bool
}

func (e *FrozenError) Error() string {
	return "virtual time cannot pass while a goroutine waits for a lock, a socket, or a channel or context from outside the run (" + e.Goroutine +
		"); replace what it talks to by a fake in memory, and do not sleep while holding a lock that others want"
}

// inBubble relies on a bubble's clock having no monotonic reading.
func inBubble() bool {
	now := time.Now()
	return now == now.Round(0) //nolint:staticcheck // Equal would ignore the reading.
}
