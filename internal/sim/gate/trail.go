package gate

import (
	"hash/maphash"
	"net/http"
	"time"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/recent"
)

// trailBytes bounds what trails holds.
const trailBytes = 48 << 20

// freshness is how long the time that the server has put on a new or a terminating object passes for the present.
const freshness = 2 * time.Second

// trails remembers where each sequence of writes from a world's start has led. All
// runs of a search begin alike, so most of their writes have been made before, and the
// fake can go straight to the state that they left.
type trails struct {
	seed   maphash.Seed
	points recent.Cache[trailKey, *waypoint]
	made   int
}

// trailKey is one write in one state. That is the world's start, or else the waypoint with that number.
type trailKey struct {
	start   *model.Start
	from    int
	request uint64
}

type waypoint struct {
	number int
	reply  kube.Reply
	state  backend.Snapshot
	// stamped is when it was made, or zero if the state holds no time that matters.
	stamped time.Time
}

func (p *waypoint) passesAt(now time.Time) bool {
	return p.stamped.IsZero() || !now.Before(p.stamped.Truncate(time.Second)) && now.Sub(p.stamped) < freshness
}

// offTrail is the position of a run whose state is not known to follow from its writes.
// atCheckpoint is that of a run which has just resumed.
const offTrail, atCheckpoint = -1, -2

func (t *trails) keyOf(r *Run, q *Request) trailKey {
	var hash maphash.Hash
	hash.SetSeed(t.seed)
	for _, part := range []string{q.request.Method, q.request.URL.Path, q.request.URL.RawQuery, q.ContentType, q.request.Header.Get("Accept"), q.Manager, q.User} {
		hash.WriteString(part)
		hash.WriteByte(0)
	}
	hash.Write(q.Body)
	return trailKey{start: r.history.Start, from: r.position, request: hash.Sum64()}
}

// send makes a write, or takes the server to where the same write has led before.
func (r *Run) send(q *Request) (kube.Reply, error) {
	cluster, trails := r.gate.cluster, &r.gate.trails
	if r.strayed.Load() || !r.webhooksUp() || !cluster.Repeatable() || len(cluster.Unsupported()) > 0 {
		r.position = offTrail
	}
	if r.position == offTrail {
		return kube.Exchange(cluster, q.outgoing(r.ctx))
	}
	key := trails.keyOf(r, q)
	if known := trails.points.Get(key); known != nil && known.passesAt(r.clock.Now()) {
		r.position = known.number
		return known.reply, cluster.Restore(r.ctx, known.state)
	}
	steps := len(r.history.Steps)
	reply, err := kube.Exchange(cluster, q.outgoing(r.ctx))
	refused := r.Webhooks && !reply.OK() && reply.Status != http.StatusConflict && reply.Status != http.StatusNotFound
	if err != nil || len(r.history.Steps) > steps || refused {
		// A webhook that has read the cluster, or did not let the write through, may answer otherwise at another moment.
		r.position = offTrail
		return reply, err
	}
	trails.made++
	point := &waypoint{number: trails.made, reply: reply}
	if q.Deletes() || reply.Status == http.StatusCreated {
		point.stamped = r.clock.Now()
	}
	point.state, err = cluster.Snapshot(r.ctx)
	r.position = point.number
	// The state keeps the object in several forms, and its own copy of a path through the store.
	trails.points.Add(key, point, 15*len(reply.Body)+4<<10)
	return reply, err
}

// noteUnrecorded takes the run off the trails if a request that is no step may leave something on the server.
func (r *Run) noteUnrecorded(q *Request) {
	if q.request.Method != http.MethodGet || q.request.URL.Query().Has("watch") {
		r.strayed.Store(true)
	}
}
