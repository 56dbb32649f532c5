package gate

import (
	"net/http"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
)

// Skippable reports whether a reflector is about to hear that the event's object was deleted.
func (e *Event) Skippable() bool {
	return e.stream.reflects() && slices.ContainsFunc(e.stream.pending, func(next *Event) bool {
		return next.kind == watch.Deleted && next.Gap.Object == e.Gap.Object
	})
}

// Expire ends a watch in place of its next event, as a server does that no longer has that version. It returns what was watched.
func (r *Run) Expire(event *Event) kube.Ref {
	w := event.stream
	r.serving.Lock()
	defer r.serving.Unlock()
	step := &model.Step{Sent: len(r.history.Steps), Attempt: w.session.attempt, Status: http.StatusGone, Event: watch.Error}
	step.Gap, step.Actor, step.External, step.Informer = event.Gap, w.session.Actor, w.opener.External, w.opener.Informer
	step.Object = w.opener.Object
	r.Pass(event.Gap)
	r.history.Append(step)
	w.write(watch.Error, map[string]any{
		"apiVersion": "v1", "kind": "Status", "status": metav1.StatusFailure,
		"reason": metav1.StatusReasonExpired, "code": http.StatusGone, "message": "too old resource version",
	})
	w.mu.Lock()
	w.expired = true
	w.mu.Unlock()
	r.clock.Do(w.end)
	return w.opener.Object
}

// replaces reports whether the stream is the one that an expired one's reflector has opened next.
func (w *stream) replaces(old *stream) bool {
	return old.expired && old.session == w.session && old.opener.Alike() == w.opener.Alike()
}

// lagOf returns where the subject's own cache stands, or nil if it has had all that the read could show.
// Each informer of a kind lags by itself, so an event does not count if the read shows it.
func (r *Run) lagOf(q *Request, shown []Version) *model.View {
	for _, w := range r.open() {
		if w.session == q.session && slices.ContainsFunc(w.pending, func(e *Event) bool {
			return kube.Covers(q.Object, e.Gap.Object) && !e.showsIn(shown)
		}) {
			return &model.View{Before: w.pending[0].Cause.Index, Informer: q.read.Informer}
		}
	}
	return nil
}

func (e *Event) showsIn(shown []Version) bool {
	i := slices.IndexFunc(shown, func(v Version) bool { return v.Namespace == e.object.GetNamespace() && v.Name == e.object.GetName() })
	if i < 0 {
		return e.kind == watch.Deleted
	}
	revision, _ := strconv.ParseUint(shown[i].ResourceVersion, 10, 64)
	return revision > revisionOf(e.object) || revision == revisionOf(e.object) && e.kind != watch.Deleted
}
