package model

import (
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/terms"
)

// Call is what a request asks for. Only a subject's calls have an Occurrence.
type Call struct {
	Gap
	Actor terms.Actor
	User  string
	// Cached is set for a read that a cache answers, which may be behind.
	Cached bool
	// Local is set for a read that never leaves the subject's process, and so cannot fail.
	Local bool
	// External is set for a call that came from another process.
	External bool
	// Informer is set for what only feeds a manager's cache. Its reads of that cache are the calls that count.
	Informer bool
	// Webhook is set for a call that a webhook makes, inside another.
	Webhook bool
	// Needs is what RBAC has to allow. It is zero for a read that a cache answers.
	Needs Permission
	// Manager is the field manager of a write.
	Manager string
	// Paged is set for a list with a limit, and Continues for one that asks for a further page, with that Token.
	Paged, Continues bool
	Token            string
	ContentType      string
	Body             []byte
	Stack            Stack
}

// Permission is a request as RBAC sees it.
type Permission struct{ Verb, Group, Resource, Namespace, Name string }

func (p Permission) String() string {
	return p.Verb + " " + strings.TrimSuffix(p.Resource+"."+p.Group, ".")
}

// Writes reports whether the call asks for a change.
func (c *Call) Writes() bool {
	return !c.DryRun && c.Verb != terms.Get && c.Verb != terms.List && c.Verb != terms.Watch && c.Verb != terms.Deliver
}

// Deletes reports whether the call asks for a deletion.
func (c *Call) Deletes() bool {
	return !c.DryRun && (c.Verb == terms.Delete || c.Verb == terms.DeleteCollection)
}

// Step is one call and what came of it, or the delivery of one watch event.
type Step struct {
	Call
	Index int
	// Number is its place in a story, from 1. What only feeds a cache has none, unless it was deferred.
	Number int
	// Sent is the number of steps there were when the subject sent the call: all that it can rest on.
	Sent int
	// Attempt numbers the subject's attempt, and Move the rival's move, from 1.
	Attempt, Move int
	// Thread is the same for the calls of one line of work: an attempt, or a goroutine of it.
	Thread int
	// Resident is set if the attempt is the whole life of a controller.
	Resident bool
	// Status and Reply are what the caller got. Where racer itself answered, Objects stands for the reply.
	Status  int
	Reply   []byte
	Objects []*kube.Object
	Changes []Change
	Fault   terms.MoveKind
	// Event is the type of a delivered event.
	Event watch.EventType
	// Deferred is set for an event that the schedule held back.
	Deferred bool
	// Landed is set for a write that took effect after its caller had given up on it.
	Landed bool
	// Inner is set for the list that the server itself makes for a delete of a collection. It is a step only if a move follows it.
	Inner bool
	// View is set for a stale read.
	View *View
}

// View is an earlier state: the one just before the step with this index.
type View struct {
	Before int
	// Informer is "metadata" or "unstructured" if a manager read that one of the kind's informers, and not the typed one.
	Informer string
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

// BySubject reports whether the step is a call that a subject's own code made.
func (s *Step) BySubject() bool {
	return s.Actor == terms.Subject && s.Verb != terms.Deliver && !s.Informer && !s.Webhook
}

// SameWork reports whether both calls are of one attempt of a function, or one reconcile.
func (s *Step) SameWork(other *Step) bool {
	return s.Attempt == other.Attempt && (!s.Resident || s.Thread == other.Thread)
}

// Site names the place in the subject's code that made the call, as nearly as that is known.
func (c *Call) Site() string {
	if source := c.Stack.Source(); source != nil {
		return source.File + ":" + strconv.Itoa(source.Line)
	}
	return string(c.Verb) + " " + c.Object.Kind + " " + c.Subresource
}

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

// Footprint returns what the call asks to read or write.
func (c *Call) Footprint() Footprint {
	if c.Writes() {
		return Footprint{Writes: []kube.Ref{c.Object}}
	}
	return Footprint{Reads: []kube.Ref{c.Object}}
}

// Footprint returns what the step read and wrote. A refused write counts, since in another order it may pass.
func (s *Step) Footprint() Footprint {
	footprint := s.Call.Footprint()
	for _, change := range s.Changes {
		footprint.Writes = append(footprint.Writes, change.Ref)
	}
	return footprint
}
