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
	c := &catalog{resources: make(map[schema.GroupVersionResource]*served.Resource, len(all)), crds: crds}
	// A CRD cannot take the place of a built-in resource.
	all = slices.DeleteFunc(all, func(r *served.Resource) bool {
		if c.resources[r.GroupVersionResource] != nil {
			return true
		}
		c.resources[r.GroupVersionResource] = r
		return false
	})
	c.documents = sync.OnceValue(func() *discovery.Documents { return discovery.New(all) })
	return c, nil
}
