package gate

import (
	"context"
	"io"
	"net/http"

	"k8s.io/apimachinery/pkg/types"

	"github.com/racer/racer/internal/history"
	"github.com/racer/racer/reports"
)

// watch opens a stream that outlives the caller's turn, and ends with its attempt.
func (g *Gate) watch(in *incoming, step *history.Step) (*http.Response, error) {
	run, limit := g.run, g.run.ctx
	if g.attempt != nil {
		limit = g.attempt.ctx
	}
	ctx, cancel := context.WithCancel(in.request.Context())
	context.AfterFunc(limit, cancel)
	response, err := g.cluster.RoundTrip(in.outgoing(ctx))
	if err != nil {
		if ctx.Err() == nil {
			err = g.broke(err)
		}
		cancel()
		return nil, err
	}
	step.Call, step.Status = in.Call, response.StatusCode
	run.history.Append(step)
	if in.Actor == reports.Subject {
		response.Body = &watched{ReadCloser: response.Body, gate: g, run: run}
	}
	return response, nil
}

// watched notes each UID that a stream shows to the subject.
type watched struct {
	io.ReadCloser
	gate *Gate
	run  *recording
	// tail is the end of the last read, where a UID may have been cut.
	tail []byte
}

func (w *watched) Read(buffer []byte) (int, error) {
	n, err := w.ReadCloser.Read(buffer)
	w.tail = append(w.tail, buffer[:n]...)
	if uids := history.UIDPattern.FindAll(w.tail, -1); len(uids) > 0 {
		w.gate.mu.Lock()
		if w.gate.run == w.run {
			for _, uid := range uids {
				w.run.history.Watched(types.UID(uid))
			}
		}
		w.gate.mu.Unlock()
	}
	w.tail = w.tail[max(0, len(w.tail)-history.UIDLength):]
	return n, err
}
