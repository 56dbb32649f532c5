package fakes

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

type listener struct {
	mu     sync.Mutex
	server *http.Server
	socket net.Listener
}

// Listen also serves on a free loopback port, until Close, and returns a config
// for it. Later calls return the same address. It is plain HTTP with no
// authentication, so any process on the machine can connect.
func (s *Server) Listen() (*rest.Config, error) {
	l := &s.listener
	l.mu.Lock()
	defer l.mu.Unlock()
	if s.closed.Load() {
		return nil, errClosed
	}
	if l.server == nil {
		socket, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, fmt.Errorf("listening on loopback: %w", err)
		}
		server := &http.Server{Handler: s.router, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
		go func() { _ = server.Serve(socket) }() // ends with Close
		l.server, l.socket = server, socket
	}
	return unlimitedConfig("http://" + l.socket.Addr().String()), nil
}

// Kubeconfig calls [Server.Listen] and returns the content of a kubeconfig file for kubectl or helm.
func (s *Server) Kubeconfig() ([]byte, error) {
	config, err := s.Listen()
	if err != nil {
		return nil, err
	}
	const name = "fake"
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: config.Host}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
}

func (l *listener) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.server != nil {
		// Both, as Serve may not have taken the socket over yet. One of them then fails, harmlessly.
		_, _ = l.server.Close(), l.socket.Close()
	}
}
