// Package discovery answers the requests by which clients learn what a server serves.
package discovery

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"

	apidiscoveryv2 "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"

	"github.com/racer/racer/fakes/internal/served"
	"github.com/racer/racer/internal/kubeversion"
)

const aggregatedType = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"

// Documents serves discovery, /version and OpenAPI for a fixed set of resources.
// Each document is encoded once, when first asked for.
type Documents struct {
	plain, aggregated map[string]document
}

type document func() ([]byte, error)

type group struct {
	name     string
	versions []*groupVersion
}

type groupVersion struct {
	schema.GroupVersion
	resources []*served.Resource
}

func (gv *groupVersion) path() string {
	if gv.Group == "" {
		return "/api/" + gv.Version
	}
	return "/apis/" + gv.String()
}

// New returns the documents for the resources, of which the first must be in the core group.
func New(resources []*served.Resource) *Documents {
	groups := byGroup(resources)
	core, named := groups[:1], groups[1:]
	d := &Documents{
		aggregated: map[string]document{"/api": encoded(aggregate, core), "/apis": encoded(aggregate, named)},
		plain: map[string]document{
			"/version":    literal(kubeversion.Info()),
			"/api":        literal(metav1.APIVersions{TypeMeta: metav1.TypeMeta{Kind: "APIVersions"}, Versions: []string{"v1"}}),
			"/apis":       encoded(groupList, named),
			"/openapi/v2": literal(emptySwagger),
			"/openapi/v3": encoded(openAPIIndex, groups),
		},
	}
	for _, g := range groups {
		if g.name != "" {
			d.plain["/apis/"+g.name] = encoded(groupDocument, g)
		}
		for _, gv := range g.versions {
			d.plain[gv.path()] = encoded(resourceList, gv)
			d.plain["/openapi/v3"+gv.path()] = encoded(openAPI, gv)
		}
	}
	return d
}

func encoded[In, Out any](build func(In) Out, in In) document {
	return sync.OnceValues(func() ([]byte, error) { return json.Marshal(build(in)) })
}

func literal[T any](value T) document {
	return encoded(func(value T) T { return value }, value)
}

func (d *Documents) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	path, accept := strings.TrimSuffix(req.URL.Path, "/"), req.Header.Get("Accept")
	body, contentType := d.plain[path], runtime.ContentTypeJSON
	switch {
	case path == "/healthz" || path == "/livez" || path == "/readyz":
		body, contentType = func() ([]byte, error) { return []byte("ok"), nil }, "text/plain"
	case path == "/openapi/v2" && strings.Contains(accept, "protobuf"):
		body, contentType = emptySwaggerProtobuf, "application/com.github.proto-openapi.spec.v2.v1.0+protobuf"
	case d.aggregated[path] != nil && strings.Contains(accept, aggregatedType):
		body, contentType = d.aggregated[path], aggregatedType
	}
	if body == nil || req.Method != http.MethodGet {
		served.NotFound(w, req)
		return
	}
	data, err := body()
	if err != nil {
		served.Fail(w, req, err)
		return
	}
	w.Header().Set("Content-Type", contentType)
	_, _ = w.Write(data) // the client has gone
}

// byGroup keeps the order of groups, and puts the most mature version of each first.
func byGroup(resources []*served.Resource) []*group {
	var groups []*group
	for _, r := range resources {
		i := slices.IndexFunc(groups, func(g *group) bool { return g.name == r.Group })
		if i < 0 {
			i, groups = len(groups), append(groups, &group{name: r.Group})
		}
		g := groups[i]
		j := slices.IndexFunc(g.versions, func(gv *groupVersion) bool { return gv.Version == r.Version })
		if j < 0 {
			j, g.versions = len(g.versions), append(g.versions, &groupVersion{GroupVersion: r.GroupVersion()})
		}
		g.versions[j].resources = append(g.versions[j].resources, r)
	}
	for _, g := range groups {
		slices.SortFunc(g.versions, func(a, b *groupVersion) int { return version.CompareKubeAwareVersionStrings(b.Version, a.Version) })
	}
	return groups
}

func groupList(groups []*group) metav1.APIGroupList {
	list := metav1.APIGroupList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIGroupList"}}
	for _, g := range groups {
		item := groupDocument(g)
		item.TypeMeta = metav1.TypeMeta{}
		list.Groups = append(list.Groups, item)
	}
	return list
}

func groupDocument(g *group) metav1.APIGroup {
	out := metav1.APIGroup{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIGroup"}, Name: g.name}
	for _, gv := range g.versions {
		out.Versions = append(out.Versions, metav1.GroupVersionForDiscovery{GroupVersion: gv.String(), Version: gv.Version})
	}
	out.PreferredVersion = out.Versions[0]
	return out
}

func resourceList(gv *groupVersion) metav1.APIResourceList {
	list := metav1.APIResourceList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"}, GroupVersion: gv.String()}
	for _, r := range gv.resources {
		list.APIResources = append(list.APIResources, metav1.APIResource{
			Name: r.Resource, SingularName: r.Singular, Namespaced: r.Namespaced, Kind: r.Kind,
			Verbs: r.Verbs, ShortNames: r.ShortNames, Categories: r.Categories,
		})
		for _, sub := range subresources(r) {
			list.APIResources = append(list.APIResources, metav1.APIResource{
				Name: r.Resource + "/" + sub.Subresource, Namespaced: r.Namespaced, Verbs: sub.Verbs,
				Group: sub.ResponseKind.Group, Version: sub.ResponseKind.Version, Kind: sub.ResponseKind.Kind,
			})
		}
	}
	return list
}

func subresources(r *served.Resource) []apidiscoveryv2.APISubresourceDiscovery {
	var all []apidiscoveryv2.APISubresourceDiscovery
	for _, name := range r.Subresources {
		kind := &metav1.GroupVersionKind{Kind: r.Kind}
		verbs := []string{"get", "patch", "update"}
		switch name {
		case "scale":
			kind = &metav1.GroupVersionKind{Group: "autoscaling", Version: "v1", Kind: "Scale"}
		case "binding":
			kind, verbs = &metav1.GroupVersionKind{Kind: "Binding"}, []string{"create"}
		case "eviction":
			kind, verbs = &metav1.GroupVersionKind{Group: "policy", Version: "v1", Kind: "Eviction"}, []string{"create"}
		case "finalize":
			verbs = []string{"update"}
		}
		all = append(all, apidiscoveryv2.APISubresourceDiscovery{Subresource: name, ResponseKind: kind, Verbs: verbs})
	}
	return all
}

func aggregate(groups []*group) apidiscoveryv2.APIGroupDiscoveryList {
	list := apidiscoveryv2.APIGroupDiscoveryList{TypeMeta: metav1.TypeMeta{APIVersion: "apidiscovery.k8s.io/v2", Kind: "APIGroupDiscoveryList"}}
	for _, g := range groups {
		item := apidiscoveryv2.APIGroupDiscovery{ObjectMeta: metav1.ObjectMeta{Name: g.name}}
		for _, gv := range g.versions {
			item.Versions = append(item.Versions, aggregateVersion(gv))
		}
		list.Items = append(list.Items, item)
	}
	return list
}

func aggregateVersion(gv *groupVersion) apidiscoveryv2.APIVersionDiscovery {
	out := apidiscoveryv2.APIVersionDiscovery{Version: gv.Version, Freshness: apidiscoveryv2.DiscoveryFreshnessCurrent}
	for _, r := range gv.resources {
		scope := apidiscoveryv2.ScopeCluster
		if r.Namespaced {
			scope = apidiscoveryv2.ScopeNamespace
		}
		out.Resources = append(out.Resources, apidiscoveryv2.APIResourceDiscovery{
			Resource: r.Resource, SingularResource: r.Singular, Scope: scope, ResponseKind: &metav1.GroupVersionKind{Kind: r.Kind},
			Verbs: r.Verbs, ShortNames: r.ShortNames, Categories: r.Categories, Subresources: subresources(r),
		})
	}
	return out
}
