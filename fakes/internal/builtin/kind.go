// Package builtin serves Kubernetes' own kinds with the handlers of
// k8s.io/apiserver. Their real strategies cannot be imported, so a table
// states how each kind behaves.
package builtin

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/racer/racer/fakes/internal/served"
	"github.com/racer/racer/internal/kubeversion"
)

type trait uint

const (
	clusterScoped trait = 1 << iota
	hasStatus
	hasScale
	countsGeneration
	generationFromZero
	anyFinalizer   // a finalizer needs no domain
	needsVersion   // an update must carry a resourceVersion
	createOnUpdate // an update of an absent object creates it
	returnsDeleted // a delete answers with the object, not a Status
	keepsStatusOnCreate
	orphansByDefault
	notCollected    // propagation policies are ignored
	statusKeepsMeta // a status write cannot change metadata
	inAll           // of `kubectl get all`
	inExtensions    // of `kubectl get api-extensions`
	review          // answered, never stored
)

type kind struct {
	name, plural, short string
	traits              trait
	// version defaults to the most mature one that client-go has.
	version string
	// validName defaults to a DNS subdomain.
	validName validation.ValidateNameFunc
	// selectable are the field selectors beyond name and namespace.
	selectable []string
	// unserved are the subresources that only a real server has.
	unserved []string
	// storedAs is set where another version of the kind is the stored one.
	storedAs *conversion

	// setDefaults adds to those of package kinds.
	setDefaults func(object runtime.Object)
	// onCreate and onUpdate make the changes that no field manager comes to own.
	onCreate func(ctx context.Context, object runtime.Object)
	onUpdate func(ctx context.Context, object, old runtime.Object)
	// validate is for creates and updates alike.
	validate       func(ctx context.Context, object runtime.Object) field.ErrorList
	validateUpdate func(object, old runtime.Object) field.ErrorList

	group string
}

type group struct {
	name  string
	kinds []kind
}

// when gives traits that a kind has only in some releases of Kubernetes.
func when(inThisRelease bool, t trait) trait {
	if inThisRelease {
		return t
	}
	return 0
}

func (k *kind) is(t trait) bool { return k.traits&t != 0 }

func (k *kind) groupVersion() schema.GroupVersion {
	return schema.GroupVersion{Group: k.group, Version: k.version}
}

func (k *kind) gvk() schema.GroupVersionKind { return k.groupVersion().WithKind(k.name) }

func (k *kind) gvr() schema.GroupVersionResource { return k.groupVersion().WithResource(k.plural) }

// Prefix returns the start of the store's keys for a built-in resource.
func Prefix(plural string) string { return "/registry/" + plural }

// Resources returns the built-in resources.
var Resources = sync.OnceValue(func() []*served.Resource {
	var resources []*served.Resource
	versions := kubeversion.MostMatureVersions()
	for _, group := range groups() {
		for _, k := range group.kinds {
			mature, inThisRelease := versions[schema.GroupKind{Group: group.name, Kind: k.name}]
			if inThisRelease {
				k.group, k.version = group.name, cmp.Or(k.version, mature)
				resources = append(resources, k.resource())
			}
		}
	}
	return append(resources, definitions())
})

// Successor returns the resource to use in place of a version that is not served, or nil. name is a kind or its plural.
func Successor(group, name string) *served.Resource {
	for _, r := range Resources() {
		// The kinds of the group extensions moved to others.
		if (r.Kind == name || r.Resource == name) && (r.Group == group || group == "extensions") {
			return r
		}
	}
	return nil
}

func (k *kind) resource() *served.Resource {
	r := &served.Resource{
		GroupVersionResource: k.gvr(),
		Kind:                 k.name,
		Singular:             strings.ToLower(k.name),
		Namespaced:           !k.is(clusterScoped),
		ShortNames:           strings.Fields(k.short),
		Verbs:                served.AllVerbs,
		Subresources:         k.subresources(),
		Prefix:               Prefix(k.plural),
		Backend:              sync.OnceValues(k.backend),
		Gap:                  k.gap,
	}
	switch {
	case k.is(review):
		r.Verbs = []string{"create"}
	case k.name == "Namespace":
		r.Verbs = slices.DeleteFunc(slices.Clone(r.Verbs), func(verb string) bool { return verb == "deletecollection" })
	case k.is(inAll):
		r.Categories = []string{"all"}
	case k.is(inExtensions):
		r.Categories = []string{"api-extensions"}
	}
	return r
}

func (k *kind) subresources() []string {
	var names []string
	switch {
	case k.is(hasScale):
		names = append(names, "scale")
	case k.name == "Pod":
		names = append(names, "binding", "eviction")
	case k.name == "Namespace":
		names = append(names, "finalize")
	case k.name == "CertificateSigningRequest":
		names = append(names, "approval")
	}
	if k.is(hasStatus) {
		names = append(names, "status")
	}
	return names
}

func (k *kind) gap(req *http.Request, info *request.RequestInfo) string {
	switch {
	case slices.Contains(k.unserved, info.Subresource):
		return k.notServed(info.Subresource)
	case k.is(review) && k.name != "SelfSubjectAccessReview": // An administrator may do anything on a real server too.
		return fmt.Sprintf("The fake has no authentication or RBAC, so it cannot judge a %s.", k.name)
	case k.storedAs != nil && k.storedAs.loses != nil && k.storedAs.loses(req.Context(), info):
		return k.storedAs.loss
	case !strings.Contains(req.URL.RawQuery, "fieldSelector"):
		return ""
	}
	selector, err := fields.ParseSelector(req.URL.Query().Get("fieldSelector"))
	if err != nil {
		return ""
	}
	for _, requirement := range selector.Requirements() {
		if !k.selects(requirement.Field) {
			return fmt.Sprintf("The fake cannot select %s by the field %s.", k.plural, requirement.Field)
		}
	}
	return ""
}

func (k *kind) notServed(subresource string) string {
	return fmt.Sprintf("The fake does not serve %s/%s.", k.plural, subresource)
}
