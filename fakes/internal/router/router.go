// Package router joins a store and the handlers into one API server.
package router

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/audit"
	"k8s.io/apiserver/pkg/endpoints/filters"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/klog/v2"

	"github.com/racer/racer/fakes/internal/builtin"
	"github.com/racer/racer/fakes/internal/custom"
	"github.com/racer/racer/fakes/internal/served"
	"github.com/racer/racer/fakes/internal/stamp"
	"github.com/racer/racer/fakes/internal/store"
)

var requestInfos = &request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

// Router is one API server.
type Router struct {
	store *store.Store
	// base is the context of every request. The caller's is left out, so that a
	// write is never still under way after its request has returned.
	base    context.Context
	catalog atomic.Pointer[catalog]
	// crdMu keeps the catalog in step with the stored CRDs.
	crdMu sync.Mutex
	// unsettled counts the writes under way that the catalog may have yet to follow.
	unsettled atomic.Int32
	gaps      gaps
	clock     atomic.Pointer[func() time.Time]
	calls     atomic.Pointer[calls]
	// removedSince is the minor release whose removed versions are served too, or 0.
	removedSince atomic.Int64
}

// State is the content of a server at one moment.
type State struct {
	objects   *store.Snapshot
	catalog   *catalog
	gaps      []string
	unsettled bool
}

// Initial returns the state of a server that has just started.
var Initial = sync.OnceValues(func() (*State, error) {
	objects := store.New()
	if err := builtin.CreateInitialNamespaces(store.Into(context.Background(), objects)); err != nil {
		return nil, err
	}
	c, err := newCatalog(&custom.Set{})
	return &State{objects: objects.Snapshot(), catalog: c}, err
})

// New returns a server in the given state.
func New(state *State) *Router {
	r := &Router{store: store.New()}
	silent := klog.NewContext(context.Background(), klog.Logger{})
	r.base = request.WithUser(store.Into(silent, r.store), admin)
	r.Restore(state)
	return r
}

// Snapshot captures the objects and the served CRDs.
func (r *Router) Snapshot() *State {
	r.crdMu.Lock()
	defer r.crdMu.Unlock()
	return &State{objects: r.store.Snapshot(), catalog: r.catalog.Load(), gaps: r.Unsupported(), unsettled: r.unsettled.Load() > 0}
}

// Restore returns to a state and ends all watches.
func (r *Router) Restore(state *State) {
	r.crdMu.Lock()
	defer r.crdMu.Unlock()
	r.store.Restore(state.objects)
	r.catalog.Store(state.catalog)
	r.gaps.resetTo(state.gaps)
	if state.unsettled {
		_ = r.reconcileCRDs(r.base) // The write that was under way has reported the same error.
	}
}

// SetClock sets what gives each request its time. Nil is the system's clock.
func (r *Router) SetClock(now func() time.Time) { r.clock.Store(&now) }

// ServeRemoved adds the versions that Kubernetes 1.minor had. 0 takes them away again.
func (r *Router) ServeRemoved(minor int) { r.removedSince.Store(int64(minor)) }

// offered is the catalog that requests meet.
func (r *Router) offered() *catalog { return r.catalog.Load().withRemoved(int(r.removedSince.Load())) }

// Close ends all watches.
func (r *Router) Close() { r.store.Close() }

// Find returns the resource that serves a kind, or nil.
func (r *Router) Find(kind schema.GroupVersionKind) *served.Resource {
	for _, resource := range r.catalog.Load().resources {
		if resource.Kind == kind.Kind && resource.GroupVersion() == kind.GroupVersion() {
			return resource
		}
	}
	return nil
}

// Peek returns a stored object, shared and read-only, or nil.
func (r *Router) Peek(gvr schema.GroupVersionResource, namespace, name string) *unstructured.Unstructured {
	resource := r.catalog.Load().resources[gvr]
	if resource == nil {
		return nil
	}
	if !resource.Namespaced {
		namespace = ""
	}
	entry := r.store.Get(resource.Prefix, namespace, name)
	if entry == nil {
		return nil
	}
	backend, err := resource.Backend()
	if err != nil {
		return nil
	}
	return backend.View.Unstructured(entry)
}

// Request is an HTTP request with what its URL asks for.
type Request struct {
	http *http.Request
	info *request.RequestInfo
	err  error
}

// Parse reads a request's URL.
func Parse(req *http.Request) Request {
	// The handlers parse the query. Given it too, the factory would do so again, and log what is wrong with it.
	info, err := requestInfos.NewRequestInfo(&http.Request{Method: req.Method, URL: &url.URL{Path: req.URL.Path}})
	if err == nil && info.Verb == "list" && strings.Contains(req.URL.RawQuery, "watch") {
		var watching bool
		values := req.URL.Query()["watch"]
		if err = runtime.Convert_Slice_string_To_bool(&values, &watching, nil); watching {
			info.Verb = "watch"
		}
	}
	return Request{http: req, info: info, err: err}
}

// Streams reports whether the reply goes on until the request's context ends.
func (r Request) Streams() bool { return r.err == nil && r.info.Verb == "watch" }

func (r *Router) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r.Serve(req.Context(), w, Parse(req))
}

// Serve answers a request. The context ends a watch.
func (r *Router) Serve(lifetime context.Context, w http.ResponseWriter, parsed Request) {
	ctx := request.WithUser(r.withWebhooks(r.base), userOf(parsed.http))
	if parsed.Streams() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(request.WithReceivedTimestamp(ctx, time.Now()))
		defer cancel()
		defer context.AfterFunc(lifetime, cancel)()
	} else {
		ctx = untimed{ctx}
	}
	req := parsed.http.WithContext(audit.WithAuditContext(request.WithRequestInfo(ctx, parsed.info)))
	if req.Body == nil {
		req.Body = http.NoBody
	}
	defer func() {
		if failure := recover(); failure != nil {
			served.Fail(w, req, apierrors.NewInternalError(fmt.Errorf("the fake API server panicked: %v", failure)))
		}
	}()
	r.noteImpersonation(req)
	switch {
	case parsed.err != nil:
		served.Fail(w, req, apierrors.NewBadRequest(parsed.err.Error()))
	case parsed.info.IsResourceRequest:
		r.serveResource(w, req, parsed.info)
	default:
		r.noteAggregated(req.URL.Path)
		r.offered().documents().ServeHTTP(w, req)
	}
}

func (r *Router) serveResource(w http.ResponseWriter, req *http.Request, info *request.RequestInfo) {
	gvr := schema.GroupVersionResource{Group: info.APIGroup, Version: info.APIVersion, Resource: info.Resource}
	current := r.offered()
	resource := current.resources[gvr]
	if resource == nil || !inScope(resource, info) {
		r.noteAbsent(gvr)
		r.noteAggregated(req.URL.Path)
		if successor := builtin.Successor(gvr.Group, gvr.Resource); resource == nil && successor != nil {
			served.NotFoundSince(w, req, fmt.Sprintf("%s are not served in %s; use %s", gvr.Resource, gvr.GroupVersion(), successor.GroupVersion()))
		} else {
			served.NotFound(w, req)
		}
		return
	}
	backend, err := resource.Backend()
	if err != nil {
		served.Fail(w, req, err)
		return
	}
	gap := func() string { return "" }
	if resource.Gap != nil {
		gap = func() string { return resource.Gap(req, info) }
	}
	r.gaps.note(gap())
	handler := filters.WithWarningRecorder(backend.Handler)
	now, clocked := r.now()
	if clocked {
		r.store.ExpireWatches(now)
	}
	if req.Method == http.MethodGet {
		if info.Verb == "watch" && clocked {
			req = timedByClock(req, now)
		}
		if info.Verb == "watch" {
			r.gaps.watch(resource, gap)
		}
		handler.ServeHTTP(w, req)
		return
	}
	if clocked {
		req = req.WithContext(stamp.Into(req.Context(), stamp.At(now)))
	}
	r.noteIgnored(resource, req, info)
	if gvr == builtin.Definitions || current.crds.Terminating {
		r.serveThenReconcile(handler, w, req)
	} else {
		handler.ServeHTTP(w, req)
	}
	r.gaps.note(gap())
	r.gaps.noteWatched()
}

func inScope(resource *served.Resource, info *request.RequestInfo) bool {
	if resource.Namespaced {
		return info.Namespace != "" || info.Name == "" || info.Verb == "list" || info.Verb == "watch"
	}
	// The URL of a namespace has its name in the place of one.
	return info.Namespace == "" || info.Resource == "namespaces" && info.Name == info.Namespace
}

// serveThenReconcile holds the reply back until the CRDs have settled, so that
// the client's next request finds the new resource served.
func (r *Router) serveThenReconcile(handler http.Handler, w http.ResponseWriter, req *http.Request) {
	var reply recorder
	if err := r.settleAfter(stamp.From(req.Context()), func() { handler.ServeHTTP(&reply, req) }); err != nil {
		served.Fail(w, req, apierrors.NewInternalError(fmt.Errorf("serving the stored CRDs: %w", err)))
		return
	}
	if r.calls.Load() == nil {
		for _, name := range r.catalog.Load().crds.Migrating {
			r.gaps.note(custom.UncalledWebhook(name))
		}
	}
	reply.copyTo(w)
}

// settleAfter holds no lock during the write, whose webhooks may make requests of their own.
func (r *Router) settleAfter(at *stamp.Time, write func()) (err error) {
	r.unsettled.Add(1)
	defer func() {
		r.crdMu.Lock()
		defer r.crdMu.Unlock()
		defer r.unsettled.Add(-1)
		err = r.reconcileCRDs(stamp.Into(r.base, at))
	}()
	write()
	return nil
}

func (r *Router) reconcileCRDs(ctx context.Context) error {
	current := r.catalog.Load()
	definitions, err := current.resources[builtin.Definitions].Backend()
	if err != nil {
		return err
	}
	crds, err := custom.Reconcile(ctx, definitions.View, current.crds)
	if err != nil {
		return err
	}
	next, err := newCatalog(crds)
	if err != nil {
		return err
	}
	r.catalog.Store(next)
	for _, definition := range current.crds.Served {
		// These watches decode with a schema that is no longer served.
		if !slices.Contains(crds.Served, definition) {
			r.store.DrainWatches(definition.Prefix)
		}
	}
	return nil
}
