package deletion

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/racer/racer/internal/controlplane"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/terms"
	"github.com/racer/racer/reports"
)

const (
	pollInterval = 100 * time.Millisecond
	// limit only ever ends in an error: no outcome rests on time.
	limit = 3 * time.Minute
)

// follow waits for what comes of the user's accepted calls.
func (s *stage) follow(ctx context.Context, route route) (sequel *Cell, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("nothing was settled in %s", limit))
	defer cancel()
	log, err := s.plane.OpenRefusalLog()
	if err != nil {
		return nil, err
	}
	defer log.Close()
	w := &watcher{stage: s, route: route, log: log}
	// The first look comes before the controllers start, so that their first refusals count.
	if sequel, err = w.look(ctx); sequel != nil || err != nil {
		return sequel, err
	}
	await := func(ctx context.Context) error {
		for sequel == nil && err == nil {
			select {
			case <-ctx.Done():
			case <-time.After(pollInterval):
				sequel, err = w.look(ctx)
			}
			if ctx.Err() != nil {
				err = fmt.Errorf("waiting for the deletion to finish or be refused: %w", context.Cause(ctx))
			}
		}
		return err
	}
	if route.manager == nil {
		err = await(ctx)
	} else if err = s.plane.Settle(ctx); err == nil {
		err = s.plane.WithControllerManager(ctx, *route.manager, await)
	}
	return sequel, err
}

// A watcher tells a deletion that has finished, or never will, from one that is under way.
type watcher struct {
	*stage
	route route
	log   *controlplane.RefusalLog

	// left holds the objects of the world that were there at the last look.
	left map[kube.Ref]*kube.Object
	// changed is when left was last seen to shrink, and refusals are of the requests made since.
	changed  time.Time
	refusals []controlplane.Refusal
}

// look returns nil while the deletion is under way.
func (w *watcher) look(ctx context.Context) (*Cell, error) {
	// The log is read first: the objects then show all that was done before its last entry.
	logged, err := w.log.Next()
	if err != nil {
		return nil, err
	}
	left, err := w.remaining(ctx)
	if err != nil {
		return nil, err
	}
	if w.left == nil || len(left) != len(w.left) {
		w.changed = time.Now()
	}
	w.left = left
	w.refusals = slices.DeleteFunc(append(w.refusals, logged...), func(r controlplane.Refusal) bool { return r.Received.Before(w.changed) })

	if finished, err := w.finished(ctx); err != nil {
		return nil, err
	} else if finished {
		return &Cell{Outcome: Deleted}, nil
	}
	return w.hang()
}

// remaining also removes the finalizers of terminating objects, as their absent controllers would.
func (w *watcher) remaining(ctx context.Context) (map[kube.Ref]*kube.Object, error) {
	left := map[kube.Ref]*kube.Object{}
	for _, given := range w.world {
		ref := kube.RefOf(given)
		o, err := w.cluster.Get(ctx, ref)
		if err != nil {
			return nil, err
		}
		if o == nil {
			continue
		}
		if left[ref] = o; kube.Terminating(o) && len(o.GetFinalizers()) > 0 {
			err := w.cluster.API.Call(ctx, kube.Request{Method: http.MethodPatch, Ref: ref, Body: []byte(`{"metadata":{"finalizers":null}}`)})
			if err != nil && !apierrors.IsNotFound(err) {
				return nil, fmt.Errorf("removing the finalizers of %s: %w", ref, err)
			}
		}
	}
	return left, nil
}

func (w *watcher) finished(ctx context.Context) (bool, error) {
	if w.route.path.emptiesNamespace() {
		namespace, err := w.cluster.Get(ctx, w.namespace())
		return namespace == nil, err
	}
	// Some kinds, such as Namespace and Pod, linger once their deletion is past stopping.
	o := w.left[w.object]
	return o == nil || kube.Terminating(o), nil
}

// hang returns a cell once every controller that could still act has been refused.
func (w *watcher) hang() (*Cell, error) {
	if !w.route.path.emptiesNamespace() {
		refusals, err := w.refusalsOf(w.object, false)
		if len(refusals) == 0 {
			return nil, err
		}
		return hanging(w.object, refusals[0]), nil
	}
	var cell *Cell
	for _, ref := range slices.SortedFunc(maps.Keys(w.left), kube.CompareRefs) {
		if ref.Namespace != w.object.Namespace {
			continue
		}
		// The collector may yet take what the namespace controller cannot.
		byName, err := w.refusalsOf(ref, false)
		if err != nil || kube.Terminating(w.left[ref]) || w.orphaned(w.left[ref]) && len(byName) == 0 {
			return nil, err
		}
		// Between two refusals lies a whole pass over the namespace that removed nothing.
		passes, err := w.refusalsOf(ref, true)
		if err != nil {
			return nil, err
		}
		if len(passes) >= 2 && (cell == nil || ref == w.object) {
			cell = hanging(kube.Ref{Group: ref.Group, Kind: ref.Kind, Namespace: ref.Namespace}, passes[0])
		}
	}
	return cell, nil
}

// refusalsOf returns the refused deletes of the object, or those of its collection.
func (w *watcher) refusalsOf(ref kube.Ref, collection bool) ([]controlplane.Refusal, error) {
	resource, err := w.cluster.API.Catalog.ByKind(kube.KindOf(ref))
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(w.refusals), func(r controlplane.Refusal) bool {
		// The audit log gives a namespace its own name as its namespace.
		elsewhere := resource.Namespaced && r.Namespace != ref.Namespace
		return r.Resource != resource.GroupResource() || elsewhere || r.Collection != collection || !collection && r.Name != ref.Name
	}), nil
}

func (w *watcher) orphaned(o *kube.Object) bool {
	owners := o.GetOwnerReferences()
	for _, other := range w.left {
		if slices.ContainsFunc(owners, func(owner metav1.OwnerReference) bool { return owner.UID == other.GetUID() }) {
			return false
		}
	}
	return len(owners) > 0
}

func hanging(target kube.Ref, refusal controlplane.Refusal) *Cell {
	step := reports.Step{
		Actor: terms.Collector, User: refusal.User, Verb: verbOf(kube.Request{Ref: target}), Object: target, Status: refusal.Status, Summary: "denied",
	}
	return &Cell{Outcome: Hangs, Reason: fmt.Sprintf("%s was refused: %s", refusal.User, refusal.Message), Steps: []reports.Step{step}}
}
