package linked

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/sim/gate"
	"github.com/racer/racer/internal/subject"
	"github.com/racer/racer/internal/terms"
)

// Mocked has the requests of a transport answered as racer.yaml says. They stay on the caller's goroutine, so a story has their lines.
func Mocked(transport *http.Transport) *http.Transport {
	// HTTP/2 would claim the scheme https.
	transport.TLSNextProto, transport.Protocols = map[string]func(string, *tls.Conn) http.RoundTripper{}, nil
	transport.RegisterProtocol("http", services{})
	transport.RegisterProtocol("https", services{})
	return transport
}

type services struct{}

func (services) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Body == nil {
		request = request.Clone(request.Context())
		request.Body = http.NoBody
	}
	defer request.Body.Close()
	// A query or a password has no place in a report.
	name := request.URL.Host + request.URL.EscapedPath()
	p := subject.Current()
	response, ok := mocks.HTTP.To(request)
	if !ok || p == nil {
		dialled(request.Method + " " + request.URL.Scheme + "://" + name)
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: errNoNetwork}
	}
	if !response.Stores() {
		return respond(request, cmp.Or(response.Status, http.StatusOK), response.Body), nil
	}
	return store(p.Session().Into(request.Context()), request, name)
}

// store keeps its values in the run's history, so they are raced and judged like objects.
func store(ctx context.Context, request *http.Request, name string) (*http.Response, error) {
	call, status := &gate.Outside{Service: "HTTP", Name: name}, http.StatusNoContent
	switch request.Method {
	case http.MethodGet:
		call.Verb, status = terms.Get, http.StatusOK
	case http.MethodDelete:
		call.Verb = terms.Delete
	case http.MethodPut:
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return nil, err
		}
		if call.Verb, call.Value = terms.Put, body; !json.Valid(body) {
			call.Value = kube.JSON(string(body))
		}
	default:
		return respond(request, http.StatusMethodNotAllowed, "racer stores only what is PUT: give this request a status or a body in racer.yaml"), nil
	}
	switch err := call.Call(ctx); {
	case apierrors.IsNotFound(err):
		return respond(request, http.StatusNotFound, "{}"), nil
	case err != nil:
		return nil, err
	case call.Verb != terms.Get:
		return respond(request, status, ""), nil
	}
	text := string(call.Value)
	if strings.HasPrefix(text, `"`) {
		_ = json.Unmarshal(call.Value, &text) // It was stored as a string.
	}
	return respond(request, status, text), nil
}

func respond(request *http.Request, status int, body string) *http.Response {
	response := &http.Response{
		Status: fmt.Sprint(status, " ", http.StatusText(status)), StatusCode: status, Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body)), ContentLength: int64(len(body)), Request: request,
	}
	if json.Valid([]byte(body)) {
		response.Header.Set("Content-Type", "application/json")
	}
	return response
}
