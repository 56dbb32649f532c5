package gate

import (
	"context"
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// Read is a read of a cache in the subject's process: a get, or without a name a list.
type Read struct {
	Ref kube.Ref
	// Labels may be nil. Fields only names the gap: its caller applies them.
	Labels labels.Selector
	Fields string
	// Own, if set, reads the subject's own cache and says what that showed. Otherwise the gate plays the cache.
	Own func() []Version
	// Informer is as in a [model.View].
	Informer string

	// Objects is the answer, in order of name. They must not be changed.
	Objects []*kube.Object
	// Reversed tells the caller to hand them on in the opposite order.
	Reversed bool
}

// Version identifies one state of an object.
type Version struct{ Namespace, Name, ResourceVersion string }

// Read waits for its turn, and fills in the answer.
func (e *Entrance) Read(ctx context.Context, read *Read) error {
	s := e.sessionFor(ctx)
	if s == nil {
		return ErrAttemptOver
	}
	return s.Read(ctx, read)
}

// Read is that of an entrance, for this session alone.
func (s *Session) Read(ctx context.Context, read *Read) error {
	q := &Request{read: read, target: read.Ref}
	q.Actor, q.Subject, q.Verb, q.Cached, q.Local, q.Stack = s.Actor, s.Name, terms.Get, true, true, model.Callers()
	if read.Ref.Name == "" {
		q.Verb, q.Selector = terms.List, read.Fields
		if read.Labels != nil && !read.Labels.Empty() {
			q.Selector = joinSelectors(read.Labels.String(), read.Fields)
		}
	}
	return s.park(ctx, q)
}

// OwnCache reports whether the request reads a cache that the subject keeps itself, whose lag is that of its watch.
func (q *Request) OwnCache() bool { return q.read != nil && q.read.Own != nil }

func (r *Run) readCache(q *Request, step *model.Step, direction Direction) (err error) {
	read := q.read
	if read.Own != nil {
		var versions []Version
		r.clock.Do(func() { versions = read.Own() })
		step.View = r.lagOf(q, versions)
		if read.Objects, err = r.statesOf(q.target, versions); err != nil {
			return err
		}
	} else if read.Objects, err = r.stored(q, direction.View); err != nil {
		return err
	}
	read.Reversed, step.Objects, q.reply.Status = direction.Reversed, read.Objects, http.StatusOK
	if direction.Reversed {
		step.Objects = slices.Clone(read.Objects)
		slices.Reverse(step.Objects)
	}
	if q.Verb == terms.Get && len(read.Objects) == 0 {
		q.reply.Status = http.StatusNotFound
	}
	return nil
}

// statesOf finds what a cache showed, in the history or among what the server has by itself.
func (r *Run) statesOf(kind kube.Ref, versions []Version) (states []*kube.Object, err error) {
	h := r.history
	var native []*kube.Object
	for _, version := range versions {
		ref := h.Names.Known(kube.Ref{Group: kind.Group, Kind: kind.Kind, Namespace: version.Namespace, Name: version.Name})
		candidates := []*kube.Object{h.Current(ref)}
		if !h.Knows(ref) {
			if native == nil {
				if native, err = r.native(kind); err != nil {
					return nil, err
				}
			}
			candidates = slices.DeleteFunc(slices.Clone(native), func(o *kube.Object) bool { return kube.RefOf(o) != ref })
		} else if versionOf(candidates[0]) != version.ResourceVersion {
			candidates = append(h.States(ref), h.Initial(ref))
		}
		if i := slices.IndexFunc(candidates, func(o *kube.Object) bool { return o != nil && versionOf(o) == version.ResourceVersion }); i >= 0 {
			states = append(states, candidates[i])
		}
	}
	return states, nil
}

// stored returns what the read selects, now or in a view.
func (r *Run) stored(q *Request, view *model.View) ([]*kube.Object, error) {
	h := r.history
	state := h.Current
	if view != nil {
		state = func(ref kube.Ref) *kube.Object { return h.Before(view.Before, ref) }
	}
	if q.Verb == terms.Get && h.Knows(q.Object) {
		return slices.DeleteFunc([]*kube.Object{state(q.Object)}, func(o *kube.Object) bool { return o == nil }), nil
	}
	native, err := r.native(q.target)
	if err != nil {
		return nil, err
	}
	found := slices.DeleteFunc(slices.Clone(native), func(o *kube.Object) bool {
		return !kube.Covers(q.target, kube.RefOf(o)) || h.Knows(kube.RefOf(o))
	})
	if q.Verb == terms.List {
		for _, ref := range h.KnownOfKind(kube.KindOf(q.Object)) {
			if o := state(ref); o != nil && kube.Covers(q.Object, ref) {
				found = append(found, o)
			}
		}
	}
	if selector := q.read.Labels; selector != nil && !selector.Empty() {
		found = slices.DeleteFunc(found, func(o *kube.Object) bool { return !selector.Matches(labels.Set(o.GetLabels())) })
	}
	slices.SortFunc(found, kube.CompareNames)
	return found, nil
}

// native returns the objects of a kind that the server has by itself, such as the namespace "default".
func (r *Run) native(of kube.Ref) ([]*kube.Object, error) {
	g, h, kind := r.gate, r.history, kube.KindOf(of)
	if known, ok := g.native[kind]; ok {
		return known, nil
	}
	reply, err := g.cluster.API.Do(r.ctx, kube.Request{Method: http.MethodGet, Ref: kube.Ref{Group: kind.Group, Kind: kind.Kind}})
	var list unstructured.UnstructuredList
	if err != nil || !reply.OK() || list.UnmarshalJSON(reply.Body) != nil {
		return nil, err
	}
	var found []*kube.Object
	for i := range list.Items {
		if !h.Knows(h.Names.Known(kube.RefOf(&list.Items[i]))) {
			found = append(found, &list.Items[i])
		}
	}
	// An empty answer holds for every run, unless this world or this run has taken an object over.
	if len(found) == 0 && kind != kube.NamespaceKind && g.cluster.Repeatable() {
		g.native[kind] = nil
	}
	return found, nil
}

// Resource returns what the server offers for a kind, if it does.
func (e *Entrance) Resource(ctx context.Context, kind schema.GroupKind) (resource kube.Resource, known bool) {
	if found, ok := e.resources.Load(kind); ok {
		return found.(kube.Resource), true
	}
	if s := e.sessionFor(ctx); s != nil {
		s.run.clock.Outside(func() {
			var err error
			resource, err = e.gate.cluster.API.Catalog.ByKind(kind)
			known = err == nil
		})
	}
	if known {
		e.resources.Store(kind, resource)
	}
	return resource, known
}
