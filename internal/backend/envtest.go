package backend

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	"github.com/racer/racer/internal/backend/relay"
	"github.com/racer/racer/internal/controlplane"
	"github.com/racer/racer/internal/kube"
)

// realServer holds the process's one control plane until it is closed.
type realServer struct {
	http.RoundTripper
	plane   *controlplane.Plane
	release func()
	// relay is nil unless it calls webhooks.
	relay *relay.Relay
}

// administrator is the way to a real server.
type administrator struct {
	address   *url.URL
	transport http.RoundTripper
}

func openEnvtest(ctx context.Context) (server, error) {
	plane, err := controlplane.Shared(ctx)
	if err != nil {
		return nil, err
	}
	admin, config := &administrator{}, plane.Config()
	if admin.address, _, err = rest.DefaultServerUrlFor(config); err != nil {
		return nil, err
	}
	if admin.transport, err = rest.TransportFor(config); err != nil {
		return nil, err
	}
	s := &realServer{RoundTripper: admin, plane: plane}
	if s.release, err = plane.Acquire(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

// RoundTrip sends every request to this server, whatever host it names.
func (a *administrator) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.URL.Scheme, request.URL.Host, request.Host, request.RequestURI = a.address.Scheme, a.address.Host, "", ""
	request.Header.Del("Authorization")
	if name := request.Header.Get(UserHeader); name != "" {
		// racer checks RBAC itself, and serves the call all the same.
		groups := []string{user.SystemPrivilegedGroup}
		if namespace, _, err := serviceaccount.SplitUsername(name); err == nil {
			groups = append(serviceaccount.MakeGroupNames(namespace), groups...)
		}
		request.Header[transport.ImpersonateUserHeader], request.Header[transport.ImpersonateGroupHeader] = []string{name}, groups
	}
	return a.transport.RoundTrip(request)
}

func (s *realServer) callWebhooks(webhooks http.RoundTripper) (err error) {
	if s.relay, err = relay.Start(s.RoundTripper, webhooks); err == nil {
		s.RoundTripper = s.relay
	}
	return err
}

func (s *realServer) Restore(ctx context.Context, to Snapshot) error {
	return s.plane.Restore(ctx, to.real)
}

func (s *realServer) Unsupported() []string { return nil }

func (s *realServer) Close() {
	if s.relay != nil {
		s.relay.Close()
	}
	s.release()
}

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

func (s *realServer) install(ctx context.Context, _ kube.API, crds []*CRD) (err error) {
	if s.relay != nil {
		crds = slices.Clone(crds)
		for i := range crds {
			if crds[i], err = s.relay.Diverted(crds[i]); err != nil {
				return err
			}
		}
	}
	return s.plane.InstallCRDs(ctx, crds...)
}
