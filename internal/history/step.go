package history

import (
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/reports"
)

// Call is what a request asks for. Its Gap is set for the subject only.
type Call struct {
	reports.Gap
	Actor reports.Actor
	User  string
	// Cached is set for a read that may be served an earlier state.
	Cached bool
	// AtRevision is set for a call that can ask for the state at, or the changes since, a revision.
	AtRevision bool
	// External is set for a call that came from another process.
	External    bool
	ContentType string
	Body        []byte
	Stack       Stack
}

// Writes reports whether the call asks for a change.
func (c *Call) Writes() bool {
	return !c.DryRun && c.Verb != reports.Get && c.Verb != reports.List && c.Verb != reports.Watch
}

// Deletes reports whether the call asks for a deletion.
func (c *Call) Deletes() bool {
	return !c.DryRun && (c.Verb == reports.Delete || c.Verb == reports.DeleteCollection)
}

// Step is one call and what came of it.
type Step struct {
	Call
	Index int
	// Attempt numbers the subject's attempt, and Move the rival's move, from 1.
	Attempt, Move int
	// Status and Reply are what the caller got.
	Status  int
	Reply   []byte
	Changes []Change
	Fault   reports.MoveKind
	// View is set for a stale read.
	View *View
	// Options is what else could have happened in the gap before this call.
	Options Options
}

// View is an earlier state: the one just before the step with this index.
type View struct{ Before int }

// Options says which steps of the cache and the collector were possible in a gap.
type Options struct {
	// Lags is how many changes the read could have missed.
	Lags int
	// Collectable is set when the collector had work.
	Collectable bool
}

// Change is the effect of a step on one name. Before or After is nil where no object was.
type Change struct {
	Ref           kube.Ref
	Before, After *kube.Object
}

// Destroys reports whether the change removes the object or starts its termination.
func (c *Change) Destroys() bool {
	return c.Before != nil && (c.After == nil || kube.Terminating(c.After) && !kube.Terminating(c.Before))
}

// OK reports whether the caller was told of success.
func (s *Step) OK() bool { return s.Status >= 200 && s.Status < 300 }

// ChangeOf returns the step's change to that name, or nil.
func (s *Step) ChangeOf(ref kube.Ref) *Change {
	for i := range s.Changes {
		if s.Changes[i].Ref == ref {
			return &s.Changes[i]
		}
	}
	return nil
}

// Touches reports whether the state of that name can bear on the call, or the call on it.
func (s *Step) Touches(ref kube.Ref) bool {
	return kube.Covers(s.Object, ref) || s.ChangeOf(ref) != nil
}
