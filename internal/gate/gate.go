// Package gate is racer's one injection point: an http.RoundTripper that lets
// one call through at a time, records it, and offers the gap before it.
package gate

import (
	"context"
	"errors"
	"net/http"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/history"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/reports"
)

// ErrAttemptOver is what a subject gets for a call made after its attempt has ended.
var ErrAttemptOver = errors.New("racer: this attempt of the subject is over")

// maxRefusals is when the gate ends the goroutine of a subject that heeds
// neither errors nor its context, and would spin for the life of the process.
const maxRefusals = 5000

// Director decides what happens in each gap.
type Director interface {
	// Gap runs before a call of the subject, while no other can go through.
	// It may make calls as another actor, and may rewrite the call's body.
	Gap(call *history.Call) Direction
	// Unrecorded is told of the subject's other requests, such as discovery.
	// It may be called at any time.
	Unrecorded() error
}

// Direction says how a call is to be served.
type Direction struct {
	// Refuse ends the call unrecorded.
	Refuse  error
	Fault   reports.MoveKind
	View    *history.View
	Options history.Options
}

// Gate stands between all actors and one cluster.
type Gate struct {
	cluster *backend.Cluster
	// turn is held from the gap before a subject's call to its reply.
	turn chan struct{}
	// refused counts the calls that came too late since the last attempt began.
	refused atomic.Int32

	// mu guards the rest, and makes each exchange with the cluster atomic.
	mu      sync.Mutex
	run     *recording
	attempt *attempt
}

type recording struct {
	ctx      context.Context
	history  *history.History
	director Director
	calls    map[reports.Gap]int
	move     int
	// broken is the first failure of the backend itself.
	broken error
}

type attempt struct {
	ctx    context.Context
	output []string
}

type attemptKey struct{}

// New returns the gate of a cluster.
func New(cluster *backend.Cluster) *Gate {
	return &Gate{cluster: cluster, turn: make(chan struct{}, 1)}
}

// Begin starts recording a run.
func (g *Gate) Begin(ctx context.Context, h *history.History, director Director) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.run = &recording{ctx: ctx, history: h, director: director, calls: map[reports.Gap]int{}}
}

// End stops recording, and returns the backend's failure if it had one.
func (g *Gate) End() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	broken := g.run.broken
	g.run, g.attempt = nil, nil
	return broken
}

// BeginAttempt lets the subject's calls through. Calls made with the returned
// context are refused once the attempt is over, so a stray goroutine cannot disturb the next.
func (g *Gate) BeginAttempt(ctx context.Context) context.Context {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.refused.Store(0)
	g.attempt = &attempt{}
	g.attempt.ctx = context.WithValue(ctx, attemptKey{}, g.attempt)
	return g.attempt.ctx
}

// EndAttempt waits for the call under way and returns what the subject
// recorded. It reports false if that call does not end in time.
func (g *Gate) EndAttempt(patience time.Duration) ([]string, bool) {
	select {
	case g.turn <- struct{}{}:
	default:
		timer := time.NewTimer(patience)
		defer timer.Stop()
		select {
		case g.turn <- struct{}{}:
		case <-timer.C:
			return nil, false
		}
	}
	defer func() { <-g.turn }()
	g.mu.Lock()
	defer g.mu.Unlock()
	output := g.attempt.output
	g.attempt = nil
	return output, true
}

// Finish records how the attempt went.
func (g *Gate) Finish(attempt history.Attempt) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.run.history.Attempts = append(g.run.history.Attempts, attempt)
}

// Append records steps that were made in an earlier run.
func (g *Gate) Append(steps []history.Step) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, step := range steps {
		g.run.history.Append(&step)
	}
}

// Record adds a line to the output of the attempt under way.
func (g *Gate) Record(line string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.attempt != nil {
		g.attempt.output = append(g.attempt.output, line)
	}
}

// SetMove gives the rival's next calls the number of their move.
func (g *Gate) SetMove(number int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.run != nil {
		g.run.move = number
	}
}

// Transport returns the way in for an actor.
func (g *Gate) Transport(actor reports.Actor) http.RoundTripper { return &entrance{g, actor} }

type entrance struct {
	gate  *Gate
	actor reports.Actor
}

func (e *entrance) RoundTrip(request *http.Request) (*http.Response, error) {
	g := e.gate
	incoming, err := g.read(request, e.actor)
	switch {
	case err != nil:
		return nil, err
	case incoming.Verb == "":
		return g.passThrough(incoming)
	case e.actor == reports.Subject:
		incoming.Stack = history.Callers()
		response, err := g.serveSubject(incoming)
		if errors.Is(err, ErrAttemptOver) && g.refused.Add(1) > maxRefusals {
			runtime.Goexit()
		}
		return response, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.run == nil {
		return nil, ErrAttemptOver
	}
	g.run.name(incoming)
	return g.serve(incoming, Direction{})
}

func (g *Gate) passThrough(incoming *incoming) (*http.Response, error) {
	g.mu.Lock()
	run := g.run
	g.mu.Unlock()
	if run != nil && incoming.Actor == reports.Subject {
		if err := run.director.Unrecorded(); err != nil {
			return nil, err
		}
	}
	return g.cluster.RoundTrip(incoming.outgoing(incoming.request.Context()))
}

func (g *Gate) serveSubject(incoming *incoming) (*http.Response, error) {
	ctx := incoming.request.Context()
	select {
	case g.turn <- struct{}{}:
		defer func() { <-g.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	run, err := g.admit(ctx, incoming)
	if err != nil {
		return nil, err
	}
	direction := run.director.Gap(&incoming.Call)
	if direction.Refuse != nil {
		return nil, direction.Refuse
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.run != run {
		return nil, ErrAttemptOver
	}
	return g.serve(incoming, direction)
}

// admit checks that the call belongs to the attempt under way, and names its gap.
func (g *Gate) admit(ctx context.Context, incoming *incoming) (*recording, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if own, ok := ctx.Value(attemptKey{}).(*attempt); g.attempt == nil || g.attempt.ctx.Err() != nil || ok && own != g.attempt {
		return nil, ErrAttemptOver
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	g.run.name(incoming)
	g.run.calls[incoming.Gap]++
	incoming.Occurrence = g.run.calls[incoming.Gap]
	return g.run, nil
}

// name gives the call the names that it has in every run.
func (r *recording) name(incoming *incoming) {
	incoming.Object = r.history.Stable(incoming.target)
	if incoming.generateName != "" {
		incoming.Object.Name = r.history.StableText(incoming.generateName) + "*"
	}
	incoming.Selector = r.history.StableText(incoming.Selector)
}

// API returns recorded access for an actor other than the subject.
func (g *Gate) API(actor reports.Actor) kube.API {
	return kube.API{Server: g.Transport(actor), Catalog: g.cluster.API.Catalog, Manager: string(actor)}
}
