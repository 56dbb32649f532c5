package process

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/racer/racer/internal/sandbox"
	"github.com/racer/racer/internal/sim/gate"
)

// portDialer connects to a port of the command's loopback.
type portDialer func(ctx context.Context, port int) (net.Conn, error)

func dialLoopback(ctx context.Context, port int) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", "127.0.0.1:"+strconv.Itoa(port))
	if err != nil {
		return nil, sandbox.ErrNotListening
	}
	return conn, nil
}

func (c *Command) serveWebhooks(attempt context.Context, dial portDialer) {
	if session := gate.SessionOf(attempt); session != nil && c.WebhookPort != 0 {
		session.ServeWebhooks(forwardTo(attempt, dial, c.WebhookPort))
	}
}

// forwardTo returns a handler that waits until the port is open, and passes its request on over TLS.
func forwardTo(attempt context.Context, dial portDialer, port int) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fail := func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, fmt.Sprintf("the operator serves no webhook on port %d: %v", port, err), http.StatusBadGateway)
		}
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(attempt, cancel)()
		conn, err := awaitPort(ctx, dial, port)
		if err != nil {
			fail(w, r, err)
			return
		}
		defer conn.Close()
		(&httputil.ReverseProxy{
			Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(&url.URL{Scheme: "https", Host: "localhost"}) },
			Transport: &http.Transport{
				DialContext:       func(context.Context, string, string) (net.Conn, error) { return conn, nil },
				DisableKeepAlives: true,
				// The certificate may be one that the operator has made itself.
				TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
			},
			ErrorHandler: fail, ErrorLog: log.New(io.Discard, "", 0),
		}).ServeHTTP(w, r.WithContext(ctx))
	})
}

func awaitPort(ctx context.Context, dial portDialer, port int) (conn net.Conn, err error) {
	err = wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, func(ctx context.Context) (_ bool, err error) {
		if conn, err = dial(ctx, port); errors.Is(err, sandbox.ErrNotListening) {
			return false, nil
		}
		return true, err
	})
	return conn, err
}
