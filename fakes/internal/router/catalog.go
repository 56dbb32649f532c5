package router

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/fakes/internal/builtin"
	"github.com/racer/racer/fakes/internal/custom"
	"github.com/racer/racer/fakes/internal/discovery"
	"github.com/racer/racer/fakes/internal/served"
)

// catalog is what a server serves at one moment. It is immutable.
type catalog struct {
	resources map[schema.GroupVersionResource]*served.Resource
	crds      *custom.Set
	documents func() *discovery.Documents
	// all holds the resources in the order of discovery.
	all []*served.Resource
	// widened holds the results of withRemoved.
	widened sync.Map
}

func newCatalog(crds *custom.Set) (*catalog, error) {
	apiServices, err := custom.APIServices()
	if err != nil {
		return nil, err
	}
	all := slices.Concat(builtin.Resources(), apiServices.Resources)
	for _, definition := range crds.Served {
		all = append(all, definition.Resources...)
	}
	return catalogOf(all, crds), nil
}

func catalogOf(all []*served.Resource, crds *custom.Set) *catalog {
	c := &catalog{resources: make(map[schema.GroupVersionResource]*served.Resource, len(all)), crds: crds}
	// A CRD cannot take the place of a built-in resource.
	c.all = slices.DeleteFunc(all, func(r *served.Resource) bool {
		if c.resources[r.GroupVersionResource] != nil {
			return true
		}
		c.resources[r.GroupVersionResource] = r
		return false
	})
	c.documents = sync.OnceValue(func() *discovery.Documents { return discovery.New(c.all) })
	return c
}

// withRemoved adds the versions that have been removed since a minor release, unless that is 0.
func (c *catalog) withRemoved(since int) *catalog {
	if since == 0 {
		return c
	}
	wider, known := c.widened.Load(since)
	if !known {
		wider, _ = c.widened.LoadOrStore(since, catalogOf(slices.Concat(c.all, builtin.RemovedSince(since)), c.crds))
	}
	return wider.(*catalog)
}
