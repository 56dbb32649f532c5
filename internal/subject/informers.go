package subject

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/sim/gate"
)

// scheduledCache is a manager's real cache, less what makes it differ from run
// to run: its reads and its handlers wait for the scheduler, and its lists are sorted.
type scheduledCache struct {
	cache.Cache
	session *gate.Session
	options cache.Options
	// synced holds the informers that have been read, and so will not block.
	synced sync.Map
}

func scheduled(session *gate.Session, build cache.NewCacheFunc) cache.NewCacheFunc {
	return func(config *rest.Config, options cache.Options) (cache.Cache, error) {
		inner, err := build(config, options)
		return &scheduledCache{Cache: inner, session: session, options: options}, err
	}
}

// read waits for its turn, and then has look read the cache.
func (c *scheduledCache) read(ctx context.Context, into runtime.Object, read *gate.Read, look func() ([]runtime.Object, error)) (err error) {
	kind, err := apiutil.GVKForObject(into, c.options.Scheme)
	if err != nil {
		return err
	}
	type informer struct {
		kind      schema.GroupVersionKind
		goType    reflect.Type
		namespace string
	}
	this := informer{kind, reflect.TypeOf(into), read.Ref.Namespace}
	if _, synced := c.synced.Load(this); !synced {
		// The first read of a kind starts its informer, which needs the scheduler itself.
		if _, err := look(); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
		c.synced.Store(this, true)
	}
	if meta.IsListType(into) {
		kind.Kind = strings.TrimSuffix(kind.Kind, "List")
	}
	if namespaced, err := apiutil.IsGVKNamespaced(kind, c.options.Mapper); err == nil && !namespaced {
		read.Ref.Namespace = ""
	}
	read.Ref.Group, read.Ref.Kind = kind.Group, kind.Kind
	switch into.(type) {
	case *metav1.PartialObjectMetadata, *metav1.PartialObjectMetadataList:
		read.Informer = "metadata"
	case runtime.Unstructured:
		read.Informer = "unstructured"
	}
	read.Own = func() (versions []gate.Version) {
		var found []runtime.Object
		found, err = look()
		for _, o := range found {
			m := o.(client.Object)
			versions = append(versions, gate.Version{Namespace: m.GetNamespace(), Name: m.GetName(), ResourceVersion: m.GetResourceVersion()})
		}
		return versions
	}
	if refusal := c.session.Read(ctx, read); refusal != nil {
		return refusal
	}
	return err
}

func (c *scheduledCache) Get(ctx context.Context, key client.ObjectKey, o client.Object, options ...client.GetOption) error {
	if key.Name == "" {
		return c.Cache.Get(ctx, key, o, options...)
	}
	// Into a copy, since an early look may find what the one that counts does not.
	var found client.Object
	read := &gate.Read{Ref: kube.Ref{Namespace: key.Namespace, Name: key.Name}}
	err := c.read(ctx, o, read, func() ([]runtime.Object, error) {
		found = reflect.New(reflect.TypeOf(o).Elem()).Interface().(client.Object)
		found.GetObjectKind().SetGroupVersionKind(o.GetObjectKind().GroupVersionKind())
		if err := c.Cache.Get(ctx, key, found, options...); err != nil {
			return nil, err
		}
		return []runtime.Object{found}, nil
	})
	if err == nil {
		reflect.ValueOf(o).Elem().Set(reflect.ValueOf(found).Elem())
	}
	return err
}

func (c *scheduledCache) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	asked := (&client.ListOptions{}).ApplyOptions(options)
	read, limit := &gate.Read{Ref: kube.Ref{Namespace: asked.Namespace}, Labels: asked.LabelSelector}, int(asked.Limit)
	if asked.FieldSelector != nil {
		read.Fields = asked.FieldSelector.String()
	}
	asked.Limit = 0
	var items []runtime.Object
	err := c.read(ctx, list, read, func() (_ []runtime.Object, err error) {
		if err := c.Cache.List(ctx, list, asked); err != nil {
			return nil, err
		}
		items, err = meta.ExtractListWithAlloc(list)
		slices.SortFunc(items, func(a, b runtime.Object) int { return strings.Compare(nameOf(a), nameOf(b)) })
		return items, err
	})
	if err != nil {
		return err
	}
	if read.Reversed {
		slices.Reverse(items)
	}
	if limit > 0 {
		items = items[:min(len(items), limit)]
	}
	return meta.SetList(list, items)
}

func nameOf(o any) string {
	name, _ := toolscache.DeletionHandlingMetaNamespaceKeyFunc(o)
	return name
}

func (c *scheduledCache) GetInformer(ctx context.Context, o client.Object, options ...cache.InformerGetOption) (cache.Informer, error) {
	kind, err := apiutil.GVKForObject(o, c.options.Scheme)
	if err != nil {
		return nil, err
	}
	inner, err := c.Cache.GetInformer(ctx, o, options...)
	if err != nil {
		return nil, c.noting(kind, err)
	}
	return &scheduledInformer{Informer: inner, session: c.session, kind: kind}, nil
}

func (c *scheduledCache) IndexField(ctx context.Context, o client.Object, field string, extract client.IndexerFunc) error {
	kind, err := apiutil.GVKForObject(o, c.options.Scheme)
	if err != nil {
		return err
	}
	return c.noting(kind, c.Cache.IndexField(ctx, o, field, extract))
}

func (c *scheduledCache) noting(kind schema.GroupVersionKind, err error) error {
	if meta.IsNoMatchError(err) {
		c.session.Lacks(kind)
	}
	return err
}

func (c *scheduledCache) GetInformerForKind(ctx context.Context, kind schema.GroupVersionKind, options ...cache.InformerGetOption) (cache.Informer, error) {
	inner, err := c.Cache.GetInformerForKind(ctx, kind, options...)
	if err != nil {
		return nil, err
	}
	return &scheduledInformer{Informer: inner, session: c.session, kind: kind}, nil
}

type scheduledInformer struct {
	cache.Informer
	session *gate.Session
	kind    schema.GroupVersionKind
}

func (i *scheduledInformer) AddEventHandler(handler toolscache.ResourceEventHandler) (toolscache.ResourceEventHandlerRegistration, error) {
	return i.Informer.AddEventHandler(i.scheduled(handler))
}

func (i *scheduledInformer) AddEventHandlerWithResyncPeriod(handler toolscache.ResourceEventHandler, period time.Duration) (toolscache.ResourceEventHandlerRegistration, error) {
	return i.Informer.AddEventHandlerWithResyncPeriod(i.scheduled(handler), period)
}

func (i *scheduledInformer) AddEventHandlerWithOptions(handler toolscache.ResourceEventHandler, options toolscache.HandlerOptions) (toolscache.ResourceEventHandlerRegistration, error) {
	return i.Informer.AddEventHandlerWithOptions(i.scheduled(handler), options)
}

func (i *scheduledInformer) scheduled(handler toolscache.ResourceEventHandler) *scheduledHandler {
	i.session.Handles(i.kind.GroupKind())
	return &scheduledHandler{i, handler}
}

// scheduledHandler hands an informer's notifications to the scheduler, which calls the real handler with one at a time.
type scheduledHandler struct {
	informer *scheduledInformer
	inner    toolscache.ResourceEventHandler
}

func (h *scheduledHandler) notify(initial bool, order string, call func()) {
	session := h.informer.session
	session.Notify(gate.Notice{Handler: h, Initial: initial, Order: fmt.Sprint(h.informer.kind.GroupKind(), " ", order), Call: func() {
		if err := Shielded(func() error { call(); return nil }); err != nil {
			session.Panic(err)
		}
	}})
}

func (h *scheduledHandler) OnAdd(o any, initial bool) {
	order := "2"
	if initial {
		// An informer hands these out in the order of a map.
		order = "1" + nameOf(o)
		h.informer.session.AwaitHandlers(h.informer.kind.GroupKind())
	}
	h.notify(initial, order, func() { h.inner.OnAdd(o, initial) })
}

func (h *scheduledHandler) OnUpdate(before, after any) {
	h.notify(false, "2", func() { h.inner.OnUpdate(before, after) })
}

func (h *scheduledHandler) OnDelete(o any) { h.notify(false, "2", func() { h.inner.OnDelete(o) }) }
