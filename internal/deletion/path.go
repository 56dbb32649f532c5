package deletion

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/controlplane"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/terms"
)

// Path is a way to be rid of an object.
type Path string

// The paths. On those that end in "no-sa", the controller manager runs without --use-service-account-credentials.
const (
	ByDelete        Path = "delete"
	ByCollection    Path = "collection"
	ByBreakGlass    Path = "break-glass"
	ByOwner         Path = "owner"
	ByOwnerNoSA     Path = "owner-no-sa"
	ByNamespace     Path = "namespace"
	ByNamespaceNoSA Path = "namespace-no-sa"
	ByCRD           Path = "crd"
)

// Paths lists them all, in the order of a table's columns.
var Paths = []Path{ByDelete, ByCollection, ByBreakGlass, ByOwner, ByOwnerNoSA, ByNamespace, ByNamespaceNoSA, ByCRD}

func (p Path) withoutServiceAccounts() bool { return p == ByOwnerNoSA || p == ByNamespaceNoSA }

func (p Path) emptiesNamespace() bool { return p == ByNamespace || p == ByNamespaceNoSA }

// A route is a path in one world.
type route struct {
	path Path
	// requests are the user's part.
	requests []kube.Request
	// manager is set if controllers do the rest.
	manager *controlplane.ControllerManagerOptions
}

// routes returns the chosen paths or, with none chosen, all that apply.
func (s *stage) routes(chosen []Path) ([]route, error) {
	var routes []route
	for _, path := range Paths {
		if len(chosen) > 0 && !slices.Contains(chosen, path) {
			continue
		}
		route, err := s.route(path)
		if err == nil {
			routes = append(routes, route)
		} else if len(chosen) > 0 {
			return nil, fmt.Errorf("the path %s does not apply to %s: %w", path, s.object, err)
		}
	}
	return routes, nil
}

// route returns an error if the path does not apply.
func (s *stage) route(path Path) (route, error) {
	r := route{path: path}
	manager := &controlplane.ControllerManagerOptions{UseServiceAccountCredentials: !path.withoutServiceAccounts()}
	switch path {
	case ByDelete:
		r.requests = s.deletes(s.object)
	case ByCollection:
		if kube.KindOf(s.object) == kube.NamespaceKind {
			return r, errors.New("its kind cannot be deleted as a collection")
		}
		r.requests = s.deletes(kube.Ref{Group: s.object.Group, Kind: s.object.Kind, Namespace: s.object.Namespace})
	case ByBreakGlass:
		if s.spec.BreakGlass == "" {
			return r, errors.New("there is no BreakGlass")
		}
		patch := s.request(http.MethodPatch, s.object, s.spec.BreakGlass)
		r.requests = append([]kube.Request{patch}, s.deletes(s.object)...)
	case ByOwner, ByOwnerNoSA:
		if len(s.owners) == 0 {
			return r, errors.New("it has no owner")
		}
		r.requests, r.manager = s.deletes(s.owners...), manager
	case ByNamespace, ByNamespaceNoSA:
		if s.object.Namespace == "" {
			return r, errors.New("it is in no namespace")
		}
		r.requests, r.manager = s.deletes(s.namespace()), manager
	case ByCRD:
		i := slices.IndexFunc(s.spec.CRDs, func(crd *backend.CRD) bool {
			return crd.Spec.Group == s.object.Group && crd.Spec.Names.Kind == s.object.Kind
		})
		if i < 0 {
			return r, errors.New("its kind is built in")
		}
		r.requests = s.deletes(kube.Ref{Group: kube.CRDKind.Group, Kind: kube.CRDKind.Kind, Name: s.spec.CRDs[i].Name})
	}
	return r, nil
}

// deletes are sent as kubectl sends them.
func (s *stage) deletes(refs ...kube.Ref) []kube.Request {
	requests := make([]kube.Request, len(refs))
	for i, ref := range refs {
		requests[i] = s.request(http.MethodDelete, ref, `{"kind":"DeleteOptions","apiVersion":"v1","propagationPolicy":"Background"}`)
	}
	return requests
}

// request uses the version in which the guarded object was given, since a patch is written for that one.
func (s *stage) request(method string, ref kube.Ref, body string) kube.Request {
	request := kube.Request{Method: method, Ref: ref, Body: []byte(body)}
	if kube.KindOf(ref) == kube.KindOf(s.object) {
		request.Version = s.spec.Object.GroupVersionKind().Version
	}
	return request
}

func verbOf(request kube.Request) terms.Verb {
	switch {
	case request.Method == http.MethodPatch:
		return terms.Patch
	case request.Ref.Name == "":
		return terms.DeleteCollection
	}
	return terms.Delete
}
