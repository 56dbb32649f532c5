package model

import (
	"slices"
	"strings"
	"time"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/terms"
)

// Schedule lists where a run departs from the scheduler's default order.
type Schedule []Departure

// Departure is one move in one gap.
type Departure struct {
	Gap  Gap
	Move Move
}

// Gap and Move are what a stored schedule is made of too.
type (
	Gap  = terms.Gap
	Move = terms.Move
)

// The variants of moves.
const (
	// Midway is a stale read that falls between the halves of a recreate.
	Midway = "midway"
	// AfterRestart is a stale read by a controller that has started again, and whose cache begins at an earlier step of the user's.
	AfterRestart = "after a restart"
	// MissedStep is a stale read by a controller that sees the user's last two edits only once both are made.
	MissedStep = "misses a step"
	// AtStart defers a whole line of work, before its first call. That gives another serial order.
	AtStart = "at its start"
	// Slow is a collector that takes one step at a turn from then on.
	Slow = "slow"
	// Awaited is a create of what the subject looks for and never writes. That is somebody's ordinary work, and no clash of names.
	Awaited = "awaited"
	// Late is a create of a given object, which is not there until then.
	Late = "applied late"
	// AsUser is a delete that leaves the finalizers to their owners.
	AsUser = "as a user does"
	// Foreground and Orphan are the rival's other ways to delete an owner.
	Foreground = "foreground"
	Orphan     = "orphan"
	// AfterList is a move of the rival's inside a delete of a collection: the server has listed, and has yet to delete.
	AfterList = "after the server's list"
	// RetryAfter is a 429 that tells its client when to send the call again.
	RetryAfter = "Retry-After"
)

// Key is the same for two schedules only if they are the same.
func (s Schedule) Key() string {
	var key strings.Builder
	for _, d := range s {
		key.WriteString(d.Gap.String() + d.Gap.Object.Group + d.Move.Key())
	}
	return key.String()
}

// With returns a new schedule with more departures at its end.
func (s Schedule) With(more ...Departure) Schedule { return slices.Concat(s, more) }

// RivalMoves returns the moves that are the rival's. They are numbered from 1 in this order.
func (s Schedule) RivalMoves() []Move {
	var found []Move
	for _, d := range s {
		if d.Move.IsRival() {
			found = append(found, d.Move)
		}
	}
	return found
}

// Has reports whether the schedule holds a move of that kind.
func (s Schedule) Has(kind terms.MoveKind) bool {
	return slices.ContainsFunc(s, func(d Departure) bool { return d.Move.Kind == kind })
}

// HasVariant reports whether the schedule holds a move in that variant.
func (s Schedule) HasVariant(variant string) bool {
	return slices.ContainsFunc(s, func(d Departure) bool { return d.Move.Variant == variant })
}

// Reorders reports whether all that the schedule does is to let one whole line of work go later.
func (s Schedule) Reorders() bool { return len(s) == 1 && s[0].Move.Variant == AtStart }

func (s Schedule) String() string {
	if len(s) == 0 {
		return "undisturbed"
	}
	departures := make([]string, len(s))
	for i, d := range s {
		departures[i] = "[" + d.Move.String() + "] " + d.Gap.String()
	}
	return "with " + strings.Join(departures, " and ")
}

// Opening is a gap that a run passed through, and what else could have happened there.
type Opening struct {
	Gap Gap
	// Footprint is that of the action after the gap.
	Footprint Footprint
	// Step is the call or the event after the gap, if there is one.
	Step *Step
	// Index is the number of steps before the gap's end.
	Index int
	// At is the time by the run's clock.
	At time.Time
	// Lags is how many changes the read could have missed, and Midway
	// whether it could have fallen between the halves of a recreate.
	Lags   int
	Midway bool
	// Skippable is set before an informer's event if a list in its place would tell another story.
	Skippable bool
	// Collectable is set when the collector had work.
	Collectable bool
	// Contested is set when some other action of the subjects could have gone first,
	// and Fresh when no call of the same thread has gone before.
	Contested, Fresh bool
}

// Footprint is what an action reads and writes: objects, or whole collections.
type Footprint struct{ Reads, Writes []kube.Ref }

// Meets reports whether the order of two actions can matter. If not, they commute.
func (f Footprint) Meets(other Footprint) bool {
	return overlap(f.Writes, other.Writes) || overlap(f.Writes, other.Reads) || overlap(f.Reads, other.Writes)
}

func overlap(these, those []kube.Ref) bool {
	return slices.ContainsFunc(these, func(a kube.Ref) bool {
		return slices.ContainsFunc(those, func(b kube.Ref) bool { return kube.Covers(a, b) || kube.Covers(b, a) })
	})
}
