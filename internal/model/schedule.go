package model

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/reports"
)

// Schedule lists where a run departs from the scheduler's default order.
type Schedule []Departure

// Departure is one move in one gap.
type Departure struct {
	Gap  Gap
	Move Move
}

// Gap names an action, and so the moment before it. The zero Gap is the moment
// after a subject that would be woken has settled.
type Gap struct {
	Verb        reports.Verb
	Object      kube.Ref
	Subresource string
	Selector    string
	DryRun      bool
	// Occurrence counts the actions that are alike, from 1.
	Occurrence int
	Lane       string
}

// Alike returns what the gap shares with its other occurrences.
func (g Gap) Alike() Gap {
	g.Occurrence = 0
	return g
}

// Move is what happens in a gap. Its fields are those of [reports.Move].
type Move struct {
	Kind    reports.MoveKind
	Target  kube.Ref
	Name    string
	Path    string
	Value   json.RawMessage
	Count   int
	Variant string
	// Parts, if set, are edits of the target that the rival makes all at once.
	Parts []Move
}

// Faults are the ways in which a call can fail.
var Faults = []reports.MoveKind{
	reports.MoveLostReply, reports.MoveCrash, reports.MoveServerError, reports.MoveThrottle, reports.MoveTimeout, reports.MoveLateWrite,
}

// The variants of moves.
const (
	// A lost reply is a 504, or else one of these.
	AsServerError      = "500"
	AsBrokenConnection = "broken connection"
	AsDeadline         = "client deadline"
	// Midway is a stale read that falls between the halves of a recreate.
	Midway = "midway"
	// AtStart defers a whole line of work, before its first call. That gives another serial order.
	AtStart = "at its start"
	// Slow is a collector that takes one step at a turn from then on.
	Slow = "slow"
	// Awaited is a create of what the subject looks for and never writes. That is somebody's ordinary work, and no clash of names.
	Awaited = "awaited"
	// Foreground and Orphan are the rival's other ways to delete an owner.
	Foreground = "foreground"
	Orphan     = "orphan"
)

// timings change when things happen, and not what.
var timings = []reports.MoveKind{reports.MoveStaleRead, reports.MoveCollect, reports.MoveDefer, reports.MoveShuffle}

// IsFault reports whether the move makes a call fail.
func (m Move) IsFault() bool { return slices.Contains(Faults, m.Kind) }

// IsRival reports whether the rival makes the move.
func (m Move) IsRival() bool { return !m.IsFault() && !slices.Contains(timings, m.Kind) }

// Key is the same for two moves only if they are the same.
func (m Move) Key() string {
	words := []string{
		string(m.Kind), m.Target.Group, m.Target.Kind, m.Target.Namespace, m.Target.Name,
		m.Name, m.Path, string(m.Value), strconv.Itoa(m.Count), m.Variant,
	}
	for _, part := range m.Parts {
		words = append(words, part.Key())
	}
	return strings.Join(append(words, ""), "\x00")
}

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
func (s Schedule) Has(kind reports.MoveKind) bool {
	return slices.ContainsFunc(s, func(d Departure) bool { return d.Move.Kind == kind })
}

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
	// Step is the call or the event after the gap, if there is one.
	Step *Step
	// Index is the number of steps before the gap's end.
	Index int
	// Lags is how many changes the read could have missed, and Midway
	// whether it could have fallen between the halves of a recreate.
	Lags   int
	Midway bool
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
