package drivers

import (
	"errors"
	"net/http"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

func refTo(kind schema.GroupVersionKind, o client.Object) reports.Ref {
	return reports.Ref{Group: kind.Group, Kind: kind.Kind, Namespace: o.GetNamespace(), Name: o.GetName()}
}

func refOf(o client.Object) reports.Ref { return refTo(o.GetObjectKind().GroupVersionKind(), o) }

func terminating(o *unstructured.Unstructured) bool {
	return o != nil && o.GetDeletionTimestamp() != nil
}

// claimLine is how what a subject reports gets into the trace, and from there to the checks.
// The API group is there since two groups may have a kind of one name.
func claimLine(what string, ref reports.Ref) string {
	kind := schema.GroupKind{Group: ref.Group, Kind: ref.Kind}
	return "reports " + what + ": " + kind.String() + " " + path.Join(ref.Namespace, ref.Name)
}

// claimed returns the objects of which the attempt reported that.
func claimed(attempt harness.Attempt, what string) []reports.Ref {
	var refs []reports.Ref
	for _, line := range attempt.Output {
		if object, ok := strings.CutPrefix(line, "reports "+what+": "); ok {
			kindName, name, _ := strings.Cut(object, " ")
			kind := schema.ParseGroupKind(kindName)
			ref := reports.Ref{Group: kind.Group, Kind: kind.Kind, Name: name}
			if namespace, rest, ok := strings.Cut(name, "/"); ok {
				ref.Namespace, ref.Name = namespace, rest
			}
			refs = append(refs, ref)
		}
	}
	return refs
}

// record is a run, arranged for the checks. Whose an object is follows from the
// marks that it bears in the run, so the checks hold in any world, however shrunk.
type record struct {
	marks    Marks
	calls    []harness.Call
	attempts []harness.Attempt
	// first and last are the objects at the start and at the end.
	first, last map[reports.Ref]*unstructured.Unstructured
	// disturbed are the names that anyone but the subject changed.
	disturbed map[reports.Ref]bool
}

func newRecord(run *harness.Run, marks Marks) *record {
	r := &record{
		marks: marks, calls: run.Calls(), attempts: run.Attempts(), disturbed: map[reports.Ref]bool{},
		first: map[reports.Ref]*unstructured.Unstructured{}, last: map[reports.Ref]*unstructured.Unstructured{},
	}
	for _, o := range run.Given() {
		r.first[refOf(o)], r.last[refOf(o)] = o, o
	}
	if marks.Owner != nil && r.first[refOf(marks.Owner)] != nil {
		r.marks.Owner = r.first[refOf(marks.Owner)]
	}
	for _, call := range r.calls {
		for _, change := range call.Changes {
			r.last[change.Object] = change.After
			if call.Actor != reports.Subject {
				r.disturbed[change.Object] = true
			}
		}
	}
	return r
}

// invariant makes a check of a function of the record and the task.
func invariant[Task any](name string, marks Marks, holds func(*record, Task) error) harness.Invariant {
	return harness.Invariant{Name: name, Holds: func(run *harness.Run) error {
		var task Task
		if err := run.Input(&task); err != nil {
			return err
		}
		return holds(newRecord(run, marks), task)
	}}
}

// finished reports whether the subject ended with no wish to be run again. One that keeps failing is the harness's to judge.
func (r *record) finished() bool {
	if len(r.attempts) == 0 {
		return false
	}
	err := r.attempts[len(r.attempts)-1].Err
	return err == nil || isTerminal(err)
}

func isTerminal(err error) bool { return errors.Is(err, reconcile.TerminalError(nil)) }

// callsIn returns the subject's calls in the attempt with that index, without dry runs.
func (r *record) callsIn(index int) []harness.Call {
	return slices.DeleteFunc(slices.Clone(r.calls), func(call harness.Call) bool {
		return call.Actor != reports.Subject || call.Attempt != index+1 || call.DryRun
	})
}

func accepted(call harness.Call) bool {
	return call.Status >= http.StatusOK && call.Status < http.StatusMultipleChoices
}
