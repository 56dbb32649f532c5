// Package fakes is a Kubernetes API server that lives in memory.
//
// It runs the request handlers of k8s.io/apiserver and
// k8s.io/apiextensions-apiserver, so UIDs, resourceVersions, preconditions,
// finalizers, patches, server-side apply and watches behave as on a real
// server. It needs no binary and opens no socket unless asked to.
//
// It defaults the common built-in kinds and keeps their immutable fields, but
// does not otherwise validate their specs. It has no RBAC or controllers, and
// calls webhooks only after [Server.CallWebhooks]. See [Server.Unsupported].
package fakes

import (
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/fakes/internal/router"
)

var errClosed = errors.New("the fake API server is closed")

// Server is an in-memory API server. Its methods are safe for concurrent use.
type Server struct {
	router   *router.Router
	clients  clients
	listener listener
	closed   atomic.Bool
}

// Snapshot is the content of a server at one moment. It is immutable, and any server can restore it.
type Snapshot struct {
	state *router.State
}

// New returns a server with the namespaces that a real one starts with.
// Handlers are built on first use and shared by all servers in the process.
func New(options ...Option) (*Server, error) {
	var chosen settings
	for _, option := range options {
		if option != nil {
			option(&chosen)
		}
	}
	crds, err := chosen.allCRDs()
	if err != nil {
		return nil, err
	}
	state, err := stateWith(crds)
	if err != nil {
		return nil, err
	}
	s := &Server{router: router.New(state)}
	s.clients = newClients(s, chosen.scheme)
	if err := seed(s.router, chosen.scheme, chosen.objects); err != nil {
		return nil, err
	}
	return s, nil
}

// RoundTrip answers a request on the caller's goroutine, whatever host its URL
// names. A watch streams until its body is closed or its context ends.
func (s *Server) RoundTrip(req *http.Request) (*http.Response, error) {
	if s.closed.Load() {
		if req.Body != nil {
			_ = req.Body.Close() // the error below says more
		}
		return nil, errClosed
	}
	return s.router.RoundTrip(req)
}

// CallWebhooks makes the server call the stored admission webhooks and the
// conversion webhooks of CRDs, and enforce ValidatingAdmissionPolicies. Nil
// turns that off again. Restore does not change it.
//
// Every call goes to the transport, with the URL that a real server would use.
// A request makes its calls one at a time, in a fixed order, before its RoundTrip
// returns, though not always on its goroutine. No lock is held and no timeout
// applies, so the transport may take its time and make requests of its own.
func (s *Server) CallWebhooks(transport http.RoundTripper) {
	s.router.CallWebhooks(transport)
}

// ServeRemoved makes the server also offer the beta versions of built-in kinds
// that Kubernetes 1.minor had and this release has removed, such as policy/v1beta1
// for 20. Each is another name for the present version, with its objects and its
// defaults. One whose fields have moved since, as those of an Ingress have, is
// left out. 0 turns that off again. Restore does not change it.
func (s *Server) ServeRemoved(minor int) {
	s.router.ServeRemoved(minor)
}

// SetClock makes now the source of the times that the server puts on objects
// from here on, and of the time by which watches end. It is called once at the start
// of each request for objects, on the goroutine of its RoundTrip unless that opens a watch.
// Nil is the system's clock. Restore does not change it.
func (s *Server) SetClock(now func() time.Time) {
	s.router.SetClock(now)
}

// Close ends all watches and stops listening. Later requests fail.
func (s *Server) Close() {
	s.closed.Store(true)
	s.router.Close()
	s.listener.close()
}

// Snapshot captures the stored objects and the served CRDs, without copying them.
func (s *Server) Snapshot() *Snapshot {
	return &Snapshot{state: s.router.Snapshot()}
}

// Restore returns to a snapshot, in constant time, and ends all watches.
// Objects get back their UIDs and resourceVersions. Later writes get
// resourceVersions that this server has never issued, and a watch or a paged
// list from an undone one gets 410 Gone. A nil snapshot is that of a server made
// with no options.
func (s *Server) Restore(snapshot *Snapshot) {
	if snapshot != nil && snapshot.state != nil {
		s.router.Restore(snapshot.state)
	} else if initial, err := router.Initial(); err == nil { // New has already seen it succeed
		s.router.Restore(initial)
	}
}

// Peek returns a stored object in the given version without a request, or nil
// if there is none. The result is shared and must not be changed; it is the same
// pointer until the object is written again. It calls no conversion webhook: for
// a CRD that has one, ask for the storage version.
func (s *Server) Peek(resource schema.GroupVersionResource, namespace, name string) *unstructured.Unstructured {
	return s.router.Peek(resource, namespace, name)
}

// Unsupported returns one sentence for each thing that a real server would have
// done and the fake did not, such as to enforce a stored admission policy on a
// write that it matches. A test that relies on one needs a real server. Restore
// returns to the sentences that the snapshot was taken with.
func (s *Server) Unsupported() []string {
	return s.router.Unsupported()
}
