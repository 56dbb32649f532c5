package model

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/terms"
)

// Origin says who made an object. With its ref, it identifies the object across runs.
type Origin struct {
	// Actor is empty for a given object.
	Actor terms.Actor
	// Move numbers the rival's move, from 1.
	Move int
}

func (o Origin) String() string {
	switch {
	case o.Actor == "":
		return "given"
	case o.Move > 0:
		return fmt.Sprint(o.Actor, o.Move)
	}
	return string(o.Actor)
}

// Life is one object from its creation on, whatever else bears its name before or after.
type Life struct {
	Ref    kube.Ref
	Origin Origin
	// First is the object as it was given or created.
	First *kube.Object
	// Replaces is the UID that held the name before, if any did.
	Replaces types.UID
}

// Attempt is one run of the subject or one pass of a reconciler.
type Attempt struct {
	Err    error
	Output []string
}

// Ending is how the subject's turn ended.
type Ending int

// The endings.
const (
	Finished  Ending = iota
	Failed           // it used up its attempts
	Looped           // it used up its calls
	Unsettled        // a reconciler never stopped writing
	Panicked
	Hung // it waited for what never came
)

// UserStep is what one step of the user's wrote: the steps from one index up to another.
type UserStep struct {
	Name     string
	From, To int
}

// Played is one move of the rival as it went in this run.
type Played struct {
	Move
	// Accepted is set if the server took the move, and Effective if that changed anything.
	Accepted, Effective bool
}

// History is the record of one run. Refs in it carry stable names: see [Names].
type History struct {
	Start    *Start
	Steps    []*Step
	Attempts []Attempt
	// Ending is the worst ending of the subject's turns, and Detail says more about it.
	Ending Ending
	Detail string
	// Reconciles are those of the managers, in the order in which they returned.
	Reconciles []Reconcile
	// Checked holds what the scenario's checks said as the run ended, in their order.
	Checked []error
	// Panic is set if a subject panicked.
	Panic *Panic
	// Moves are the rival's moves, by their number less one.
	Moves []Played
	// Schedule is empty for an undisturbed run and for a control.
	Schedule Schedule
	Names    Names
	// RaceFrom is the index of the first step after the user's last. Earlier ones are not raced.
	RaceFrom int
	// UserSteps are those of the world's that have been made.
	UserSteps []UserStep
	// Unrecorded holds one of each sort of the subjects' calls that are no steps, such as events.
	Unrecorded []Call
	// Registered holds the paths of the subjects' webhooks, and Dialled the addresses that they tried to reach.
	Registered, Dialled []string
	// Warnings holds the messages of the subjects' events of that type.
	Warnings []string
	// Unserved holds the kinds that a manager watches and the server lacks.
	Unserved []schema.GroupVersionKind
	// Removed holds the resources that the subjects have called in a version which Kubernetes no longer serves.
	Removed []schema.GroupVersionResource
	// Handled holds the kinds for whose events a manager has a handler.
	Handled []schema.GroupKind
	// Cycle is the index of the step that begins the last turn, if the run was ended since it goes round in circles.
	Cycle int
	// Woken is set if a subject is a controller, which a change wakes.
	Woken bool
	// Waited is set if the cluster took a turn that it only takes for a subject that waits.
	Waited bool
	// Delays counts the turns in which the workloads did what had to wait. Each is news to a controller.
	Delays int
	// Restarted is set where a quiet controller may have missed an event: it is
	// this history, and then what the controller does after a restart.
	Restarted *History

	// appended, if set, is told of each step before its caller is.
	appended func(*Step)
	numbered int
	// addresses holds the pods by the addresses that the workloads gave them.
	addresses map[string]kube.Ref
	changed   map[kube.Ref]*kube.Object
	// found holds objects that the server had by itself, as they were before the first write.
	found map[kube.Ref]*kube.Object
	lives map[types.UID]*Life
	// latest is the last UID that each written name held.
	latest map[kube.Ref]types.UID
}

// New returns an empty history.
func New(start *Start, random []NamePattern) *History {
	return &History{
		Start: start, Names: Names{patterns: random},
		changed: map[kube.Ref]*kube.Object{}, found: map[kube.Ref]*kube.Object{},
		lives: map[types.UID]*Life{}, latest: map[kube.Ref]types.UID{},
	}
}

// Append records a step and its changes.
func (h *History) Append(step *Step) {
	step.Index = len(h.Steps)
	if !step.Informer && !step.Webhook || step.Deferred || step.Event == watch.Error {
		step.Number = h.numbered + 1
	}
	h.take(step)
}

// take leaves the step as it is, so that histories can share it.
func (h *History) take(step *Step) {
	h.Steps, h.numbered = append(h.Steps, step), max(h.numbered, step.Number)
	for _, change := range step.Changes {
		if change.Before != nil {
			if !h.Knows(change.Ref) {
				h.found[change.Ref] = change.Before
				h.lives[change.Before.GetUID()] = &Life{Ref: change.Ref, First: change.Before}
			}
			h.latest[change.Ref] = change.Before.GetUID()
		} else {
			h.lives[change.After.GetUID()] = &Life{
				Ref: change.Ref, Origin: Origin{Actor: step.Actor, Move: step.Move}, First: change.After, Replaces: h.latest[change.Ref],
			}
		}
		h.changed[change.Ref] = change.After
		if step.Actor == terms.Workloads {
			h.noteAddress(change)
		}
	}
	if h.appended != nil {
		h.appended(step)
	}
}

// Follow has each further step told to the function.
func (h *History) Follow(tell func(*Step)) { h.appended = tell }

// Rebuild makes a history that has only its exported fields, but for these, whole again.
func (h *History) Rebuild(start *Start, steps []*Step) {
	empty := New(start, nil)
	h.Start, h.changed, h.found, h.lives, h.latest = start, empty.changed, empty.found, empty.lives, empty.latest
	for _, step := range steps {
		h.take(step)
	}
}

// Knows reports whether the history can tell the state of that name.
func (h *History) Knows(ref kube.Ref) bool {
	_, changed := h.changed[ref]
	return changed || h.Start.Objects[ref] != nil
}

// Initial returns the object as it was when the run began, or nil.
func (h *History) Initial(ref kube.Ref) *kube.Object {
	if o := h.Start.Objects[ref]; o != nil {
		return o
	}
	return h.found[ref]
}

// Current returns the object as it is now, or nil.
func (h *History) Current(ref kube.Ref) *kube.Object {
	if o, ok := h.changed[ref]; ok {
		return o
	}
	return h.Start.Objects[ref]
}

// Before returns the object as it was just before the step with that index, or nil.
func (h *History) Before(index int, ref kube.Ref) *kube.Object {
	if _, ok := h.changed[ref]; !ok {
		return h.Start.Objects[ref]
	}
	for _, step := range slices.Backward(h.Steps[:index]) {
		if change := step.ChangeOf(ref); change != nil {
			return change.After
		}
	}
	return h.Initial(ref)
}

// Changed returns the names that were written, in order.
func (h *History) Changed() []kube.Ref { return kube.SortedRefs(h.changed) }

// Existing returns the names of the known objects that exist now and pass the filter, in order.
func (h *History) Existing(filter func(kube.Ref) bool) []kube.Ref {
	found := map[kube.Ref]bool{}
	for _, objects := range []map[kube.Ref]*kube.Object{h.Start.Objects, h.changed} {
		for ref := range objects {
			if filter(ref) && h.Current(ref) != nil {
				found[ref] = true
			}
		}
	}
	return kube.SortedRefs(found)
}

// KnownOfKind returns the names of that kind that hold an object or have held one, in order. It must not be changed.
func (h *History) KnownOfKind(kind schema.GroupKind) []kube.Ref {
	given := h.Start.byKind[kind]
	refs := slices.Clip(given)
	for ref := range h.changed {
		if kube.KindOf(ref) == kind && h.Start.Objects[ref] == nil {
			refs = append(refs, ref)
		}
	}
	if len(refs) > len(given) {
		slices.SortFunc(refs, kube.CompareRefs)
	}
	return refs
}

// Dependents returns at least the existing objects that have owners or are terminating, in order.
func (h *History) Dependents() []kube.Ref {
	refs := append(h.Changed(), h.Start.dependents...)
	slices.SortFunc(refs, kube.CompareRefs)
	return slices.DeleteFunc(slices.Compact(refs), func(ref kube.Ref) bool { return h.Current(ref) == nil })
}

// LifeOf returns the life of the object with that UID, or nil if there was none.
func (h *History) LifeOf(uid types.UID) *Life {
	if life := h.lives[uid]; life != nil {
		return life
	}
	if ref, ok := h.Start.byUID[uid]; ok {
		return &Life{Ref: ref, First: h.Start.Objects[ref]}
	}
	return nil
}

// OriginOf returns who made the object.
func (h *History) OriginOf(o *kube.Object) Origin {
	if life := h.lives[o.GetUID()]; life != nil {
		return life.Origin
	}
	return Origin{}
}

// FirstUnder returns the first object that held the name, as it was given or created, or nil.
func (h *History) FirstUnder(ref kube.Ref) *kube.Object {
	if o := h.Initial(ref); o != nil {
		return o
	}
	for _, step := range h.Steps {
		if change := step.ChangeOf(ref); change != nil {
			return change.After
		}
	}
	return nil
}

// Last returns the last step that passes the filter, or nil.
func (h *History) Last(filter func(*Step) bool) *Step {
	for _, step := range slices.Backward(h.Steps) {
		if filter(step) {
			return step
		}
	}
	return nil
}

// FirstRaced is FirstUnder, but counts from the start of the race.
func (h *History) FirstRaced(ref kube.Ref) *kube.Object {
	if o := h.Before(h.RaceFrom, ref); o != nil {
		return o
	}
	return h.FirstUnder(ref)
}

// Raced returns the steps from the start of the race on.
func (h *History) Raced() []*Step { return h.Steps[h.RaceFrom:] }

// ChangedSince reports whether a step from that index on changed anything.
func (h *History) ChangedSince(index int) bool {
	return slices.ContainsFunc(h.Steps[index:], func(s *Step) bool { return len(s.Changes) > 0 })
}

// Clone returns a history that later steps of this one do not change.
func (h *History) Clone() *History {
	c := *h
	c.Steps, c.Attempts, c.Moves = slices.Clone(h.Steps), slices.Clone(h.Attempts), slices.Clone(h.Moves)
	c.changed, c.found, c.lives, c.latest = maps.Clone(h.changed), maps.Clone(h.found), maps.Clone(h.lives), maps.Clone(h.latest)
	c.Unrecorded, c.Handled = slices.Clone(h.Unrecorded), slices.Clone(h.Handled)
	c.Removed, c.Warnings = slices.Clone(h.Removed), slices.Clone(h.Warnings)
	c.Registered, c.Dialled, c.Unserved = slices.Clone(h.Registered), slices.Clone(h.Dialled), slices.Clone(h.Unserved)
	c.UserSteps = slices.Clone(h.UserSteps)
	c.addresses, c.Reconciles = maps.Clone(h.addresses), slices.Clone(h.Reconciles)
	c.Names.stable, c.Names.real, c.Names.members = maps.Clone(h.Names.stable), maps.Clone(h.Names.real), maps.Clone(h.Names.members)
	return &c
}

// EndInPanic records the first panic of a subject.
func (h *History) EndInPanic(p *Panic) {
	if h.Ending < Panicked {
		h.Panic, h.Ending, h.Detail = p, Panicked, "the subject panicked: "+p.Describe()
	}
}

// External reports whether a subject is another process, whose runs are dear.
func (h *History) External() bool {
	return h.Last(func(step *Step) bool { return step.External }) != nil
}

// Watches reports whether a controller is told of the changes to that kind, as far as can be seen.
func (h *History) Watches(kind schema.GroupKind) bool {
	return slices.Contains(h.Handled, kind) || h.Last(func(s *Step) bool {
		return s.Resident && s.Verb == terms.Watch && !s.Informer && kube.KindOf(s.Object) == kind
	}) != nil
}

// BrokenByStep reports whether the subject, with no move at all, stopped working after a step of the user's.
// One that fails before it has ever written, or that needs the network, more likely lacks something.
func (h *History) BrokenByStep() bool {
	worked := slices.ContainsFunc(h.Steps[:h.RaceFrom], func(s *Step) bool { return s.BySubject() && len(s.Changes) > 0 })
	return len(h.Schedule) == 0 && h.RaceFrom > 0 && (h.Ending == Panicked || worked && h.Ending != Finished && len(h.Dialled) == 0)
}
