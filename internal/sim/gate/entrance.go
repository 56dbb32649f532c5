package gate

import (
	"context"
	"errors"
	"net/http"
	"runtime"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// maxRefusals is when the gate ends the goroutine of a subject that heeds
// neither errors nor its context, and would spin for the life of the process.
const maxRefusals = 5000

// Entrance is one actor's way in, for any number of runs.
type Entrance struct {
	gate   *Gate
	caller Caller
	// parks is set for a caller. Other actors are served at once, since they act only when the scheduler has them.
	parks, informer bool
	session         *Session
	resources       sync.Map
}

// Entrance returns the way in for an actor that is no caller.
func (g *Gate) Entrance(actor terms.Actor) *Entrance {
	return &Entrance{gate: g, caller: Caller{Actor: actor}}
}

// ScheduledEntrance returns the way in for a caller.
func (g *Gate) ScheduledEntrance(caller Caller) *Entrance {
	return &Entrance{gate: g, caller: caller, parks: true}
}

// Record adds a line to the output of the attempt under way.
func (e *Entrance) Record(line string) {
	r := e.gate.run.Load()
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.sessions {
		// A command that is stopped hands in its output afterwards.
		if s.Caller == e.caller || !e.parks && !s.closed {
			s.output = append(s.output, line)
			return
		}
	}
}

// sessionFor returns the session that a call belongs to, which may be over, or nil.
func (e *Entrance) sessionFor(ctx context.Context) *Session {
	if e.session != nil {
		return e.session
	}
	if s := SessionOf(ctx); s != nil && s.Caller == e.caller {
		return s
	}
	r := e.gate.run.Load()
	if r == nil || !r.clock.Holds() {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(r.sessions, func(s *Session) bool { return s.Caller == e.caller }); i >= 0 {
		return r.sessions[i]
	}
	return nil
}

// RoundTrip implements http.RoundTripper.
func (e *Entrance) RoundTrip(request *http.Request) (*http.Response, error) {
	if !e.parks {
		return e.serveAtOnce(request)
	}
	s := e.sessionFor(request.Context())
	if s == nil {
		return nil, ErrAttemptOver
	}
	q, err := newRequest(request, e.caller)
	if err != nil {
		return nil, err
	}
	err = ErrAttemptOver
	s.run.clock.Outside(func() { err = q.interpret(e.gate.cluster.API.Catalog) })
	switch {
	case err != nil:
		return nil, err
	case q.Verb == "":
		return s.passThrough(q)
	}
	if reply, elects, err := s.elect(q); err != nil {
		return nil, err
	} else if elects {
		s.Needs(q.Needs)
		return reply.Response(request), nil
	}
	s.noteRemoved(q)
	q.Informer, q.Stack = e.informer, model.Callers()
	if q.Verb == terms.Watch {
		q.stream = newStream(s, q)
	}
	if err := s.park(request.Context(), q); err != nil {
		return nil, err
	}
	if q.stream != nil && q.reply.OK() {
		return q.stream.response(request), nil
	}
	return q.reply.Response(request), nil
}

func (e *Entrance) serveAtOnce(request *http.Request) (*http.Response, error) {
	q, err := newRequest(request, e.caller)
	if err == nil {
		err = q.interpret(e.gate.cluster.API.Catalog)
	}
	if err != nil {
		return nil, err
	}
	r := e.gate.run.Load()
	if q.Verb == "" || q.Verb == terms.Watch {
		if r != nil {
			r.noteUnrecorded(q)
		}
		return e.gate.cluster.RoundTrip(q.outgoing(request.Context()))
	}
	if err := e.record(q); err != nil {
		return nil, err
	}
	return q.reply.Response(request), nil
}

// record serves the call of an actor that does not park.
func (e *Entrance) record(q *Request) error {
	r := e.gate.run.Load()
	if r == nil {
		return ErrAttemptOver
	}
	r.serving.Lock()
	defer r.serving.Unlock()
	r.name(q)
	step := &model.Step{Sent: len(r.history.Steps)}
	if q.Actor == terms.Rival {
		step.Move = r.move
	}
	r.serve(q, step, Direction{})
	return q.err
}

// park waits until the scheduler has let the request go.
func (s *Session) park(ctx context.Context, q *Request) error {
	r := s.run
	q.session, q.done = s, make(chan struct{})
	q.thread = threadOf(ctx, s, q.Stack)
	q.abandoned = ctx.Err() != nil && !errors.Is(context.Cause(ctx), ErrAttemptOver)
	r.mu.Lock()
	if s.closed || q.abandoned {
		s.noteLate(q)
		r.mu.Unlock()
		if s.refused.Add(1) > maxRefusals {
			runtime.Goexit()
		}
		if q.abandoned {
			return ctx.Err()
		}
		return ErrAttemptOver
	}
	r.parked = append(r.parked, q)
	r.mu.Unlock()
	r.clock.Signal()
	select {
	case <-q.done:
		return q.err
	case <-ctx.Done():
	}
	r.mu.Lock()
	withdrawn := extract(&r.parked, func(other *Request) bool { return other == q })
	r.mu.Unlock()
	if len(withdrawn) == 0 {
		// It is being served, and is recorded whole.
		<-q.done
		return q.err
	}
	return ctx.Err()
}

// passThrough serves a request that is no step.
func (s *Session) passThrough(q *Request) (*http.Response, error) {
	r := s.run
	s.Needs(q.Needs)
	s.noteWarning(q)
	r.mu.Lock()
	closed, resident := s.closed, s.traits.Resident
	r.mu.Unlock()
	if !resident {
		// A controller's events and discovery are no work of its own.
		s.unrecorded.Add(1)
	}
	if resident && !q.External && q.request.Method != http.MethodGet && q.resource.Resource == "events" {
		// A manager's events are sent in the background, up to its end and beyond, and nobody reads them.
		event := metav1.TypeMeta{APIVersion: q.resource.GroupVersion().String(), Kind: "Event"}
		return kube.JSONReply(http.StatusOK, event).Response(q.request), nil
	}
	r.noteUnrecorded(q)
	switch {
	case closed && s.refused.Add(1) > maxRefusals:
		runtime.Goexit()
	case closed:
		return nil, ErrAttemptOver
	case q.External:
		return r.gate.cluster.RoundTrip(q.outgoing(q.request.Context()))
	case q.request.URL.Query().Has("watch"):
		// Events are not judged, and a real stream cannot enter a bubble.
		if q.request.URL.Query().Get("sendInitialEvents") == "true" {
			return kube.ErrorReply(apierrors.NewBadRequest("list first")).Response(q.request), nil
		}
		silent := newStream(s, q)
		return silent.response(q.request), nil
	}
	var reply kube.Reply
	err := ErrAttemptOver
	r.clock.Outside(func() { reply, err = kube.Exchange(r.gate.cluster, q.outgoing(r.aside)) })
	if err != nil {
		return nil, err
	}
	return reply.Response(q.request), nil
}
