package builtin

import (
	"context"
	"errors"
	"net/http"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/registry/generic/registry"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/storage/names"

	"github.com/racer/racer/fakes/internal/merging"
	"github.com/racer/racer/fakes/internal/served"
	"github.com/racer/racer/fakes/internal/store"
	"github.com/racer/racer/internal/kinds"
	"github.com/racer/racer/internal/kubeversion"
)

func (k *kind) backend() (served.Backend, error) {
	scheme, err := k.newScheme()
	if err != nil {
		return served.Backend{}, err
	}
	main := endpoint{
		scheme: scheme, resource: k.gvr(), kind: k.gvk(), hub: k.groupVersion(), namespaced: !k.is(clusterScoped),
		types: func() (managedfields.TypeConverter, error) { return merging.TypeConverter(scheme, k.gvk()) },
	}
	if k.is(review) {
		return served.Backend{Handler: reviewHandler(main)}, nil
	}
	objects, view, err := k.newRegistry(scheme)
	if err != nil {
		return served.Backend{}, err
	}
	main.storage = objects
	if k.gvr() == namespaces {
		main.storage = newNamespaceRegistry(objects)
	}
	routes := bySubresource{"": main.handler()}
	for _, name := range k.subresources() {
		routes[name], err = k.subresourceHandler(main, name, objects)
		if err != nil {
			return served.Backend{}, err
		}
	}
	for _, name := range k.unserved {
		routes[name] = http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			served.NotImplemented(w, req, k.notServed(name))
		})
	}
	return served.Backend{Handler: routes, View: view}, nil
}

// newScheme is private to the kind, because users add their own types and defaults to client-go's.
func (k *kind) newScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, schema.GroupVersion{Version: "v1"})
	kubeversion.AddToScheme(scheme, k.groupVersion())
	if err := k.addFieldLabels(scheme, k.gvk()); err != nil {
		return nil, err
	}
	if k.is(hasScale) {
		scheme.AddKnownTypes(autoscalingv1.SchemeGroupVersion, &autoscalingv1.Scale{})
	}
	object, err := scheme.New(k.gvk())
	if err == nil {
		scheme.AddTypeDefaultingFunc(object, func(object any) { k.applyDefaults(object.(runtime.Object)) })
	}
	return scheme, err
}

func (k *kind) applyDefaults(object runtime.Object) {
	kinds.Default(object)
	if k.setDefaults != nil {
		k.setDefaults(object)
	}
}

func (k *kind) newRegistry(scheme *runtime.Scheme) (*registry.Store, *store.View, error) {
	object, objectErr := scheme.New(k.gvk())
	list, listErr := scheme.New(k.groupVersion().WithKind(k.name + "List"))
	if err := errors.Join(objectErr, listErr); err != nil {
		return nil, nil, err
	}
	rules := strategy{ObjectTyper: scheme, NameGenerator: names.SimpleNameGenerator, kind: k}
	objects := &registry.Store{
		NewFunc:                   object.DeepCopyObject,
		NewListFunc:               list.DeepCopyObject,
		DefaultQualifiedResource:  k.gvr().GroupResource(),
		SingularQualifiedResource: schema.GroupResource{Group: k.group, Resource: strings.ToLower(k.name)},
		PredicateFunc:             k.predicate,
		CreateStrategy:            rules,
		DeleteStrategy:            rules,
		ReturnDeletedObject:       k.is(returnsDeleted),
		TableConvertor:            rest.NewDefaultTableConvertor(k.gvr().GroupResource()),
	}
	if k.name == "Pod" {
		objects.DeleteStrategy = podStrategy{rules}
	}
	if err := rules.governUpdates(objects); err != nil {
		return nil, nil, err
	}
	var view *store.View
	err := objects.CompleteWithOptions(&generic.StoreOptions{RESTOptions: store.Options{
		Prefix: Prefix(k.plural),
		Codec:  storageCodec{k.storedAs},
		Opened: func(opened *store.View) { view, opened.Kind = opened, k.gvk() },
	}})
	return objects, view, err
}

func (k *kind) subresourceHandler(main endpoint, name string, objects *registry.Store) (http.Handler, error) {
	switch name {
	case "binding":
		return bindingHandler(main, objects)
	case "eviction":
		return evictionHandler(main, objects)
	}
	e, err := k.subresourceEndpoint(main, name, objects)
	return e.handler(), err
}

func (k *kind) subresourceEndpoint(e endpoint, name string, objects *registry.Store) (endpoint, error) {
	e.subresource = name
	if name == "scale" {
		e.kind, e.hub = autoscalingv1.SchemeGroupVersion.WithKind("Scale"), autoscalingv1.SchemeGroupVersion
		e.storage = scaleRegistry{parents: objects, version: k.groupVersion()}
		e.types = func() (managedfields.TypeConverter, error) { return managedfields.NewDeducedTypeConverter(), nil }
		return e, nil
	}
	rules := strategy{ObjectTyper: e.scheme, kind: k, subresource: name}
	partial := *objects
	e.storage = existingOnly{&partial}
	return e, rules.governUpdates(&partial)
}

// existingOnly keeps an apply to a subresource from creating the object.
type existingOnly struct{ *registry.Store }

func (e existingOnly) Update(ctx context.Context, name string, update rest.UpdatedObjectInfo, validateCreate rest.ValidateObjectFunc,
	validateUpdate rest.ValidateObjectUpdateFunc, _ bool, options *metav1.UpdateOptions) (runtime.Object, bool, error) {
	return e.Store.Update(ctx, name, update, validateCreate, validateUpdate, false, options)
}
