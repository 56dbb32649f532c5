package sim

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"

	"github.com/racer/racer/internal/sim/gate"
)

// webhooks leads the server's calls of webhooks to the subject of the run under way.
type webhooks struct{ worker *Worker }

// webhookLimit is the longest timeout that a server allows. It is also how long a subject gets to start serving.
const webhookLimit = 30 * time.Second

var errNoWebhook = errors.New("the subject does not serve that path")

// RoundTrip is called in the middle of a call. The scheduler waits for that, so this takes its place meanwhile.
func (w webhooks) RoundTrip(request *http.Request) (response *http.Response, err error) {
	s := w.worker.current.Load()
	if s == nil || !s.gate.Interrupt(func() { response, err = s.callWebhook(request) }) { //nolint:bodyclose // The caller does.
		return nil, errors.New("the subject is not running")
	}
	return response, err
}

func (s *Sim) callWebhook(request *http.Request) (*http.Response, error) {
	m, active, lastThread := s.subjects.all[0], s.subjects.active, s.calls.lastThread
	defer func() { s.subjects.active, s.calls.lastThread = active, lastThread }()
	s.subjects.active = []*member{m}

	// After a crash, or in a control in which the rival goes first, it has yet to start.
	var handler http.Handler
	s.driveUntil(func() bool {
		if m.task != nil {
			handler = m.task.session.Webhooks(request)
		}
		return handler != nil
	}, func(Action) bool { return true })
	if handler == nil {
		return nil, errNoWebhook
	}

	var (
		done    atomic.Bool
		reply   = httptest.NewRecorder()
		session = m.task.session
		earlier = s.gate.Parked(true)
		on      = s.clock
	)
	on.Go(func() {
		ctx, cancel := context.WithTimeout(logr.NewContext(session.Into(context.Background()), logr.Discard()), webhookLimit)
		defer cancel()
		protect(func() error { handler.ServeHTTP(reply, request.WithContext(ctx)); return nil }, func(err error) {
			if err != nil {
				session.Panic(err)
			}
			done.Store(true)
			on.Signal()
		})
	})
	s.driveUntil(done.Load, func(action Action) bool {
		// All else was at rest, so a new request is the webhook's.
		if q := action.request; q != nil && !q.Informer && !slices.Contains(earlier, q) && (!q.Writes() || !m.external()) {
			q.Webhook = true
		}
		return action.Kind == Deliver || action.Kind == FeedCache || action.request != nil && action.request.Webhook
	})
	if !done.Load() {
		s.result.webhookWaited = slices.ContainsFunc(earlier, func(q *gate.Request) bool { return !q.Informer })
		return nil, context.DeadlineExceeded
	}
	return reply.Result(), nil
}

// driveUntil takes the wanted actions of the subjects, with no gaps but those of events, until it is done or has waited too long.
func (s *Sim) driveUntil(done func() bool, wanted func(Action) bool) {
	for left := webhookLimit; !done() && left > 0 && s.going(); {
		s.observe()
		enabled := slices.DeleteFunc(s.calls.offer(informers{s}.offer(s.subjects.offer(nil))), func(action Action) bool { return action.Kind > Begin || !wanted(action) })
		for i := range enabled {
			if enabled[i].Kind != Deliver {
				enabled[i].Gap = nil
			}
		}
		if action, ok := s.policy.Next(enabled); ok {
			racing := s.racing
			s.racing = racing && action.Gap != nil
			s.Do(action)
			s.racing = racing
		} else if !done() {
			passed, err := s.clock.Wait(left)
			s.fail(err)
			left -= max(passed, time.Millisecond)
		}
	}
}
