package backend

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/racer/racer/fakes"
	"github.com/racer/racer/internal/kube"
)

type fakeServer struct{ *fakes.Server }

func openFake() (server, error) {
	s, err := fakes.New()
	return fakeServer{s}, err
}

func (f fakeServer) Restore(_ context.Context, s Snapshot) error {
	f.Server.Restore(s.fake)
	return nil
}

func (f fakeServer) Snapshot(context.Context) (Snapshot, error) {
	return Snapshot{fake: f.Server.Snapshot()}, nil
}

func (f fakeServer) get(_ context.Context, _ kube.API, resource kube.Resource, ref kube.Ref) (*kube.Object, error) {
	return f.Peek(resource.GroupVersionResource, ref.Namespace, ref.Name), nil
}

func (f fakeServer) install(ctx context.Context, api kube.API, crds []*CRD) error {
	for _, crd := range crds {
		ref := kube.Ref{Group: kube.CRDKind.Group, Kind: kube.CRDKind.Kind}
		if err := api.Call(ctx, kube.Request{Method: http.MethodPost, Ref: ref, Body: kube.JSON(crd)}); err != nil {
			return fmt.Errorf("CRD %s: %w", crd.Name, err)
		}
	}
	return nil
}

func (f fakeServer) callWebhooks(transport http.RoundTripper) error {
	f.CallWebhooks(transport)
	return nil
}

// ServeRemoved has the fake offer the versions that have been removed since a minor release. A real server cannot.
func (c *Cluster) ServeRemoved(minor int) {
	if fake, ok := c.server.(fakeServer); ok {
		fake.ServeRemoved(minor)
	}
}

// SetClock has the fake take its timestamps from now. A real server keeps its own clock.
func (c *Cluster) SetClock(now func() time.Time) {
	if fake, ok := c.server.(fakeServer); ok {
		fake.SetClock(now)
	}
}
