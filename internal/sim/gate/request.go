package gate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	apirequest "k8s.io/apiserver/pkg/endpoints/request"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// Request is a call on its way through the gate. Its Verb is empty if it is not one to record.
type Request struct {
	model.Call
	// Thread numbers its line of work, and Fresh is set if it is the first call of that.
	Thread int
	Fresh  bool

	// request is nil where read or outside is set instead.
	request *http.Request
	outside *Outside
	read    *Read
	stream  *stream
	// target is the object or collection under the name that the server knows.
	target       kube.Ref
	resource     schema.GroupVersionResource
	generateName string

	// listed is set once the server has chosen what a delete of a collection is to take.
	listed []kube.Identity

	// as is who webhooks are told has made it.
	as      string
	session *Session
	thread  thread
	sent    int
	// abandoned is set if its caller had cancelled it before it came.
	abandoned bool

	// done is closed once reply or err is set.
	done  chan struct{}
	reply kube.Reply
	err   error
}

var requestInfos = apirequest.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

var verbs = map[string]terms.Verb{
	"get": terms.Get, "list": terms.List, "watch": terms.Watch, "create": terms.Create,
	"update": terms.Update, "patch": terms.Patch, "delete": terms.Delete, "deletecollection": terms.DeleteCollection,
}

// unstoredGroups hold reviews, which are questions and not objects, and events, which are not judged.
var unstoredGroups = []string{"authentication.k8s.io", "authorization.k8s.io", "events.k8s.io"}

var streams = []string{"exec", "attach", "portforward", "proxy", "log"}

type cachedKey struct{}

// Cached marks the reads made with the context as served by a cache in the subject's process.
func Cached(ctx context.Context) context.Context { return context.WithValue(ctx, cachedKey{}, true) }

func newRequest(request *http.Request, caller Caller) (*Request, error) {
	in := &Request{request: request}
	in.Actor, in.Subject, in.ContentType = caller.Actor, caller.Name, request.Header.Get("Content-Type")
	in.External = request.Context().Value(http.ServerContextKey) != nil
	in.Local = request.Context().Value(cachedKey{}) != nil
	if request.Body != nil {
		body, err := io.ReadAll(request.Body)
		if err = errors.Join(err, request.Body.Close()); err != nil {
			return nil, err
		}
		in.Body = body
	}
	return in, nil
}

// interpret works out what the request asks for.
func (in *Request) interpret(catalog *kube.Catalog) error {
	info, _ := requestInfos.NewRequestInfo(withoutSelectors(in.request))
	if info == nil || !info.IsResourceRequest {
		return nil
	}
	in.resource = schema.GroupVersionResource{Group: info.APIGroup, Version: info.APIVersion, Resource: info.Resource}
	in.Needs = model.Permission{Verb: info.Verb, Group: info.APIGroup, Resource: path.Join(info.Resource, info.Subresource), Namespace: info.Namespace, Name: info.Name}
	if !Records(in.resource.GroupResource()) || slices.Contains(streams, info.Subresource) {
		return nil
	}
	resource, err := catalog.ByResource(in.resource.GroupResource())
	var unknown *kube.UnknownKindError
	if errors.As(err, &unknown) {
		return nil
	} else if err != nil {
		return err
	}
	in.describe(info, resource)
	return nil
}

// Records reports whether calls on the resource are steps.
func Records(resource schema.GroupResource) bool {
	return !slices.Contains(unstoredGroups, resource.Group) && resource != schema.GroupResource{Resource: "events"}
}

// withoutSelectors spares the cost of parsing what does not bear on the verb.
func withoutSelectors(request *http.Request) *http.Request {
	if strings.Contains(request.URL.RawQuery, "watch=") || strings.Contains(request.URL.RawQuery, "metadata.name") {
		return request
	}
	return &http.Request{Method: request.Method, URL: &url.URL{Path: request.URL.Path}}
}

func (in *Request) describe(info *apirequest.RequestInfo, resource kube.Resource) {
	request, query := in.request, in.request.URL.Query()
	in.Verb, in.Subresource, in.User = verbs[info.Verb], info.Subresource, request.Header.Get("Impersonate-User")
	in.DryRun = query.Has("dryRun")
	in.Manager, _, _ = strings.Cut(cmp.Or(query.Get("fieldManager"), request.UserAgent()), "/")
	in.target = kube.Ref{Group: resource.Group, Kind: resource.Kind, Name: info.Name}
	if resource.Namespaced {
		in.target.Namespace = info.Namespace
	}
	switch in.Verb {
	case terms.List, terms.Watch, terms.DeleteCollection:
		in.target.Name = ""
		in.Selector = joinSelectors(query.Get("labelSelector"), query.Get("fieldSelector"))
	case terms.Patch:
		if strings.HasPrefix(in.ContentType, "application/apply-patch") {
			in.Verb = terms.Apply
		}
	case terms.Create:
		switch in.Subresource {
		case "eviction":
			in.Verb = terms.Delete
		case "":
			identity := kube.IdentityIn(in.Body)
			if in.target.Name = identity.Name; identity.Name == "" {
				in.generateName = identity.GenerateName
			}
		}
	}
	in.Token = query.Get("continue")
	in.Paged, in.Continues = query.Has("limit"), in.Token != ""
	if in.Deletes() && bytes.Contains(in.Body, []byte("All")) {
		// A delete carries its options in the body.
		options, _ := kube.AsJSON(in.Body)
		in.DryRun = bytes.Contains(options, []byte(`"dryRun":["All"]`))
	}
	reads := in.Verb == terms.Get || in.Verb == terms.List
	in.Local = in.Local && reads
	if in.Local {
		in.Needs = model.Permission{}
	}
	if reads {
		// Version "0" asks the server's own cache, which may lag as well.
		fromCache := in.Local || query.Get("resourceVersion") == "0"
		in.Cached = fromCache && in.Subresource == "" && !in.Continues && !strings.Contains(request.Header.Get("Accept"), "as=Table")
	}
}

// outgoing returns the request to send to the cluster.
func (in *Request) outgoing(ctx context.Context) *http.Request {
	request := in.request.Clone(ctx)
	// A client with a timeout sets this to a channel of its own bubble.
	request.Cancel = nil //nolint:staticcheck // http.Client still uses it.
	// Replies are searched for UIDs, so they must not be compressed.
	request.Header.Del("Accept-Encoding")
	request.Header.Del("Content-Length")
	if in.as != "" && in.User == "" {
		request.Header.Set(backend.UserHeader, in.as)
	}
	request.Body, request.GetBody, request.ContentLength, request.TransferEncoding = http.NoBody, nil, int64(len(in.Body)), nil
	if len(in.Body) > 0 {
		request.Header.Set("Content-Type", in.ContentType)
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(in.Body)), nil }
		request.Body, _ = request.GetBody()
	}
	return request
}

// IsJSONPatch reports whether the call's body is a list of patch operations.
func IsJSONPatch(call *model.Call) bool {
	return strings.HasPrefix(call.ContentType, string(types.JSONPatchType))
}
