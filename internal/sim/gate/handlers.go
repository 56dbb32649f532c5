package gate

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/internal/kube"
)

// lateHandlers are the event handlers of one kind, while they have yet to be told of the objects that exist.
type lateHandlers struct {
	kind schema.GroupKind
	// released belongs to the subjects' side of the clock.
	released chan struct{}
}

// HoldHandlers keeps those of the request's kind waiting, until ReleaseHandlers. A controller that waits for them then waits too.
func (r *Run) HoldHandlers(q *Request) {
	late := &lateHandlers{kind: kube.KindOf(q.Object)}
	r.clock.Do(func() { late.released = make(chan struct{}) })
	r.ReleaseHandlers()
	r.lateHandlers.Store(late)
}

// HoldsHandlers reports whether any wait.
func (r *Run) HoldsHandlers() bool { return r.lateHandlers.Load() != nil }

// ReleaseHandlers lets them go on.
func (r *Run) ReleaseHandlers() {
	if late := r.lateHandlers.Swap(nil); late != nil {
		r.clock.Do(func() { close(late.released) })
	}
}

// AwaitHandlers is for an informer that is about to call a handler of that kind.
func (s *Session) AwaitHandlers(kind schema.GroupKind) {
	if late := s.run.lateHandlers.Load(); late != nil && late.kind == kind {
		<-late.released
	}
}
