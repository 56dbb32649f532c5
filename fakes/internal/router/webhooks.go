package router

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/fakes/internal/admit"
	"github.com/racer/racer/fakes/internal/builtin"
	"github.com/racer/racer/fakes/internal/custom"
)

// calls is what a server needs to call webhooks.
type calls struct {
	admission  *admit.Chain
	converters *custom.Converters
}

// CallWebhooks turns on webhooks and validating admission policies, or off for nil.
func (r *Router) CallWebhooks(transport http.RoundTripper) {
	if transport == nil {
		r.calls.Store(nil)
		return
	}
	r.calls.Store(&calls{&admit.Chain{Transport: transport, Params: r.params}, custom.NewConverters(transport)})
}

func (r *Router) withWebhooks(ctx context.Context) context.Context {
	if c := r.calls.Load(); c != nil {
		return custom.WithConverters(builtin.WithPlugin(ctx, c.admission), c.converters)
	}
	return ctx
}

// params lists by a request, so that the objects are converted as for any client.
func (r *Router) params(kind schema.GroupVersionKind) (objects []unstructured.Unstructured, namespaced bool, err error) {
	resource := r.Find(kind)
	if resource == nil {
		return nil, false, fmt.Errorf("failed to find resource referenced by paramKind: '%v'", kind)
	}
	root := "/apis"
	if kind.Group == "" {
		root = "/api"
	}
	var reply recorder
	r.ServeHTTP(&reply, &http.Request{Method: http.MethodGet, URL: &url.URL{Path: path.Join(root, kind.Group, kind.Version, resource.Resource)}})
	if reply.code != http.StatusOK {
		return nil, false, fmt.Errorf("listing %s: %s", resource.Resource, &reply.body)
	}
	var list unstructured.UnstructuredList
	err = list.UnmarshalJSON(reply.body.Bytes())
	return list.Items, resource.Namespaced, err
}
