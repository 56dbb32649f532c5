package kube

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Host stands in for the server's address. It cannot resolve, so a client that
// loses racer's transport reaches nothing.
const Host = "http://racer.invalid"

// Reply is a response that has been read to its end.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// OK reports whether the server accepted the request.
func (r Reply) OK() bool { return r.Status >= 200 && r.Status < 300 }

// Err returns the server's refusal as an API error, or nil.
func (r Reply) Err() error {
	if r.OK() {
		return nil
	}
	var status metav1.Status
	if body, err := AsJSON(r.Body); err != nil || json.Unmarshal(body, &status) != nil || status.Message == "" {
		status = metav1.Status{Code: int32(r.Status), Message: fmt.Sprintf("status %d: %s", r.Status, r.Body)}
	}
	return &apierrors.StatusError{ErrStatus: status}
}

// Response returns the reply as an HTTP response.
func (r Reply) Response(request *http.Request) *http.Response {
	return &http.Response{
		Status: http.StatusText(r.Status), StatusCode: r.Status, Header: r.Header, Request: request,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Body: io.NopCloser(bytes.NewReader(r.Body)), ContentLength: int64(len(r.Body)),
	}
}

// JSONReply returns a reply that holds the value.
func JSONReply(status int, value any) Reply {
	return Reply{Status: status, Header: http.Header{"Content-Type": {"application/json"}}, Body: JSON(value)}
}

// ErrorReply returns the reply that a server would give for the error.
func ErrorReply(err *apierrors.StatusError) Reply {
	status := err.ErrStatus
	status.Kind, status.APIVersion = "Status", "v1"
	return JSONReply(int(status.Code), status)
}

// Exchange sends a request and reads the whole reply.
func Exchange(server http.RoundTripper, request *http.Request) (Reply, error) {
	response, err := server.RoundTrip(request)
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	body := bytes.NewBuffer(make([]byte, 0, max(response.ContentLength, 0)+bytes.MinRead))
	if _, err := body.ReadFrom(response.Body); err != nil {
		return Reply{}, err
	}
	return Reply{Status: response.StatusCode, Header: response.Header, Body: body.Bytes()}, nil
}

// API makes JSON requests without the cost of a full client.
type API struct {
	Server  http.RoundTripper
	Catalog *Catalog
	// Manager is the field manager of its writes.
	Manager string
}

// Request is one call of the API.
type Request struct {
	Method      string
	Ref         Ref
	Version     string // the preferred one if empty
	Subresource string
	Body        []byte
	// User is impersonated, with every permission.
	User string
}

// Do sends the request. A refusal is in the reply; the error means that there was none.
func (a API) Do(ctx context.Context, r Request) (Reply, error) {
	resource, err := a.Catalog.ByKind(KindOf(r.Ref))
	if err != nil {
		return Reply{}, err
	}
	version := resource.GroupVersion()
	if r.Version != "" {
		version.Version = r.Version
	}
	request, err := http.NewRequestWithContext(ctx, r.Method, Host+pathOf(version, resource, r), bytes.NewReader(r.Body))
	if err != nil {
		return Reply{}, err
	}
	accept, contentType := "application/json", "application/json"
	if r.Method != http.MethodGet {
		// The reply to a write is only read if it is a refusal.
		accept = "application/vnd.kubernetes.protobuf, application/json"
	}
	if r.Method == http.MethodPatch {
		contentType = string(types.MergePatchType)
	}
	request.Header = http.Header{"Accept": {accept}, "Content-Type": {contentType}, "User-Agent": {a.Manager}}
	if r.User != "" {
		request.Header["Impersonate-User"], request.Header["Impersonate-Group"] = []string{r.User}, []string{"system:masters"}
	}
	return Exchange(a.Server, request)
}

func pathOf(version schema.GroupVersion, resource Resource, r Request) string {
	path := "/apis/" + version.String()
	if version.Group == "" {
		path = "/api/" + version.Version
	}
	if resource.Namespaced && r.Ref.Namespace != "" {
		path += "/namespaces/" + url.PathEscape(r.Ref.Namespace)
	}
	path += "/" + resource.Resource
	if r.Ref.Name != "" && (r.Method != http.MethodPost || r.Subresource != "") {
		path += "/" + url.PathEscape(r.Ref.Name)
	}
	if r.Subresource != "" {
		path += "/" + r.Subresource
	}
	return path
}

// Call sends the request and returns a refusal as an error.
func (a API) Call(ctx context.Context, r Request) error {
	reply, err := a.Do(ctx, r)
	if err != nil {
		return err
	}
	return reply.Err()
}

// Create stores a new object. If the server refuses what another server or an
// earlier object was allocated, it tries without.
func (a API) Create(ctx context.Context, o *Object) error {
	err := a.send(ctx, http.MethodPost, o, "")
	if apierrors.IsInvalid(err) {
		if plain, changed := WithoutAllocations(o); changed {
			return a.send(ctx, http.MethodPost, plain, "")
		}
	}
	return err
}

// Update replaces an object or its subresource.
func (a API) Update(ctx context.Context, o *Object, subresource string) error {
	return a.send(ctx, http.MethodPut, o, subresource)
}

func (a API) send(ctx context.Context, method string, o *Object, subresource string) error {
	return a.Call(ctx, Request{
		Method: method, Ref: RefOf(o), Version: o.GroupVersionKind().Version, Subresource: subresource, Body: JSON(o.Object),
	})
}

// Delete deletes an object with no grace period, leaving its dependents to the collector.
func (a API) Delete(ctx context.Context, ref Ref) error {
	const options = `{"kind":"DeleteOptions","apiVersion":"v1","gracePeriodSeconds":0,"propagationPolicy":"Background"}`
	return a.Call(ctx, Request{Method: http.MethodDelete, Ref: ref, Body: []byte(options)})
}
