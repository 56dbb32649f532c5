package gate

import (
	"context"
	"net/http"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// serve carries out one call, records it as the step, and leaves the answer in the request. The caller holds r.serving.
func (r *Run) serve(q *Request, step *model.Step, direction Direction) {
	fault := direction.Fault
	if q.as = r.Users[q.Actor]; r.Users != nil {
		defer r.inCall.Store(r.inCall.Swap(true))
	}
	step.Fault, step.View = fault, direction.View
	if q.Paged && q.Verb == terms.List {
		defer func() { r.strayed.CompareAndSwap(false, kube.ListMetaIn(q.reply.Body).Continue != "") }()
	}
	if fault == "" && (q.stream != nil || q.Cached && q.read == nil) {
		r.follow(q)
	}
	var err error
	switch {
	case fault != "" && (fault != terms.MoveLostReply || !q.Writes()):
	case q.outside != nil:
		q.reply, err = r.serveOutside(q, step)
	case q.read != nil:
		err = r.readCache(q, step, direction)
	case q.stream != nil:
		q.reply, err = r.watch(q, step)
	case direction.View != nil:
		q.reply, err = r.readStale(q, direction.View)
	case q.Writes():
		q.reply, step.Changes, err = r.write(q)
	default:
		// The run's context, since a call that the subject abandons must still be recorded whole.
		q.reply, err = kube.Exchange(r.gate.cluster, q.outgoing(r.ctx))
	}
	if err != nil {
		q.err = r.broke(err)
		return
	}
	r.convertChanges(step.Changes)
	r.noteNewKinds(step.Changes)
	if fault != "" {
		q.reply, q.err = direction.Answer(&q.Call)
	}
	step.Call, step.Status, step.Reply = q.Call, q.reply.Status, q.reply.Body
	r.history.Append(step)
	r.enqueue(step)
	if q.Subresource == "eviction" && len(step.Changes) > 0 {
		r.recordBudgets(q.Object.Namespace)
	}
}

// recordBudgets adds a step for each disruption budget that the server has drawn on for an eviction.
func (r *Run) recordBudgets(namespace string) {
	for _, change := range r.knownIn(kube.Ref{Group: "policy", Kind: "PodDisruptionBudget", Namespace: namespace}) {
		var err error
		change.After, err = r.gate.cluster.Get(r.ctx, r.history.Names.Real(change.Ref))
		if err == nil && versionOf(change.After) != versionOf(change.Before) {
			step := &model.Step{Sent: len(r.history.Steps), Status: http.StatusOK, Changes: []model.Change{change}}
			step.Actor, step.Verb, step.Object, step.Subresource = terms.Workloads, terms.Update, change.Ref, "status"
			r.history.Append(step)
			r.enqueue(step)
		}
	}
}

// write forwards a write and asks the cluster what it did, since a reply does not always tell.
func (r *Run) write(in *Request) (kube.Reply, []model.Change, error) {
	ctx, h, steps := r.ctx, r.history, len(r.history.Steps)
	var changes []model.Change
	if in.Verb == terms.DeleteCollection {
		changes = r.knownIn(in.Object)
	} else if in.target.Name != "" {
		before := h.Current(in.Object)
		if !h.Knows(in.Object) && in.Verb != terms.Create {
			var err error
			if before, err = r.gate.cluster.Get(ctx, in.target); err != nil {
				return kube.Reply{}, nil, err
			}
		}
		changes = []model.Change{{Ref: in.Object, Before: before}}
	}
	if reply, known := r.gate.idle.answer(in, changes); known && r.webhooksUp() {
		return reply, nil, nil
	}
	sent := in
	if in.generateName != "" {
		sent = r.named(in)
	}
	send := r.send
	if len(in.listed) > 0 {
		send = r.deleteListed
	}
	reply, err := send(sent)
	if err != nil || !reply.OK() && in.Verb != terms.DeleteCollection {
		return reply, nil, err
	}
	if in.generateName != "" {
		created := in.target
		created.Name = kube.IdentityIn(reply.Body).Name
		changes = []model.Change{{Ref: h.Names.Generated(created, in.Object.Name[:len(in.Object.Name)-1])}}
	}
	if kube.KindOf(in.target) == kube.CRDKind && !in.Deletes() {
		r.awaitEstablished(in.target)
	}
	if in.Deletes() && kube.KindOf(in.target) == kube.CRDKind {
		changes = r.withInstances(changes)
	}
	var effective []model.Change
	for _, change := range changes {
		if change.After, err = r.gate.cluster.Get(ctx, h.Names.Real(change.Ref)); err != nil {
			return reply, nil, err
		}
		if versionOf(change.Before) != versionOf(change.After) {
			effective = append(effective, change)
		}
	}
	if len(effective) == 0 && r.gate.cluster.Repeatable() && len(h.Steps) == steps {
		r.gate.idle.remember(in, changes, reply)
	}
	return reply, effective, nil
}

func versionOf(o *kube.Object) string {
	if o == nil {
		return ""
	}
	return o.GetResourceVersion()
}

func (r *Run) knownIn(collection kube.Ref) []model.Change {
	h := r.history
	var changes []model.Change
	for _, ref := range h.Existing(func(ref kube.Ref) bool { return kube.Covers(collection, ref) }) {
		changes = append(changes, model.Change{Ref: ref, Before: h.Current(ref)})
	}
	return changes
}

// withInstances adds the custom resources of deleted CRDs. A real server
// deletes those by itself, a moment later, so this waits for it.
func (r *Run) withInstances(crds []model.Change) []model.Change {
	changes := crds
	for _, crd := range crds {
		if crd.Before == nil {
			continue
		}
		group, _, _ := unstructured.NestedString(crd.Before.Object, "spec", "group")
		kind, _, _ := unstructured.NestedString(crd.Before.Object, "spec", "names", "kind")
		instances := r.knownIn(kube.Ref{Group: group, Kind: kind})
		changes = append(changes, instances...)
		// If this runs out, the states read next say what is left.
		_ = wait.PollUntilContextTimeout(r.ctx, 5*time.Millisecond, 30*time.Second, true, func(ctx context.Context) (bool, error) {
			stored, err := r.gate.cluster.Get(ctx, crd.Ref)
			if !kube.Terminating(stored) {
				return true, err
			}
			held := false
			for _, instance := range instances {
				o, err := r.gate.cluster.Get(ctx, r.history.Names.Real(instance.Ref))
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

// awaitEstablished waits for what a real server does to a new CRD by itself, so that the history holds it.
func (r *Run) awaitEstablished(crd kube.Ref) {
	// If this runs out, the CRD is recorded as it is.
	_ = wait.PollUntilContextTimeout(r.ctx, 5*time.Millisecond, 10*time.Second, true, func(ctx context.Context) (bool, error) {
		stored, err := r.gate.cluster.Get(ctx, crd)
		if stored == nil {
			return true, err
		}
		conditions, _, _ := unstructured.NestedSlice(stored.Object, "status", "conditions")
		return slices.ContainsFunc(conditions, func(condition any) bool {
			fields, _ := condition.(map[string]any)
			return fields["type"] == "Established" && fields["status"] == "True" || fields["type"] == "NamesAccepted" && fields["status"] == "False"
		}), nil
	})
}
