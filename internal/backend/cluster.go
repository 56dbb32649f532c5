// Package backend is what stands behind the gate: the fake or a real API
// server, with the means to seed it and to put it back.
package backend

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/fakes"
	"github.com/racer/racer/internal/controlplane"
	"github.com/racer/racer/internal/kube"
)

// The names of the backends.
const (
	Fake    = "fake"
	Envtest = "envtest"
)

// UserHeader names who webhooks and policies are told has made a request. It takes no permission away.
const UserHeader = "X-Remote-User"

// CRD is the definition of a custom resource.
type CRD = apiextensionsv1.CustomResourceDefinition

// Snapshot is a state to go back to. It works on any cluster of the same backend.
type Snapshot struct {
	fake *fakes.Snapshot
	real *controlplane.Snapshot
}

type server interface {
	http.RoundTripper
	Snapshot(context.Context) (Snapshot, error)
	// Restore puts the server back to a snapshot.
	Restore(context.Context, Snapshot) error
	// Unsupported lists what the server met since the last Restore and cannot do.
	Unsupported() []string
	Close()

	get(context.Context, kube.API, kube.Resource, kube.Ref) (*kube.Object, error)
	install(context.Context, kube.API, []*CRD) error
	callWebhooks(http.RoundTripper) error
}

// Cluster is one server, for one run at a time.
type Cluster struct {
	server
	// API reaches the server unrecorded.
	API kube.API
	// empty holds the installed CRDs and no given object.
	empty    Snapshot
	seedings int
}

// Open returns an empty cluster of the named backend.
func Open(ctx context.Context, name string) (*Cluster, error) {
	var (
		s   server
		err error
	)
	switch name {
	case Fake:
		s, err = openFake()
	case Envtest:
		s, err = openEnvtest(ctx)
	default:
		err = fmt.Errorf("unknown backend %q: want %s or %s", name, Fake, Envtest)
	}
	if err != nil {
		return nil, err
	}
	c := &Cluster{server: s, API: kube.API{Server: s, Catalog: kube.NewCatalog(s), Manager: "racer-given"}}
	if c.empty, err = s.Snapshot(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return c, nil
}

// CallWebhooks has the stored webhook configurations and admission policies apply, and sends all calls of webhooks
// to the transport. It must come before Install. A real server calls them only for requests that are [relay.Attended].
func (c *Cluster) CallWebhooks(transport http.RoundTripper) error { return c.callWebhooks(transport) }

// Install makes the CRDs part of every world seeded from now on.
func (c *Cluster) Install(ctx context.Context, crds []*CRD) (err error) {
	if len(crds) == 0 {
		return nil
	}
	if err := c.clear(ctx); err != nil {
		return err
	}
	if err := c.install(ctx, c.API, crds); err != nil {
		return err
	}
	for _, crd := range crds {
		if conversion := crd.Spec.Conversion; conversion != nil && conversion.Strategy == apiextensionsv1.WebhookConverter {
			// Any other version would take a call of the webhook.
			i := slices.IndexFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Storage })
			c.API.Catalog.Preferred = append(c.API.Catalog.Preferred, schema.GroupVersionKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind, Version: crd.Spec.Versions[i].Name})
		}
	}
	c.empty, err = c.Snapshot(ctx)
	return err
}

func (c *Cluster) clear(ctx context.Context) error {
	c.seedings++
	return c.Restore(ctx, c.empty)
}

// Seedings counts how often the cluster has been emptied to make another world.
func (c *Cluster) Seedings() int { return c.seedings }

// ShareCRDs lets this cluster seed worlds with the CRDs of another.
func (c *Cluster) ShareCRDs(from *Cluster) {
	c.empty, c.API.Catalog.Preferred = from.empty, from.API.Catalog.Preferred
}

// Get returns the stored object, or nil. It must not be changed.
func (c *Cluster) Get(ctx context.Context, ref kube.Ref) (*kube.Object, error) {
	resource, err := c.API.Catalog.ByKind(kube.KindOf(ref))
	if err != nil {
		return nil, err
	}
	return c.get(ctx, c.API, resource, ref)
}

// Repeatable reports whether the server's answer to a write depends on nothing but the object written.
// A real one has admission, which may look at others.
func (c *Cluster) Repeatable() bool {
	_, fake := c.server.(fakeServer)
	return fake
}
