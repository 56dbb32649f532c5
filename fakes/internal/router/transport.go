package router

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"strconv"
	"sync"
)

// RoundTrip answers a request without a socket. Only a watch gets a goroutine.
func (r *Router) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Body != nil {
		defer req.Body.Close()
	}
	if err := req.Context().Err(); err != nil {
		return nil, err
	}
	parsed := Parse(req)
	if parsed.Streams() {
		return r.stream(req, parsed), nil
	}
	var reply recorder
	r.Serve(req.Context(), &reply, parsed)
	reply.WriteHeader(http.StatusOK)
	return response(req, reply.code, reply.Header(), io.NopCloser(&reply.body), int64(reply.body.Len())), nil
}

func response(req *http.Request, code int, header http.Header, body io.ReadCloser, length int64) *http.Response {
	return &http.Response{
		Status: strconv.Itoa(code) + " " + http.StatusText(code), StatusCode: code, Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: header, Body: body, ContentLength: length, Request: req,
	}
}

// recorder keeps a whole reply.
type recorder struct {
	code   int
	header http.Header
	body   bytes.Buffer
}

func (r *recorder) Header() http.Header {
	if r.header == nil {
		r.header = http.Header{}
	}
	return r.header
}

func (r *recorder) WriteHeader(code int) {
	if r.code == 0 {
		r.code = code
	}
}

func (r *recorder) Write(data []byte) (int, error) { return r.body.Write(data) }

func (r *recorder) copyTo(w http.ResponseWriter) {
	r.WriteHeader(http.StatusOK)
	maps.Copy(w.Header(), r.header)
	w.WriteHeader(r.code)
	_, _ = w.Write(r.body.Bytes()) // the client has gone
}

// stream returns once the handler has sent its headers, by when the watch is registered.
func (r *Router) stream(req *http.Request, parsed Request) *http.Response {
	ctx, cancel := context.WithCancel(req.Context())
	reader, writer := io.Pipe()
	started := make(chan *http.Response, 1)
	w := &streamWriter{PipeWriter: writer, header: http.Header{}, start: func(code int, header http.Header) {
		started <- response(req, code, header.Clone(), streamBody{reader, cancel}, -1) //nolint:bodyclose // The caller closes it.
	}}
	// This also frees a handler that is blocked on a reader who has left.
	context.AfterFunc(ctx, func() { writer.CloseWithError(req.Context().Err()) })
	go func() {
		defer cancel()
		r.Serve(ctx, w, parsed)
		w.Flush()
		writer.CloseWithError(req.Context().Err())
	}()
	return <-started
}

type streamWriter struct {
	*io.PipeWriter
	header http.Header
	once   sync.Once
	start  func(code int, header http.Header)
}

func (s *streamWriter) Header() http.Header  { return s.header }
func (s *streamWriter) WriteHeader(code int) { s.once.Do(func() { s.start(code, s.header) }) }
func (s *streamWriter) Flush()               { s.WriteHeader(http.StatusOK) }

// CloseNotify is here because k8s.io/apiserver hides Flush from a writer without it. Nothing calls it.
func (s *streamWriter) CloseNotify() <-chan bool { return nil }

func (s *streamWriter) Write(data []byte) (int, error) {
	s.Flush()
	// A handler logs a failed write, and a reader that has left is nothing to log.
	_, _ = s.PipeWriter.Write(data)
	return len(data), nil
}

type streamBody struct {
	*io.PipeReader
	cancel context.CancelFunc
}

// Close gives a blocked Read the end of the stream, which clients take quietly.
func (b streamBody) Close() error {
	b.cancel()
	return nil
}
