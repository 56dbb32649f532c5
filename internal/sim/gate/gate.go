// Package gate stands between all actors and one cluster. It parks the requests
// of the subjects and holds their watch events until the scheduler lets them go,
// and it records every call in the run's history.
package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"syscall"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/backend/relay"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim/clock"
	"github.com/racer/racer/internal/terms"
)

// ErrAttemptOver is what a subject gets for a call made after its attempt has ended.
var ErrAttemptOver = errors.New("racer: this attempt of the subject is over")

// Gate serves one run at a time.
type Gate struct {
	cluster *backend.Cluster
	run     atomic.Pointer[Run]
	// native holds, by kind, the objects that the server has by itself.
	native map[schema.GroupKind][]*kube.Object
	idle   idleWrites
	trails trails
}

// New returns the gate of a cluster.
func New(cluster *backend.Cluster) *Gate {
	g := &Gate{cluster: cluster, native: map[schema.GroupKind][]*kube.Object{}}
	g.idle.answers.Bytes, g.trails.points.Bytes, g.trails.seed = idleBytes, trailBytes, maphash.MakeSeed()
	return g
}

// Run is the gate during one run. Its methods are the scheduler's.
type Run struct {
	// ReconcilesTakeTurns has each wait until it is let go. It is set before the subjects start.
	ReconcilesTakeTurns bool
	// OtherNames is as in a plan.
	OtherNames bool
	// Users is set if writes are admitted, and names the actors to the webhooks. Webhooks is set if the subject serves those.
	Users    map[terms.Actor]string
	Webhooks bool
	// inCall is set while a call is being served.
	inCall   atomic.Bool
	newKinds atomic.Bool

	gate *Gate
	// ctx is for the requests that are made while serving, and aside for those of any other goroutine.
	ctx, aside context.Context
	history    *model.History
	clock      clock.Clock

	// serving makes each exchange with the cluster atomic, and guards what follows.
	serving sync.Mutex
	move    int
	counts  map[model.Gap]int
	threads map[thread]int
	// generated counts the names made from each prefix.
	generated map[string]int
	// earlierThreads counts those before a checkpoint.
	earlierThreads int
	// position is the number of the waypoint that its writes have led to.
	position int
	// strayed is set once the server holds what no waypoint does: an unrecorded object, an open watch, or a list's next page.
	strayed atomic.Bool
	// broken is the first failure of the backend itself.
	broken error

	lateHandlers atomic.Pointer[lateHandlers]
	election     election
	ownPods      ownPods
	versions     versions
	kept         kept

	// mu guards what the subjects' goroutines share with the scheduler.
	mu       sync.Mutex
	sessions []*Session
	parked   []*Request
	streams  []*stream
	late     *model.Call
}

// Begin starts recording a run.
func (g *Gate) Begin(ctx context.Context, h *model.History, on clock.Clock) *Run {
	r := &Run{gate: g, ctx: relay.Attended(ctx), aside: ctx, history: h, clock: on, counts: map[model.Gap]int{}, threads: map[thread]int{}, generated: map[string]int{}}
	g.run.Store(r)
	return r
}

// Counts is what a run has numbered so far.
type Counts struct {
	threads   int
	generated map[string]int
}

// Counts returns them for a later run to go on from.
func (r *Run) Counts() Counts { return Counts{len(r.threads), maps.Clone(r.generated)} }

// Resume has a run that has just begun go on from its world's checkpoint.
func (r *Run) Resume(from Counts) {
	r.earlierThreads, r.generated, r.position = from.threads, maps.Clone(from.generated), atCheckpoint
}

// End stops recording, and returns what voids the run, such as a failure of the backend.
func (r *Run) End() error {
	r.gate.run.CompareAndSwap(r, nil)
	void := r.kept.close()
	r.serving.Lock()
	defer r.serving.Unlock()
	return cmp.Or(r.broken, void)
}

// SetMove gives the rival's next calls the number of their move.
func (r *Run) SetMove(number int) {
	r.serving.Lock()
	defer r.serving.Unlock()
	r.move = number
}

// API returns recorded access for an actor other than a subject.
func (r *Run) API(actor terms.Actor) kube.API {
	return kube.API{Server: r.gate.Entrance(actor), Catalog: r.gate.cluster.API.Catalog, Manager: string(actor)}
}

// Next returns the gap of the next action that is like this one.
func (r *Run) Next(alike model.Gap) model.Gap {
	alike = alike.Alike()
	alike.Occurrence = r.counts[alike] + 1
	return alike
}

// Pass counts the action after a gap as done.
func (r *Run) Pass(gap model.Gap) { r.counts[gap.Alike()]++ }

// Recount has all gaps count from 1 again.
func (r *Run) Recount() { clear(r.counts) }

// Late returns a call that a subject sent after it had returned, or nil.
func (r *Run) Late() *model.Call {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.late
}

// broke notes a failure of the backend. The caller holds r.serving.
func (r *Run) broke(err error) error {
	if r.broken == nil {
		r.broken = fmt.Errorf("the API server failed: %w", err)
	}
	return err
}

// ErrBrokenConnection is what a caller gets when its connection breaks before the reply.
var ErrBrokenConnection error = &net.OpError{Op: "read", Net: "tcp", Err: os.NewSyscallError("read", syscall.ECONNRESET)}

// ErrRefusedConnection is what a caller gets while the server is down.
var ErrRefusedConnection error = &net.OpError{Op: "dial", Net: "tcp", Err: os.NewSyscallError("connect", syscall.ECONNREFUSED)}
