package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	apidiscoveryv2 "k8s.io/api/apidiscovery/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Resource is a kind that a server offers, in its preferred version.
type Resource struct {
	schema.GroupVersionResource
	Kind       string
	Namespaced bool
	HasStatus  bool
	// Aliases are its singular and its short names.
	Aliases []string
}

// Catalog maps between kinds and resources. It asks the server again whenever
// it misses, since CRDs can appear during a run.
type Catalog struct {
	// Preferred are versions that go before the server's own choice. It is set before the kinds are looked up.
	Preferred []schema.GroupVersionKind

	server http.RoundTripper

	mu         sync.Mutex
	byKind     map[schema.GroupKind]Resource
	byResource map[schema.GroupResource]Resource
	served     map[schema.GroupVersionKind]bool
}

// NewCatalog returns the catalog of a server.
func NewCatalog(server http.RoundTripper) *Catalog {
	return &Catalog{
		server: server, served: map[schema.GroupVersionKind]bool{},
		byKind: map[schema.GroupKind]Resource{}, byResource: map[schema.GroupResource]Resource{},
	}
}

// UnknownKindError says that the server does not offer a kind.
type UnknownKindError struct{ Name string }

func (e *UnknownKindError) Error() string {
	return "the server does not know " + e.Name + "; give the scenario its CRD, or a scheme that holds its Go type"
}

// ByKind returns the resource of a kind.
func (c *Catalog) ByKind(kind schema.GroupKind) (Resource, error) {
	return lookUp(c, c.byKind, kind, kind.Group)
}

// ByResource returns the resource of that name.
func (c *Catalog) ByResource(resource schema.GroupResource) (Resource, error) {
	return lookUp(c, c.byResource, resource, resource.Group)
}

// Serves reports whether a kind that has been looked up is offered in that version.
func (c *Catalog) Serves(kind schema.GroupVersionKind) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.served[kind]
}

// Spelt returns the kinds that a word names as kubectl would take it: a kind,
// a plural, a singular or a short name, in any case, with or without ".group".
func (c *Catalog) Spelt(word string) ([]schema.GroupKind, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := errors.Join(c.discover("/api"), c.discover("/apis")); err != nil {
		return nil, fmt.Errorf("discovery: %w", err)
	}
	var kinds []schema.GroupKind
	name, group, qualified := strings.Cut(strings.ToLower(word), ".")
	for kind, resource := range c.byKind {
		named := name == strings.ToLower(kind.Kind) || name == resource.Resource || slices.Contains(resource.Aliases, name)
		if named && (!qualified || group == kind.Group) {
			kinds = append(kinds, kind)
		}
	}
	return kinds, nil
}

// KnowsGroup reports whether a kind of that group has been met.
func (c *Catalog) KnowsGroup(group string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(slices.Collect(maps.Keys(c.byKind)), func(kind schema.GroupKind) bool { return kind.Group == group })
}

func lookUp[K interface {
	comparable
	fmt.Stringer
}](c *Catalog, index map[K]Resource, key K, group string) (Resource, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if resource, ok := index[key]; ok {
		return resource, nil
	}
	path := "/apis"
	if group == "" {
		path = "/api"
	}
	if err := c.discover(path); err != nil {
		return Resource{}, fmt.Errorf("discovery: %w", err)
	}
	if resource, ok := index[key]; ok {
		return resource, nil
	}
	return Resource{}, &UnknownKindError{Name: key.String()}
}

func (c *Catalog) discover(path string) error {
	request, err := http.NewRequestWithContext(context.Background(), http.MethodGet, Host+path, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Accept", "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList")
	reply, err := Exchange(c.server, request)
	if err != nil {
		return err
	}
	if err := reply.Err(); err != nil {
		return err
	}
	var groups apidiscoveryv2.APIGroupDiscoveryList
	if err := json.Unmarshal(reply.Body, &groups); err != nil {
		return err
	}
	for _, group := range groups.Items {
		// The preferred version comes first, so it is written last.
		for _, version := range slices.Backward(group.Versions) {
			for _, found := range version.Resources {
				c.add(schema.GroupVersion{Group: group.Name, Version: version.Version}, found)
			}
		}
	}
	return nil
}

func (c *Catalog) add(version schema.GroupVersion, found apidiscoveryv2.APIResourceDiscovery) {
	if found.ResponseKind == nil || found.ResponseKind.Kind == "" {
		return
	}
	resource := Resource{
		GroupVersionResource: version.WithResource(found.Resource),
		Kind:                 found.ResponseKind.Kind,
		Aliases:              append([]string{found.SingularResource}, found.ShortNames...),
		Namespaced:           found.Scope == apidiscoveryv2.ScopeNamespace,
		HasStatus: slices.ContainsFunc(found.Subresources, func(s apidiscoveryv2.APISubresourceDiscovery) bool {
			return s.Subresource == "status"
		}),
	}
	kind := version.WithKind(resource.Kind)
	c.served[kind] = true
	if known, ok := c.byKind[kind.GroupKind()]; !ok || !slices.Contains(c.Preferred, kind.GroupKind().WithVersion(known.Version)) {
		c.byKind[kind.GroupKind()], c.byResource[resource.GroupResource()] = resource, resource
	}
}
