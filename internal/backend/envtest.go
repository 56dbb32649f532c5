package backend

import (
	"context"
	"net/http"
	"net/url"

	"k8s.io/client-go/rest"

	"github.com/racer/racer/internal/controlplane"
	"github.com/racer/racer/internal/kube"
)

// realServer holds the process's one control plane until it is closed.
type realServer struct {
	plane     *controlplane.Plane
	release   func()
	address   *url.URL
	transport http.RoundTripper
}

func openEnvtest(ctx context.Context) (server, error) {
	plane, err := controlplane.Shared(ctx)
	if err != nil {
		return nil, err
	}
	s := &realServer{plane: plane}
	config := plane.Config()
	if s.address, _, err = rest.DefaultServerUrlFor(config); err != nil {
		return nil, err
	}
	if s.transport, err = rest.TransportFor(config); err != nil {
		return nil, err
	}
	if s.release, err = plane.Acquire(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

// RoundTrip sends every request to this server, whatever host it names.
func (s *realServer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.URL.Scheme, request.URL.Host, request.Host, request.RequestURI = s.address.Scheme, s.address.Host, "", ""
	request.Header.Del("Authorization")
	return s.transport.RoundTrip(request)
}

func (s *realServer) Restore(ctx context.Context, to Snapshot) error {
	return s.plane.Restore(ctx, to.real)
}

func (s *realServer) Unsupported() []string { return nil }

func (s *realServer) Close() { s.release() }

func (s *realServer) Snapshot(ctx context.Context) (Snapshot, error) {
	if err := s.plane.Settle(ctx); err != nil {
		return Snapshot{}, err
	}
	taken, err := s.plane.Snapshot(ctx)
	return Snapshot{real: taken}, err
}

func (s *realServer) get(ctx context.Context, api kube.API, _ kube.Resource, ref kube.Ref) (*kube.Object, error) {
	reply, err := api.Do(ctx, kube.Request{Method: http.MethodGet, Ref: ref})
	if err != nil || reply.Status == http.StatusNotFound || reply.Status == http.StatusMethodNotAllowed {
		return nil, err
	}
	if err := reply.Err(); err != nil {
		return nil, err
	}
	return kube.Decode(reply.Body)
}

func (s *realServer) install(ctx context.Context, _ kube.API, crds []*CRD) error {
	return s.plane.InstallCRDs(ctx, crds...)
}
