package gate

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/racer/racer/internal/history"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/reports"
)

// serve carries out one call and records it. The caller holds g.mu.
func (g *Gate) serve(in *incoming, direction Direction) (*http.Response, error) {
	run := g.run
	step := &history.Step{Fault: direction.Fault, View: direction.View, Options: direction.Options}
	switch in.Actor {
	case reports.Subject:
		step.Attempt = len(run.history.Attempts) + 1
	case reports.Rival:
		step.Move = run.move
	}
	var (
		reply kube.Reply
		err   error
	)
	switch {
	case direction.Fault != "" && (direction.Fault != reports.MoveLostReply || !in.Writes()):
	case in.Verb == reports.Watch:
		return g.watch(in, step)
	case direction.View != nil:
		reply, err = g.readStale(in, direction.View)
	case in.Writes():
		reply, step.Changes, err = g.write(in)
	default:
		// The run's context, since a call that the subject abandons must still be recorded whole.
		reply, err = kube.Exchange(g.cluster, in.outgoing(run.ctx))
	}
	if err != nil {
		return nil, g.broke(err)
	}
	if direction.Fault != "" {
		reply = faultReply(direction.Fault)
	}
	step.Call, step.Status, step.Reply = in.Call, reply.Status, reply.Body
	run.history.Append(step)
	if direction.Fault == reports.MoveCrash {
		return nil, ErrAttemptOver
	}
	return reply.Response(in.request), nil
}

func (g *Gate) broke(err error) error {
	if g.run != nil && g.run.broken == nil {
		g.run.broken = fmt.Errorf("the API server failed: %w", err)
	}
	return err
}

func (g *Gate) lockAndBreak(err error) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.broke(err)
}

// write forwards a write and asks the cluster what it did, since a reply does not always tell.
func (g *Gate) write(in *incoming) (kube.Reply, []history.Change, error) {
	ctx, h := g.run.ctx, g.run.history
	var changes []history.Change
	if in.Verb == reports.DeleteCollection {
		changes = g.knownIn(in.Object)
	} else if in.target.Name != "" {
		before := h.Current(in.Object)
		if !h.Knows(in.Object) && in.Verb != reports.Create {
			var err error
			if before, err = g.cluster.Get(ctx, in.target); err != nil {
				return kube.Reply{}, nil, err
			}
		}
		changes = []history.Change{{Ref: in.Object, Before: before}}
	}
	reply, err := kube.Exchange(g.cluster, in.outgoing(ctx))
	if err != nil || !reply.OK() && in.Verb != reports.DeleteCollection {
		return reply, nil, err
	}
	if in.generateName != "" {
		created := in.target
		created.Name = kube.IdentityIn(reply.Body).Name
		changes = []history.Change{{Ref: h.Names.Generated(created, in.Object.Name[:len(in.Object.Name)-1])}}
	}
	if in.Deletes() && kube.KindOf(in.target) == kube.CRDKind {
		changes = g.withInstances(changes)
	}
	var effective []history.Change
	for _, change := range changes {
		if change.After, err = g.cluster.Get(ctx, h.Names.Real(change.Ref)); err != nil {
			return reply, nil, err
		}
		if versionOf(change.Before) != versionOf(change.After) {
			effective = append(effective, change)
		}
	}
	return reply, effective, nil
}

func versionOf(o *kube.Object) string {
	if o == nil {
		return ""
	}
	return o.GetResourceVersion()
}

func (g *Gate) knownIn(collection kube.Ref) []history.Change {
	h := g.run.history
	var changes []history.Change
	for _, ref := range h.Existing(func(ref kube.Ref) bool { return kube.Covers(collection, ref) }) {
		changes = append(changes, history.Change{Ref: ref, Before: h.Current(ref)})
	}
	return changes
}

// withInstances adds the custom resources of deleted CRDs. A real server
// deletes those by itself, a moment later, so this waits for it.
func (g *Gate) withInstances(crds []history.Change) []history.Change {
	changes := crds
	for _, crd := range crds {
		if crd.Before == nil {
			continue
		}
		group, _, _ := unstructured.NestedString(crd.Before.Object, "spec", "group")
		kind, _, _ := unstructured.NestedString(crd.Before.Object, "spec", "names", "kind")
		instances := g.knownIn(kube.Ref{Group: group, Kind: kind})
		changes = append(changes, instances...)
		// If this runs out, the states read next say what is left.
		_ = wait.PollUntilContextTimeout(g.run.ctx, 5*time.Millisecond, 30*time.Second, true, func(ctx context.Context) (bool, error) {
			stored, err := g.cluster.Get(ctx, crd.Ref)
			if !kube.Terminating(stored) {
				return true, err
			}
			held := false
			for _, instance := range instances {
				o, err := g.cluster.Get(ctx, g.run.history.Names.Real(instance.Ref))
				if err != nil || o != nil && !kube.Terminating(o) {
					return false, err
				}
				held = held || o != nil
			}
			return held, nil
		})
	}
	return changes
}
