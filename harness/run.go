package harness

import (
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/reports"
)

// Run is the record of one finished run, for checks to judge.
type Run struct {
	history *model.History
	scheme  *runtime.Scheme
}

// Call is one API request in a run.
type Call struct {
	Actor reports.Actor
	// Lane names the instance or the peer that made the call. Its Actor is the subject too.
	Lane string
	// Attempt counts the subject's attempts from 1. It is 0 for other actors.
	Attempt     int
	Verb        reports.Verb
	Object      reports.Ref
	Subresource string
	DryRun      bool
	// Status is the HTTP status that the caller got.
	Status int
	// Fault is the fault that hit the call, if any did.
	Fault   reports.MoveKind
	Changes []Change
}

// Change is what a call did to one object. Before is nil if it created the object, and After if it removed it.
type Change struct {
	Object        reports.Ref
	Before, After *unstructured.Unstructured
}

// Attempt is one run of the subject, or one pass of a reconciler over one key, or the life of one manager.
type Attempt struct {
	Err error
	// Output holds the lines given to [Env.Record].
	Output []string
}

// Calls returns every call of every actor, in order.
func (r *Run) Calls() []Call {
	steps := slices.DeleteFunc(slices.Clone(r.history.Steps), func(s *model.Step) bool { return s.Verb == reports.Deliver || s.Informer })
	calls := make([]Call, len(steps))
	for i, step := range steps {
		calls[i] = Call{
			Actor: step.Actor, Lane: step.Subject, Attempt: step.Attempt, Verb: step.Verb, Object: r.history.Names.Real(step.Object),
			Subresource: step.Subresource, DryRun: step.DryRun, Status: step.Status, Fault: step.Fault,
		}
		for _, change := range step.Changes {
			calls[i].Changes = append(calls[i].Changes, Change{
				Object: r.history.Names.Real(change.Ref), Before: change.Before.DeepCopy(), After: change.After.DeepCopy(),
			})
		}
	}
	return calls
}

// Attempts returns the subject's attempts, in order.
func (r *Run) Attempts() []Attempt {
	attempts := make([]Attempt, len(r.history.Attempts))
	for i, attempt := range r.history.Attempts {
		attempts[i] = Attempt{Err: attempt.Err, Output: slices.Clone(attempt.Output)}
	}
	return attempts
}

// Input decodes the input of the run's world.
func (r *Run) Input(into any) error { return decodeInput(r.history.Start.Input, into) }

// Given returns the given objects as they were stored when the run began.
func (r *Run) Given() []*unstructured.Unstructured {
	var objects []*unstructured.Unstructured
	for _, ref := range kube.SortedRefs(r.history.Start.Objects) {
		objects = append(objects, r.history.Start.Objects[ref].DeepCopy())
	}
	return objects
}

// Get reads an object as the run left it. It knows the objects that were given or written.
func (r *Run) Get(key client.ObjectKey, into client.Object) error {
	gvk, err := apiutil.GVKForObject(into, r.scheme)
	if err != nil {
		return err
	}
	o := r.history.Current(r.history.Names.Known(kube.Ref{Group: gvk.Group, Kind: gvk.Kind, Namespace: key.Namespace, Name: key.Name}))
	if o == nil {
		return apierrors.NewNotFound(schema.GroupResource{Group: gvk.Group, Resource: gvk.Kind}, key.Name)
	}
	return fill(into, o.DeepCopy().Object)
}

// List reads all objects of a kind as the run left them.
func (r *Run) List(into client.ObjectList) error {
	gvk, err := apiutil.GVKForObject(into, r.scheme)
	if err != nil {
		return err
	}
	kind, items := kube.Ref{Group: gvk.Group, Kind: strings.TrimSuffix(gvk.Kind, "List")}, []any{}
	for _, ref := range r.history.Existing(func(ref kube.Ref) bool { return kube.Covers(kind, ref) }) {
		items = append(items, r.history.Current(ref).DeepCopy().Object)
	}
	return fill(into, map[string]any{"apiVersion": gvk.GroupVersion().String(), "kind": gvk.Kind, "items": items})
}

func fill(into runtime.Object, content map[string]any) error {
	if target, ok := into.(runtime.Unstructured); ok {
		target.SetUnstructuredContent(content)
		return nil
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(content, into)
}
