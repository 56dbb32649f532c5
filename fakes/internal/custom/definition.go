// Package custom serves custom resources with the handler of k8s.io/apiextensions-apiserver.
package custom

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver"
	listers "k8s.io/apiextensions-apiserver/pkg/client/listers/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/controller/finalizer"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/util/webhook"
	"k8s.io/client-go/tools/cache"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/utils/lru"

	"github.com/racer/racer/fakes/internal/builtin"
	"github.com/racer/racer/fakes/internal/served"
	"github.com/racer/racer/fakes/internal/store"
)

// Definition is a CRD made ready to serve. It holds no objects, so servers share it.
type Definition struct {
	// Resources has one entry per served version.
	Resources []*served.Resource
	// Prefix starts the keys of its objects in the store.
	Prefix string

	crd *apiextensionsv1.CustomResourceDefinition
	// conversion is nil unless the CRD has a conversion webhook, which crd leaves out.
	conversion *apiextensionsv1.CustomResourceConversion
	build      func() (*handlers, error)
}

type handlers struct {
	http.Handler
	views   map[string]*store.View
	deleter finalizer.ListerCollectionDeleter
}

var compiled = lru.New(1024)

// Compile returns the definition for a valid, defaulted CRD; the same one for equal CRDs.
func Compile(crd *apiextensionsv1.CustomResourceDefinition) (*Definition, error) {
	terminating := crd.DeletionTimestamp != nil
	encoded, err := json.Marshal(crd.Spec)
	if err != nil {
		return nil, err
	}
	key := sha256.Sum256(fmt.Append(encoded, terminating))
	if known, ok := compiled.Get(key); ok {
		return known.(*Definition), nil
	}
	d := &Definition{Prefix: builtin.Prefix(crd.Spec.Group + "/" + crd.Spec.Names.Plural), crd: established(crd), conversion: webhookConversion(crd)}
	d.build = sync.OnceValues(func() (*handlers, error) { return d.newHandlers(d.crd, nil) })
	for _, version := range d.crd.Spec.Versions {
		if version.Served {
			resource := d.resource(version)
			if d.conversion != nil && !version.Storage {
				resource.Gap = d.conversionGap
			}
			d.Resources = append(d.Resources, resource)
		}
	}
	compiled.Add(key, d)
	return d, nil
}

// conversionGap is the gap of a version that a webhook converts to and from, once there is something to convert.
func (d *Definition) conversionGap(req *http.Request, _ *request.RequestInfo) string {
	if convertersFrom(req.Context()) != nil || len(store.From(req.Context()).List(d.Prefix)) == 0 {
		return ""
	}
	return UncalledWebhook(d.crd.Spec.Names.Plural + "." + d.crd.Spec.Group)
}

// UncalledWebhook is the gap of a CRD whose objects a real server would have converted with its webhook.
func UncalledWebhook(crd string) string {
	return fmt.Sprintf("The fake does not call the conversion webhook of %s; it only rewrites apiVersion.", crd)
}

// established returns the CRD as the handler should see it: long established,
// since it delays creates for a new one, and with no webhook to call.
func established(crd *apiextensionsv1.CustomResourceDefinition) *apiextensionsv1.CustomResourceDefinition {
	ready := &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: crd.Name, DeletionTimestamp: crd.DeletionTimestamp},
		Spec:       *crd.Spec.DeepCopy(),
	}
	ready.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.NoneConverter}
	ready.Status.AcceptedNames = ready.Spec.Names
	ready.Status.Conditions = []apiextensionsv1.CustomResourceDefinitionCondition{
		{Type: apiextensionsv1.Established, Status: apiextensionsv1.ConditionTrue},
	}
	if crd.DeletionTimestamp != nil {
		apihelpers.SetCRDCondition(ready, apiextensionsv1.CustomResourceDefinitionCondition{Type: apiextensionsv1.Terminating, Status: apiextensionsv1.ConditionTrue})
	}
	return ready
}

func (d *Definition) resource(version apiextensionsv1.CustomResourceDefinitionVersion) *served.Resource {
	names := d.crd.Spec.Names
	r := &served.Resource{
		GroupVersionResource: schema.GroupVersionResource{Group: d.crd.Spec.Group, Version: version.Name, Resource: names.Plural},
		Kind:                 names.Kind,
		Singular:             names.Singular,
		Namespaced:           d.crd.Spec.Scope == apiextensionsv1.NamespaceScoped,
		ShortNames:           names.ShortNames,
		Categories:           names.Categories,
		Verbs:                served.AllVerbs,
		Prefix:               d.Prefix,
		Backend: func() (served.Backend, error) {
			built, err := d.build()
			if err != nil {
				return served.Backend{}, err
			}
			return served.Backend{Handler: d.converting(built.Handler), View: built.views[version.Name]}, nil
		},
	}
	if sub := version.Subresources; sub != nil && sub.Scale != nil {
		r.Subresources = append(r.Subresources, "scale")
	}
	if sub := version.Subresources; sub != nil && sub.Status != nil {
		r.Subresources = append(r.Subresources, "status")
	}
	return r
}

func (d *Definition) newHandlers(crd *apiextensionsv1.CustomResourceDefinition, calls webhook.AuthenticationInfoResolverWrapper) (*handlers, error) {
	informer := fixedInformer{cache.NewSharedIndexInformer(&cache.ListWatch{}, crd, 0, nil)}
	if err := informer.informer.GetIndexer().Add(crd); err != nil {
		return nil, err
	}
	built := &handlers{views: map[string]*store.View{}}
	options := store.Options{Prefix: d.Prefix, Codec: unstructured.UnstructuredJSONScheme, Opened: func(view *store.View) {
		view.Kind = view.New().GetObjectKind().GroupVersionKind()
		view.CallsWebhook = calls != nil
		built.views[view.Kind.Version] = view
	}}
	// An empty, non-nil set of shared schemas is what turns on typed server-side apply.
	handler, err := apiserver.NewCustomResourceDefinitionHandler(nil, nil, informer, http.HandlerFunc(served.NotFound), options,
		builtin.Admission, nil, nil, calls, 1, authorizerfactory.NewAlwaysAllowAuthorizer(),
		time.Minute, served.MinWatchTimeout, map[string]*spec.Schema{}, served.MaxBodyBytes)
	if err != nil {
		return nil, err
	}
	built.Handler = handler
	built.deleter, err = handler.GetCustomResourceListerCollectionDeleter(crd)
	return built, err
}

// DeleteObjects deletes the definition's objects. Those with finalizers stay, terminating.
func (d *Definition) DeleteObjects(ctx context.Context) error {
	built, err := d.build()
	if err != nil {
		return err
	}
	done := map[string]bool{}
	for _, entry := range store.From(ctx).List(d.Prefix) {
		namespace, _, err := cache.SplitMetaNamespaceKey(entry.Name(d.Prefix))
		if err != nil {
			return err
		}
		if done[namespace] {
			continue
		}
		done[namespace] = true
		if _, err := built.deleter.DeleteCollection(request.WithNamespace(ctx, namespace), rest.ValidateAllObjectFunc, &metav1.DeleteOptions{}, nil); err != nil {
			return err
		}
	}
	return nil
}

// fixedInformer is never run: its index holds the one CRD that a handler serves.
type fixedInformer struct{ informer cache.SharedIndexInformer }

func (f fixedInformer) Informer() cache.SharedIndexInformer { return f.informer }

func (f fixedInformer) Lister() listers.CustomResourceDefinitionLister {
	return listers.NewCustomResourceDefinitionLister(f.informer.GetIndexer())
}
