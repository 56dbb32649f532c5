// Package served describes a resource that the fake serves, built-in or custom.
package served

import (
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/racer/racer/fakes/internal/store"
)

// The real server's defaults.
const (
	MaxBodyBytes    = 3 << 20
	MinWatchTimeout = 30 * time.Minute
)

// AllVerbs are the verbs of an ordinary stored resource.
var AllVerbs = []string{"create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"}

// Resource is one version of one resource. It holds no objects, so servers share it.
type Resource struct {
	schema.GroupVersionResource
	Kind, Singular         string
	Namespaced             bool
	ShortNames, Categories []string
	Verbs, Subresources    []string
	// Prefix starts the keys of its objects in the store.
	Prefix string
	// Backend is built on first use, to keep start-up quick.
	Backend func() (Backend, error)
	// Gap names what a request asks for that a real server may do and the fake does not. It may be nil.
	// It is asked before a request and after a write, since the answer may depend on what is stored.
	Gap func(req *http.Request, info *request.RequestInfo) string
}

// Backend answers a resource's requests and reads its stored objects.
type Backend struct {
	http.Handler
	// View is nil for a resource that is not stored.
	View *store.View
}

// Fail answers a request with an error.
func Fail(w http.ResponseWriter, req *http.Request, err error) {
	responsewriters.ErrorNegotiated(err, scheme.Codecs, schema.GroupVersion{Version: "v1"}, w, req)
}

// NotFound answers a request for a path that does not exist.
func NotFound(w http.ResponseWriter, req *http.Request) { notFound(w, req, "") }

// NotFoundSince is NotFound with a cause, which follows the usual words.
func NotFoundSince(w http.ResponseWriter, req *http.Request, cause string) {
	notFound(w, req, ": "+cause)
}

func notFound(w http.ResponseWriter, req *http.Request, more string) {
	Fail(w, req, &apierrors.StatusError{ErrStatus: metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusNotFound, Reason: metav1.StatusReasonNotFound,
		Message: "the server could not find the requested resource" + more, Details: &metav1.StatusDetails{},
	}})
}

// NotAllowed answers a request whose method the path does not have.
func NotAllowed(w http.ResponseWriter, req *http.Request) {
	Fail(w, req, &apierrors.StatusError{ErrStatus: metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusMethodNotAllowed, Reason: metav1.StatusReasonMethodNotAllowed,
		Message: "the server does not allow this method on the requested resource", Details: &metav1.StatusDetails{},
	}})
}

// NotImplemented answers a request that only a real server can.
func NotImplemented(w http.ResponseWriter, req *http.Request, message string) {
	Fail(w, req, &apierrors.StatusError{ErrStatus: metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusNotImplemented, Message: message,
	}})
}
