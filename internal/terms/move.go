package terms

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// MoveKind is one thing that can happen in a gap.
type MoveKind string

// The rival's moves.
const (
	MoveRecreate         MoveKind = "recreate"
	MoveRecreateStranger MoveKind = "recreate-stranger"
	MoveDelete           MoveKind = "delete"
	MoveTerminate        MoveKind = "terminate"
	MoveCreate           MoveKind = "create"
	MoveDisown           MoveKind = "disown"
	MoveEdit             MoveKind = "edit"
	MoveListAdd          MoveKind = "list-add"
	MoveListRemove       MoveKind = "list-remove"
	MoveListShift        MoveKind = "list-shift"
	MoveCustom           MoveKind = "custom"
)

// What the cache, the network, the process and the garbage collector can do.
const (
	MoveStaleRead   MoveKind = "stale-read"
	MoveServerError MoveKind = "server-error"
	MoveThrottle    MoveKind = "throttle"
	MoveTimeout     MoveKind = "timeout"
	MoveLostReply   MoveKind = "lost-reply"
	MoveCrash       MoveKind = "crash"
	MoveCollect     MoveKind = "collect"
	MoveLateWrite   MoveKind = "late-write"
	MoveDefer       MoveKind = "defer"
	MoveShuffle     MoveKind = "shuffle"
	MoveRelist      MoveKind = "relist"
)

// What can happen to pods and Jobs. The rival makes the first two.
const (
	MoveEvict            MoveKind = "evict"
	MoveRestartContainer MoveKind = "restart-container"
	MoveFailJob          MoveKind = "fail-job"
	MoveSlowPods         MoveKind = "slow-pods"
)

// AllMoveKinds returns every kind of move.
func AllMoveKinds() []MoveKind {
	return []MoveKind{
		MoveRecreate, MoveRecreateStranger, MoveDelete, MoveTerminate, MoveCreate, MoveDisown, MoveEdit,
		MoveListAdd, MoveListRemove, MoveListShift, MoveCustom,
		MoveStaleRead, MoveServerError, MoveThrottle, MoveTimeout, MoveLostReply, MoveCrash, MoveCollect,
		MoveLateWrite, MoveDefer, MoveShuffle, MoveRelist,
		MoveEvict, MoveRestartContainer, MoveFailJob, MoveSlowPods,
	}
}

// Gap names an action, and so the moment before it. The zero Gap is the moment
// after a subject that would be woken has settled.
type Gap struct {
	Verb        Verb
	Object      Ref
	Subresource string
	Selector    string
	DryRun      bool
	// Occurrence counts the actions that are alike, from 1.
	Occurrence int
	Subject    string
}

// Alike returns what the gap shares with its other occurrences.
func (g Gap) Alike() Gap {
	g.Occurrence = 0
	return g
}

// Move is what happens in a gap.
type Move struct {
	Kind    MoveKind
	Target  Ref
	Name    string
	Path    string
	Value   json.RawMessage
	Count   int
	Variant string
	// Parts, if set, are edits of the target that the rival makes all at once.
	Parts []Move
}

// faults are the ways in which a call can fail.
var faults = []MoveKind{
	MoveLostReply, MoveCrash, MoveServerError, MoveThrottle, MoveTimeout, MoveLateWrite,
}

// timings change when things happen, or how the workloads behave, and write nothing themselves.
var timings = []MoveKind{MoveStaleRead, MoveCollect, MoveDefer, MoveShuffle, MoveRelist, MoveFailJob, MoveSlowPods}

// IsFault reports whether the move makes a call fail.
func (m Move) IsFault() bool { return slices.Contains(faults, m.Kind) }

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

// IsCall reports whether the gap is before a call of a subject.
func (g Gap) IsCall() bool {
	return g.Verb != "" && g.Verb != Deliver && g.Verb != Reconcile && g.Verb != Progress
}

// String returns the form "before DELETE ConfigMap default/web".
func (g Gap) String() string {
	if g == (Gap{}) {
		return "after it settled"
	}
	words := []string{"before", string(g.Verb), g.Object.String()}
	for _, word := range []string{g.Subresource, g.Selector} {
		if word != "" {
			words = append(words, word)
		}
	}
	if g.DryRun {
		words = append(words, "(dry run)")
	}
	if g.Occurrence > 1 {
		words = append(words, fmt.Sprintf("(call %d)", g.Occurrence))
	}
	if g.Subject != "" {
		words = append(words, "of", g.Subject)
	}
	return strings.Join(words, " ")
}

// String describes the move without the value that it writes.
func (m Move) String() string {
	text := string(m.Kind)
	if m.Kind == MoveCustom {
		return m.Name
	}
	if m.Target != (Ref{}) {
		text += " " + m.Target.String()
	}
	switch {
	case m.Path != "" && len(m.Value) == 0:
		text += ": remove " + m.Path
	case m.Path != "":
		text += ": write " + m.Path
	case m.Count > 0:
		text += fmt.Sprintf(" by %d", m.Count)
	}
	if m.Variant != "" {
		text += " (" + m.Variant + ")"
	}
	return text
}
