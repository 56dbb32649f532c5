package gate

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/controller"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim/clock"
	"github.com/racer/racer/internal/terms"
)

// thread tells one line of work from another: a reconcile, or else a goroutine, or else the attempt.
type thread struct {
	session   *Session
	reconcile string
	goroutine int
}

func threadOf(ctx context.Context, s *Session, stack model.Stack) thread {
	t := thread{session: s}
	if stack.Spawned() {
		t.reconcile = string(controller.ReconcileIDFromContext(ctx))
		if t.reconcile == "" || !s.Traits().Resident {
			t.goroutine = clock.Goroutine()
		}
	}
	return t
}

// Direction says how a call is to be served.
type Direction struct {
	// Fault is empty for a call that goes well. Otherwise the caller gets the Answer, and only a lost reply is stored.
	Fault  terms.MoveKind
	Answer func(*model.Call) (kube.Reply, error)
	View   *model.View
	// Reversed has a cached list come in the opposite order.
	Reversed bool
}

// Parked returns the requests that wait, oldest first, and by name among those that are new. Unless the
// caller has waited for all goroutines to rest, it returns none once one is spawned: more may be on their way.
func (r *Run) Parked(rested bool) []*Request {
	r.serving.Lock()
	defer r.serving.Unlock()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !rested && slices.ContainsFunc(r.parked, (*Request).spawned) {
		return nil
	}
	if first := slices.IndexFunc(r.parked, func(q *Request) bool { return q.Thread == 0 }); first >= 0 {
		r.admit(r.parked[first:])
		r.sortWoken()
	}
	for _, q := range r.parked {
		q.Gap = r.Next(q.Gap)
	}
	return slices.Clone(r.parked)
}

// HasSpawned reports whether a request waits that came from a goroutine which a subject started.
func (r *Run) HasSpawned() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(r.parked, (*Request).spawned)
}

func (q *Request) spawned() bool { return q.thread.goroutine != 0 && !q.External }

// HasParked reports whether a request of the session waits.
func (s *Session) HasParked() bool {
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	return slices.ContainsFunc(s.run.parked, func(q *Request) bool { return q.session == s })
}

func (r *Run) admit(arrivals []*Request) {
	slices.SortStableFunc(arrivals, func(a, b *Request) int {
		return cmp.Or(cmp.Compare(a.Subject, b.Subject), kube.CompareRefs(a.target, b.target), cmp.Compare(a.Verb, b.Verb),
			cmp.Compare(a.Selector, b.Selector), cmp.Compare(r.threads[a.thread], r.threads[b.thread]), bytes.Compare(a.Body, b.Body),
			// Goroutines that one loop starts are numbered in its order.
			cmp.Compare(a.thread.goroutine, b.thread.goroutine))
	})
	for _, q := range arrivals {
		if q.External {
			// The goroutine is the proxy's.
			q.thread = thread{session: q.session}
		}
		q.Fresh = r.threads[q.thread] == 0
		if q.Fresh {
			r.threads[q.thread] = r.earlierThreads + len(r.threads) + 1
		}
		q.Thread, q.sent = r.threads[q.thread], len(r.history.Steps)
		r.name(q)
	}
}

// sortWoken orders the reconciles that have begun since the last step. An informer calls its handlers in an order of chance.
func (r *Run) sortWoken() {
	from := len(r.parked)
	for from > 0 && r.parked[from-1].Fresh && r.parked[from-1].sent == len(r.history.Steps) && r.parked[from-1].controller() != "" {
		from--
	}
	slices.SortStableFunc(r.parked[from:], func(a, b *Request) int {
		return cmp.Or(cmp.Compare(a.Subject, b.Subject), kube.CompareRefs(a.target, b.target), cmp.Compare(a.Verb, b.Verb), cmp.Compare(a.controller(), b.controller()))
	})
}

// name gives the call the names that it has in every run.
func (r *Run) name(q *Request) {
	h := r.history
	q.Object = h.Stable(q.target)
	if q.generateName != "" {
		q.Object.Name = h.StableText(q.generateName) + "*"
	}
	q.Selector = h.StableText(q.Selector)
}

// Release serves a parked request, and returns its step. That is nil if its caller has withdrawn it.
func (r *Run) Release(q *Request, direction Direction) *model.Step {
	r.mu.Lock()
	taken := extract(&r.parked, func(other *Request) bool { return other == q })
	r.mu.Unlock()
	if len(taken) == 0 {
		return nil
	}
	step := &model.Step{Sent: q.sent, Thread: q.Thread, Resident: q.session.Traits().Resident}
	if q.Actor == terms.Subject {
		step.Attempt = q.session.attempt
	}
	r.serving.Lock()
	if !q.Webhook {
		r.Pass(q.Gap)
	}
	r.serve(q, step, direction)
	r.serving.Unlock()
	if direction.Fault == terms.MoveCrash {
		// Its caller must not get to act on an error, so it waits for the session to close.
		r.mu.Lock()
		r.parked = append(r.parked, q)
		r.mu.Unlock()
		return step
	}
	r.clock.Do(func() { close(q.done) })
	return step
}

// Land carries out a write whose caller was told that it had timed out.
func (r *Run) Land(q *Request) *model.Step {
	step := &model.Step{Sent: q.sent, Thread: q.Thread, Attempt: q.session.attempt, Resident: q.session.Traits().Resident, Landed: true}
	again := &Request{Call: q.Call, request: q.request, target: q.target, resource: q.resource, generateName: q.generateName}
	r.serving.Lock()
	defer r.serving.Unlock()
	r.serve(again, step, Direction{})
	return step
}
