package gate

import (
	"context"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	toolscache "k8s.io/client-go/tools/cache"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/sim/clock"
	"github.com/racer/racer/internal/terms"
)

// Caller is one piece of code whose calls the scheduler orders: a subject, or a set-up or a Change.
type Caller struct {
	Actor terms.Actor
	Name  string
}

// Traits is what a subject that is more than a function says of itself.
type Traits struct {
	// Resident is set for a controller, which does not return when its work is done.
	Resident bool
	// Idle is set for another process, and reports whether that has done nothing since it was last asked.
	Idle func() bool
	// CPU is set for another process that exits by itself, and returns the processor time that it then has used.
	CPU func() time.Duration
	// Outlived is set with CPU, and reports whether that process succeeded and left children running.
	Outlived func() bool
	// Window, if set, is the least time without a new call after which it may count as quiet.
	Window time.Duration
	// Pod, if set, is the pod that another process takes itself to run in, and Workload that pod's owner.
	Pod      kube.Ref
	Workload *Workload
}

// Session is one attempt of a caller. Calls made in it are refused once it is
// over, so a stray goroutine cannot disturb the next.
type Session struct {
	Caller
	run     *Run
	attempt int
	// unrecorded counts requests such as discovery, and refused those that came too late.
	unrecorded, refused atomic.Int32

	// The rest is guarded by the run's mu.
	traits   Traits
	output   []string
	notices  []Notice
	panicked error
	webhooks http.Handler
	// reconciles have not been moved into the history.
	reconciles []*Reconcile
	// returned is set if the session ended because its code did.
	closed, returned bool
}

type sessionKey struct{}

// Open begins the caller's attempt with that number.
func (r *Run) Open(caller Caller, attempt int) *Session {
	s := &Session{Caller: caller, run: r, attempt: attempt}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sessions = append(slices.DeleteFunc(r.sessions, func(old *Session) bool { return old.Caller == caller }), s)
	return s
}

// Into returns a context whose calls belong to the session.
func (s *Session) Into(ctx context.Context) context.Context {
	return context.WithValue(ctx, sessionKey{}, s)
}

// InRealTime calls f where virtual time does not wait for the goroutines that it starts. Once the run is over it does nothing.
func (s *Session) InRealTime(f func()) { s.run.clock.Outside(f) }

// SessionOf returns the session of a context that racer handed out, or nil.
func SessionOf(ctx context.Context) *Session {
	s, _ := ctx.Value(sessionKey{}).(*Session)
	return s
}

// Refuse turns away the session's requests from now on. returned says that its code has ended by itself.
func (s *Session) Refuse(returned bool) {
	r := s.run
	r.mu.Lock()
	s.closed, s.returned = true, returned
	left := extract(&r.parked, func(q *Request) bool { return q.session == s })
	for _, q := range left {
		q.err = ErrAttemptOver
		s.noteLate(q)
	}
	r.mu.Unlock()
	for _, q := range left {
		r.clock.Do(func() { close(q.done) })
	}
}

// Close follows Refuse. It ends the watches that are left, and returns what the session recorded.
func (s *Session) Close() []string {
	r := s.run
	r.mu.Lock()
	streams := extract(&r.streams, func(w *stream) bool { return w.session == s })
	output := s.output
	r.mu.Unlock()
	for _, w := range streams {
		r.clock.Do(w.end)
	}
	s.resign()
	r.ReleaseHandlers()
	return output
}

// extract removes the elements that pass the filter, and returns them.
func extract[T any](from *[]T, filter func(T) bool) (taken []T) {
	*from = slices.DeleteFunc(*from, func(element T) bool {
		if !filter(element) {
			return false
		}
		taken = append(taken, element)
		return true
	})
	return taken
}

// noteLate remembers a call that nobody can judge: a write if there is one, or else a
// read that might have led to one. An informer that is winding down is neither. The caller holds the mu.
func (s *Session) noteLate(q *Request) {
	informs := q.Verb == terms.Watch || q.Cached && !q.Local || q.External
	first := s.run.late == nil || q.Writes() && !s.run.late.Writes()
	if s.returned && s.Actor == terms.Subject && (q.Writes() || !informs) && !q.abandoned && first {
		s.run.late = &q.Call
		s.run.late.Object = q.target
	}
}

// Announce tells the scheduler what kind of subject runs in the session.
func (s *Session) Announce(traits Traits) {
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	s.traits = traits
	if real, ok := s.run.clock.(*clock.Real); ok && traits.Idle != nil {
		real.Leave()
	}
	s.run.clock.Signal()
}

// Traits returns what was announced.
func (s *Session) Traits() Traits {
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	return s.traits
}

// Panic reports a panic on a goroutine of the subject's that was recovered.
func (s *Session) Panic(err error) {
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	if s.panicked == nil {
		s.panicked = err
	}
}

// Panicked returns what Panic was first told, or nil.
func (s *Session) Panicked() error {
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	return s.panicked
}

// Unrecorded returns how many requests the session made that are no steps.
func (s *Session) Unrecorded() int { return int(s.unrecorded.Load()) }

// Transport returns a way in for this session alone. informer is set for what feeds a manager's cache.
func (s *Session) Transport(informer bool) http.RoundTripper {
	return &Entrance{gate: s.run.gate, caller: s.Caller, parks: true, session: s, informer: informer}
}

// Notice is a call of an informer's event handler that waits for its turn.
type Notice struct {
	// Handler is the same for all notices of one handler, which takes one at a time.
	Handler toolscache.ResourceEventHandler
	// Order sorts the notices that came at the same time.
	Order string
	// Initial is set for an object that was there when the informer started.
	Initial bool
	Call    func()
}

// Notify queues a notice.
func (s *Session) Notify(notice Notice) {
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	if !s.closed {
		s.notices = append(s.notices, notice)
		s.run.clock.Signal()
	}
}

// TakeNotices returns the notices that have come since it was last called.
func (s *Session) TakeNotices() []Notice {
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	notices := s.notices
	s.notices = nil
	return notices
}
