// Package stamp puts a server's own time on objects. k8s.io/apiserver always
// reads the system's clock, so what it has stamped is corrected afterwards.
package stamp

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
)

// Time is that of one write. Nil is the system's, and corrects nothing.
type Time struct {
	now metav1.Time
	// began is by the system's clock. A later time on an object was stamped during this write.
	began time.Time
	// admitted is the object of which validation gets only a copy.
	admitted metav1.Object
}

// At returns the time of a write that is about to start.
func At(now time.Time) *Time {
	return &Time{now: metav1.NewTime(now), began: time.Now().Truncate(time.Second)}
}

type contextKey struct{}

// Into returns the context of a write at t.
func Into(ctx context.Context, t *Time) context.Context {
	return context.WithValue(ctx, contextKey{}, t)
}

// From returns what Into put in the context, or nil.
func From(ctx context.Context) *Time {
	t, _ := ctx.Value(contextKey{}).(*Time)
	return t
}

// Now returns the time to stamp in the context's write.
func Now(ctx context.Context) metav1.Time {
	if t := From(ctx); t != nil {
		return t.now
	}
	return metav1.Now()
}

// Admitting corrects the times of field managers, for webhooks and dry runs. old may be nil.
func (t *Time) Admitting(object, old runtime.Object) {
	if metadata, ok := object.(metav1.Object); ok && t != nil {
		t.admitted = metadata
		t.correctManagers(metadata, old)
	}
}

// Creating does the same for the time of creation, which is stamped between the two phases of admission.
func (t *Time) Creating(validated runtime.Object) {
	if t == nil || t.admitted == nil {
		return
	}
	if metadata, ok := validated.(metav1.Object); ok && t.isFresh(new(metadata.GetCreationTimestamp())) {
		metadata.SetCreationTimestamp(t.now)
		t.admitted.SetCreationTimestamp(t.now)
	}
}

// Storing corrects all the times of an object that is about to replace old, which may be nil.
func (t *Time) Storing(object, old runtime.Object) {
	if t == nil {
		return
	}
	metadata := object.(metav1.Object)
	t.correctManagers(metadata, old)
	if old == nil {
		metadata.SetCreationTimestamp(t.now)
		return
	}
	t.correctDeletion(metadata, old.(metav1.Object))
	if crd, ok := object.(*apiextensions.CustomResourceDefinition); ok {
		for i, condition := range crd.Status.Conditions {
			if t.isFresh(&condition.LastTransitionTime) && !slices.Contains(old.(*apiextensions.CustomResourceDefinition).Status.Conditions, condition) {
				crd.Status.Conditions[i].LastTransitionTime = t.now
			}
		}
	}
}

func (t *Time) isFresh(stamped *metav1.Time) bool {
	return stamped != nil && !stamped.Time.Before(t.began) && !stamped.After(time.Now())
}

func (t *Time) correctManagers(object metav1.Object, old runtime.Object) {
	var before []metav1.ManagedFieldsEntry
	if was, ok := old.(metav1.Object); ok {
		before = was.GetManagedFields()
	}
	entries, changed := slices.Clone(object.GetManagedFields()), false
	for i, entry := range entries {
		if t.isFresh(entry.Time) && !slices.ContainsFunc(before, func(e metav1.ManagedFieldsEntry) bool { return equality.Semantic.DeepEqual(e, entry) }) {
			entries[i].Time, changed = new(t.now), true
		}
	}
	if !changed {
		return
	}
	// The order of the field manager, which went by the wrong times.
	slices.SortStableFunc(entries, func(a, b metav1.ManagedFieldsEntry) int {
		return cmp.Or(cmp.Compare(a.Operation, b.Operation), cmp.Compare(ptr.Deref(a.Time, metav1.Time{}).Unix(), ptr.Deref(b.Time, metav1.Time{}).Unix()),
			cmp.Compare(a.Manager, b.Manager), cmp.Compare(a.APIVersion, b.APIVersion), cmp.Compare(a.Subresource, b.Subresource))
	})
	object.SetManagedFields(entries)
}

// correctDeletion sets the time at which the grace period ends. A later delete can only shorten that.
func (t *Time) correctDeletion(object, old metav1.Object) {
	if object.GetDeletionTimestamp() == nil {
		return
	}
	grace := func(o metav1.Object) time.Duration {
		return time.Duration(ptr.Deref(o.GetDeletionGracePeriodSeconds(), 0)) * time.Second
	}
	end := t.now.Add(grace(object))
	if was := old.GetDeletionTimestamp(); was != nil {
		end = slices.MaxFunc([]time.Time{t.now.Time, was.Add(grace(object) - grace(old))}, time.Time.Compare)
		if was.Time.Before(end) {
			end = was.Time
		}
	}
	object.SetDeletionTimestamp(&metav1.Time{Time: end})
}
