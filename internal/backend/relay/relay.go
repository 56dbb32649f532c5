// Package relay sends a real API server's calls of webhooks through a transport, as the fake does by itself.
//
// The server stores each webhook with the address of a listener on loopback. Its clients never see that address.
package relay

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"sync/atomic"
)

// A Relay stands between an API server and both its clients and its webhooks.
type Relay struct {
	server, webhooks http.RoundTripper
	listener         *httptest.Server
	addresses        addresses
	// calls go to one of the attended requests that wait for the server.
	calls   chan func()
	waiting atomic.Int32
}

// Start returns a relay for a server, which must be closed.
func Start(server, webhooks http.RoundTripper) (*Relay, error) {
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("listen for calls of webhooks: %w", err)
	}
	r := &Relay{server: server, webhooks: webhooks, calls: make(chan func())}
	r.listener = &httptest.Server{Listener: socket, Config: &http.Server{Handler: http.HandlerFunc(r.serve), ErrorLog: silence}} //nolint:gosec // It is on loopback.
	r.listener.StartTLS()
	// Other users of the machine can reach the port, and do not know this path.
	r.addresses.prefix = r.listener.URL + "/" + rand.Text() + "/"
	r.addresses.authority = append([]byte("\n"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.listener.Certificate().Raw})...)
	return r, nil
}

var silence = log.New(io.Discard, "", 0)

// Close stops the listener.
func (r *Relay) Close() {
	r.listener.CloseClientConnections()
	r.listener.Close()
}

type attendedKey struct{}

// Attended marks the requests that may call webhooks. They must come one at a time, or one from within another's webhook.
func Attended(ctx context.Context) context.Context {
	return context.WithValue(ctx, attendedKey{}, true)
}

// exchange makes a request, and meanwhile calls its webhooks on this goroutine. So they come one at
// a time, though the server calls validating ones at once, and none outlasts a request that gave up on it.
func (r *Relay) exchange(request *http.Request) (response *http.Response, err error) {
	if request.Context().Value(attendedKey{}) == nil {
		return r.server.RoundTrip(request)
	}
	r.waiting.Add(1)
	defer r.waiting.Add(-1)
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		response, err = r.server.RoundTrip(request) //nolint:bodyclose // The caller does.
	}()
	for {
		select {
		case call := <-r.calls:
			call()
		case <-answered:
			return response, err
		}
	}
}

// serve takes a call of the server's.
func (r *Relay) serve(w http.ResponseWriter, request *http.Request) {
	target, ours := r.addresses.webhookAt(r.listener.URL + request.URL.Path)
	if !ours {
		http.NotFound(w, request)
		return
	}
	(&httputil.ReverseProxy{
		Rewrite: func(p *httputil.ProxyRequest) {
			target.RawQuery = p.In.URL.RawQuery
			p.Out.URL, p.Out.Host = target, target.Host
		},
		Transport: caller{r}, ErrorLog: silence,
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, err.Error(), http.StatusBadGateway)
		},
	}).ServeHTTP(w, request)
}

// caller hands a call to the goroutine whose request has caused it.
type caller struct{ *Relay }

func (c caller) RoundTrip(request *http.Request) (response *http.Response, err error) {
	if c.waiting.Load() == 0 {
		return nil, errors.New("the subject is not running")
	}
	// A webhook that runs in virtual time must not wait for a socket.
	review, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	detached, done := request.WithContext(context.Background()), make(chan struct{})
	detached.Body = io.NopCloser(bytes.NewReader(review))
	select {
	case c.calls <- func() {
		defer close(done)
		response, err = c.webhooks.RoundTrip(detached) //nolint:bodyclose // The caller does.
	}:
		<-done
		return response, err
	case <-request.Context().Done():
		return nil, context.Cause(request.Context())
	}
}
