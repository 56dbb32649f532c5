package subject

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/sim/gate"
)

// cachedClient reads like a manager's client: typed reads may lag and may use
// field indexes, and unstructured ones go to the server.
type cachedClient struct {
	client.WithWatch
	access       *Access
	impersonates bool
	decoded      decoded
}

// route says how a read is made.
type route struct {
	kind schema.GroupVersionKind
	// cached is set if a cache answers, and direct if the gate can play that from the run's record.
	cached, direct bool
	resource       kube.Resource
}

func (c *cachedClient) route(ctx context.Context, o runtime.Object) (r route, err error) {
	if r.kind, err = c.GroupVersionKindFor(o); err != nil {
		return r, err
	}
	if meta.IsListType(o) {
		r.kind.Kind = strings.TrimSuffix(r.kind.Kind, "List")
	}
	_, live := o.(runtime.Unstructured)
	r.cached = !live && c.access.Caching != NoCache
	if r.cached && !c.impersonates {
		// The server converts between versions, and checks a user's rights.
		resource, known := c.access.Resource(ctx, r.kind.GroupKind())
		r.resource, r.direct = resource, known && resource.Version == r.kind.Version && gate.Records(resource.GroupResource())
	}
	return r, nil
}

func (r route) context(ctx context.Context) context.Context {
	if r.cached {
		return gate.Cached(ctx)
	}
	return ctx
}

func (r route) ref(namespace, name string) kube.Ref {
	if !r.resource.Namespaced {
		namespace = ""
	}
	return kube.Ref{Group: r.kind.Group, Kind: r.kind.Kind, Namespace: namespace, Name: name}
}

func (c *cachedClient) Get(ctx context.Context, key client.ObjectKey, o client.Object, options ...client.GetOption) error {
	r, err := c.route(ctx, o)
	if err != nil {
		return err
	}
	if !r.direct {
		if err := c.WithWatch.Get(r.context(ctx), key, o, options...); err != nil {
			return err
		}
		// A cache does this and a live client does not; reconcilers rely on it for owner references.
		o.GetObjectKind().SetGroupVersionKind(r.kind)
		return nil
	}
	read := &gate.Read{Ref: r.ref(key.Namespace, key.Name)}
	if key.Name != "" {
		if err := c.access.Read(ctx, read); err != nil {
			return err
		}
	}
	if len(read.Objects) == 0 {
		return apierrors.NewNotFound(schema.GroupResource{Group: r.kind.Group, Resource: r.kind.Kind}, key.Name)
	}
	typed, err := c.decoded.as(reflect.TypeOf(o).Elem(), read.Objects[0])
	if err == nil {
		reflect.ValueOf(o).Elem().Set(reflect.ValueOf(typed).Elem())
	}
	return err
}

func (c *cachedClient) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	r, err := c.route(ctx, list)
	if err != nil {
		return err
	}
	itemsPointer, err := meta.GetItemsPtr(list)
	if err != nil {
		return err
	}
	itemType, asked := reflect.TypeOf(itemsPointer).Elem().Elem(), (&client.ListOptions{}).ApplyOptions(options)
	strict := r.cached && c.access.Caching == Strict
	if strict && asked.Continue != "" {
		return errors.New("continue list option is not supported by the cache; page through Env.APIReader")
	}
	if strict {
		// A cache does not look at them.
		asked.Raw = nil
	}
	indexed, err := takeIndexed(c.access.Scenario.Indexes, r.kind, itemType, asked, strict)
	if err != nil {
		return err
	}
	limit := asked.Limit
	if strict || len(indexed) > 0 {
		// A page could hold none of what the index picks.
		asked.Limit = 0
	}
	var items []runtime.Object
	if r.direct && asked.FieldSelector == nil && asked.Limit == 0 && asked.Continue == "" && asked.Raw == nil {
		items, err = c.listDirectly(ctx, r, itemType, asked)
	} else if err = c.WithWatch.List(r.context(ctx), list, asked); err == nil {
		items, err = meta.ExtractList(list)
	}
	if err != nil {
		return err
	}
	items = slices.DeleteFunc(items, func(item runtime.Object) bool {
		item.GetObjectKind().SetGroupVersionKind(r.kind)
		o := item.(client.Object)
		// A cache finds nothing of a cluster-scoped kind in a namespace.
		return !indexed.keep(o) || strict && asked.Namespace != "" && o.GetNamespace() != asked.Namespace
	})
	if strict && limit > 0 {
		items = items[:min(len(items), int(limit))]
	}
	if strict {
		// So a loop over pages fails, and does not take the first page for the whole.
		list.SetContinue("continue-not-supported")
	}
	return meta.SetList(list, items)
}

func (c *cachedClient) listDirectly(ctx context.Context, r route, itemType reflect.Type, asked *client.ListOptions) ([]runtime.Object, error) {
	read := &gate.Read{Ref: r.ref(asked.Namespace, ""), Labels: asked.LabelSelector}
	if err := c.access.Read(ctx, read); err != nil {
		return nil, err
	}
	if itemType.Kind() == reflect.Pointer {
		itemType = itemType.Elem()
	}
	items := make([]runtime.Object, 0, len(read.Objects))
	for _, o := range read.Objects {
		typed, err := c.decoded.as(itemType, o)
		if err != nil {
			return nil, err
		}
		items = append(items, typed)
	}
	if read.Reversed {
		slices.Reverse(items)
	}
	return items, nil
}
