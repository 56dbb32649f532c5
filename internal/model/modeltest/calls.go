package modeltest

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// created numbers the objects that scripts create, so that no two runs share a UID or a generated name.
var created atomic.Int64

// Get reads an object.
func Get(name string) Act { return read(terms.Get, name) }

// Event delivers an object to a watch of the subject's.
func Event(name string) Act { return read(terms.Deliver, name) }

// List reads all ConfigMaps.
func List() Act { return read(terms.List, "") }

func read(verb terms.Verb, name string) Act {
	return func(w *writer) {
		step, at := w.step(verb, Ref(name)), len(w.Steps)
		if step.View != nil {
			at = step.View.Before
		}
		for _, ref := range w.KnownOfKind(kube.KindOf(step.Object)) {
			if o := w.Before(at, ref); o != nil && kube.Covers(step.Object, ref) {
				step.Objects = append(step.Objects, o)
			}
		}
		if name != "" && len(step.Objects) == 0 {
			step.Status = http.StatusNotFound
		}
		w.Append(step)
	}
}

func (w *writer) step(verb terms.Verb, ref kube.Ref) *model.Step {
	step := w.next
	step.Verb, step.Object, step.Sent, step.Status = verb, ref, len(w.Steps), cmp.Or(step.Status, http.StatusOK)
	return &step
}

// Create makes an object. For a name such as "job-*" it generates one, which later calls know as "job-*1".
func Create(name string, edits ...Edit) Act {
	return func(w *writer) {
		number := strconv.FormatInt(created.Add(1), 10)
		ref, stored := Ref(name), Ref(name)
		if prefix, generated := strings.CutSuffix(ref.Name, "*"); generated {
			stored.Name = prefix + string(kube.StandInUID(number))[:8]
			ref = w.Names.Generated(stored, prefix)
		}
		step := w.step(terms.Create, Ref(name))
		if w.Current(ref) != nil {
			step.Status = http.StatusConflict
		}
		w.write(step, ref, w.edited(blank(stored, kube.StandInUID(number)), edits))
	}
}

// Patch edits an object as it is now, with no guard.
func Patch(name string, edits ...Edit) Act { return change(terms.Patch, name, edits) }

// PatchStatus sets the phase of an object through its status subresource.
func PatchStatus(name, phase string) Act {
	return With(func(s *model.Step) { s.Subresource = "status" }, Patch(name, Set("status.phase", phase)))
}

// Delete deletes an object, which stays for as long as it has finalizers.
func Delete(name string) Act {
	return change(terms.Delete, name, []Edit{Set("metadata.deletionTimestamp", "2020-01-01T00:00:00Z")})
}

func change(verb terms.Verb, name string, edits []Edit) Act {
	return func(w *writer) {
		step := w.step(verb, Ref(name))
		var after *kube.Object
		if before := w.Current(step.Object); before == nil {
			step.Status = http.StatusNotFound
		} else {
			after = w.edited(before, edits)
		}
		if kube.Terminating(after) && len(after.GetFinalizers()) == 0 {
			after = nil
		}
		w.write(step, step.Object, after)
	}
}

func (w *writer) edited(o *kube.Object, edits []Edit) *kube.Object {
	o = o.DeepCopy()
	for _, edit := range edits {
		edit(w.History, o)
	}
	return o
}

func (w *writer) write(step *model.Step, ref kube.Ref, after *kube.Object) {
	before := w.Current(ref)
	if step.OK() {
		step.Objects = Given(cmp.Or(after, before))
	}
	if (step.OK() || step.Fault == terms.MoveLostReply) && !kube.Same(before, after) {
		step.Changes = []model.Change{{Ref: ref, Before: before, After: after}}
	}
	w.Append(step)
}
