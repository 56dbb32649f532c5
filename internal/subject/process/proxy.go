package process

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/racer/racer/internal/sim/gate"
)

// maxRequestSize is ten times what an API server takes.
const maxRequestSize = 32 << 20

// A proxy is the way to the gate for one attempt of a command: a loopback port that wants a token.
type proxy struct {
	token     string
	authority []byte
	// address is where the command finds it.
	address  string
	listener net.Listener
	server   *http.Server
	closed   chan struct{}
}

// newProxy forwards to the config's transport, but for exec if it has an answer. Requests carry ctx, by which the gate knows their attempt.
func newProxy(ctx context.Context, config *rest.Config, answer podExec) (*proxy, error) {
	identity, err := processIdentity()
	if err != nil {
		return nil, err
	}
	target, err := url.Parse(config.Host)
	if err != nil {
		return nil, err
	}
	p := &proxy{token: rand.Text(), authority: identity.authority, closed: make(chan struct{})}
	silent := log.New(io.Discard, "", 0)
	// A command that is being killed must not get to act on an error first, or on the end of a watch.
	holdBack := func() {
		if ctx.Err() != nil {
			<-p.closed
		}
	}
	forward := &httputil.ReverseProxy{
		Transport: config.Transport,
		ErrorLog:  silent,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Header.Del("Authorization")
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			holdBack()
			if errors.Is(err, gate.ErrBrokenConnection) {
				panic(http.ErrAbortHandler) // The server's own way to drop a request.
			}
			refuse(w, apierrors.NewInternalError(err))
		},
	}
	handler := http.MaxBytesHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer holdBack()
		forward.ServeHTTP(w, r)
	}), maxRequestSize)
	if answer != nil {
		handler = answer.before(handler)
	}
	p.server = &http.Server{
		Handler:           p.authenticated(handler),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		TLSConfig:         &tls.Config{Certificates: []tls.Certificate{identity.certificate}, MinVersion: tls.VersionTLS12},
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          silent,
	}
	return p, nil
}

// listen serves on this machine's loopback.
func (p *proxy) listen() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return fmt.Errorf("listening on loopback: %w", err)
	}
	p.address = listener.Addr().String()
	p.serve(listener)
	return nil
}

func (p *proxy) serve(listener net.Listener) {
	p.listener = listener
	go func() { _ = p.server.ServeTLS(listener, "", "") }() // It ends with close.
}

func (p *proxy) authenticated(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+p.token)) != 1 {
			refuse(w, apierrors.NewUnauthorized("send the token in KUBECONFIG"))
			return
		}
		next.ServeHTTP(w, r)
	})
}

func refuse(w http.ResponseWriter, reason *apierrors.StatusError) {
	status := reason.Status()
	status.TypeMeta = metav1.TypeMeta{Kind: "Status", APIVersion: "v1"}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(status.Code))
	_ = json.NewEncoder(w).Encode(status)
}

func (p *proxy) kubeconfig() clientcmdapi.Config {
	const name = "racer"
	return clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: "https://" + p.address, CertificateAuthorityData: p.authority}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: p.token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: metav1.NamespaceDefault}},
		CurrentContext: name,
	}
}

func (p *proxy) close() {
	_ = p.server.Close()
	if p.listener != nil {
		// The server may not have taken it over yet.
		_ = p.listener.Close()
	}
	close(p.closed)
}
