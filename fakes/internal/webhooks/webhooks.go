// Package webhooks sends the calls that k8s.io/apiserver makes to webhooks through a transport, in place of a socket.
package webhooks

import (
	"context"
	"fmt"
	"net/http"

	"k8s.io/apiserver/pkg/util/webhook"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
)

// ServiceURL returns the URL at which a real server calls a Service. Given
// the Service itself, k8s.io/apiserver would try to resolve it.
func ServiceURL(namespace, name string, port *int32, path *string) *string {
	return new(fmt.Sprintf("https://%s.%s.svc:%d%s", name, namespace, ptr.Deref(port, 443), ptr.Deref(path, "")))
}

// Through makes every webhook that has a URL and no CA bundle use the transport.
func Through(transport http.RoundTripper) webhook.AuthenticationInfoResolverWrapper {
	return func(webhook.AuthenticationInfoResolver) webhook.AuthenticationInfoResolver { return caller{transport} }
}

type caller struct{ transport http.RoundTripper }

func (c caller) ClientConfigFor(string) (*rest.Config, error) {
	return &rest.Config{Transport: c, UserAgent: "kube-apiserver-admission"}, nil
}

func (c caller) ClientConfigForService(string, string, int) (*rest.Config, error) {
	return c.ClientConfigFor("")
}

// RoundTrip keeps the server's own context to itself. A transport that panics is a webhook that failed.
func (c caller) RoundTrip(req *http.Request) (response *http.Response, err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("the webhook panicked: %v", failure)
		}
	}()
	return c.transport.RoundTrip(req.WithContext(context.Background()))
}
