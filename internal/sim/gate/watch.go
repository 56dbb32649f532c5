package gate

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// stream is a watch. Its events are made from the run's history, so that they
// are the same on either backend and come exactly when the scheduler says.
type stream struct {
	session *Session
	opener  *Request
	query   url.Values
	// pending is the scheduler's. An expired stream keeps it, to show how far its cache lags until that is filled again.
	pending []*Event
	expired bool

	// ctx, timeout and ready belong to the reader's side of the clock.
	ctx     context.Context
	timeout <-chan time.Time
	ready   chan struct{}
	mu      sync.Mutex
	buffer  bytes.Buffer
	ended   bool
}

// Event is a change that a watch has yet to be told of.
type Event struct {
	Gap model.Gap
	// Cause is the step that made the change.
	Cause *model.Step
	// Deferred is set once a schedule has held it back.
	Deferred bool
	kind     watch.EventType
	object   *kube.Object
	stream   *stream
}

// Actor returns whose watch it is.
func (e *Event) Actor() terms.Actor { return e.stream.session.Actor }

func newStream(s *Session, q *Request) *stream {
	w := &stream{session: s, opener: q, query: q.request.URL.Query(), ctx: q.request.Context(), ready: make(chan struct{}, 1)}
	// A reflector would go on from where it was, at a time that it has drawn at random.
	if seconds, _ := strconv.Atoi(w.query.Get("timeoutSeconds")); seconds > 0 && !w.reflects() {
		w.timeout = time.After(time.Duration(seconds) * time.Second)
	}
	return w
}

// reflects reports whether it is a watch of client-go's reflector, which lists again if that expires.
func (w *stream) reflects() bool {
	const shortest = 5 * 60
	seconds, _ := strconv.Atoi(w.query.Get("timeoutSeconds"))
	return w.query.Get("allowWatchBookmarks") == "true" && seconds >= shortest
}

func (w *stream) response(request *http.Request) *http.Response {
	response := kube.Reply{Status: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}}.Response(request)
	response.Body, response.ContentLength = w, -1
	return response
}

func (w *stream) Read(into []byte) (int, error) {
	for {
		w.mu.Lock()
		n, _ := w.buffer.Read(into)
		ended := w.ended
		w.mu.Unlock()
		switch {
		case n > 0 || len(into) == 0:
			return n, nil
		case ended:
			return 0, io.EOF
		}
		select {
		case <-w.ready:
		case <-w.timeout:
			w.end()
		case <-w.ctx.Done():
			w.end()
			return 0, w.ctx.Err()
		}
	}
}

// Close is the reader's way to end the stream.
func (w *stream) Close() error {
	w.end()
	return nil
}

func (w *stream) end() {
	w.mu.Lock()
	w.ended = true
	w.mu.Unlock()
	w.wake()
}

func (w *stream) over() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.ended && !w.expired
}

func (w *stream) wake() {
	select {
	case w.ready <- struct{}{}:
	default:
	}
}

func (w *stream) write(kind watch.EventType, content map[string]any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.buffer.Write(kube.JSON(map[string]any{"type": kind, "object": content}))
	w.buffer.WriteByte('\n')
}

// begin writes the objects that a watch starts with and, for a streamed list, the mark of their end.
func (w *stream) begin(objects []*kube.Object, version string) {
	for _, o := range objects {
		w.write(watch.Added, w.opener.asAsked(o))
	}
	if w.query.Get("sendInitialEvents") == "true" {
		mark := &kube.Object{}
		mark.SetKind(w.opener.target.Kind)
		mark.SetResourceVersion(version)
		mark.SetAnnotations(map[string]string{metav1.InitialEventsAnnotationKey: "true"})
		w.write(watch.Bookmark, w.opener.asAsked(mark))
	}
}

// watch opens a stream. The server answers a list in its place, which checks the request too.
func (r *Run) watch(q *Request, step *model.Step) (kube.Reply, error) {
	w, request := q.stream, q.outgoing(r.ctx)
	version, initial := w.query.Get("resourceVersion"), w.query.Get("sendInitialEvents")
	fromScratch := initial == "true" || initial == "" && (version == "" || version == "0")
	query := url.Values{"labelSelector": w.query["labelSelector"], "fieldSelector": w.query["fieldSelector"]}
	if !fromScratch {
		query.Set("limit", "1")
	}
	request.URL.RawQuery = query.Encode()
	request.Header.Set("Accept", "application/json")
	reply, err := kube.Exchange(r.gate.cluster, request)
	if err != nil || !reply.OK() {
		return reply, err
	}
	if fromScratch {
		var list unstructured.UnstructuredList
		if err := list.UnmarshalJSON(reply.Body); err != nil {
			return reply, err
		}
		for i := range list.Items {
			step.Objects = append(step.Objects, &list.Items[i])
		}
		w.begin(step.Objects, list.GetResourceVersion())
	} else if version != "" && version != "0" {
		for _, missed := range r.history.Steps[r.positionOf(q, version):] {
			w.enqueue(missed)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.streams = append(slices.DeleteFunc(r.streams, w.replaces), w)
	return kube.Reply{Status: http.StatusOK}, nil
}

// positionOf returns the index of the first step that someone at that version has not seen.
func (r *Run) positionOf(q *Request, version string) int {
	revision, _ := strconv.ParseUint(version, 10, 64)
	for _, step := range slices.Backward(r.history.Steps) {
		listed := step.Verb == terms.List && step.Reply != nil && kube.KindOf(step.Object) == kube.KindOf(q.Object) &&
			kube.ListMetaIn(step.Reply).ResourceVersion == version
		switch {
		case listed && step.View != nil:
			return step.View.Before
		case listed && !step.Continues:
			return step.Index
		case slices.ContainsFunc(step.Changes, func(c model.Change) bool {
			return c.After != nil && !kube.IsOutside(c.Ref) && revisionOf(c.After) <= revision
		}):
			return step.Index + 1
		}
	}
	return 0
}

// enqueue tells the open watches of a step's changes. The caller holds r.serving.
func (r *Run) enqueue(step *model.Step) {
	if len(step.Changes) > 0 {
		for _, w := range r.open() {
			w.enqueue(step)
		}
	}
}

func (r *Run) open() []*stream {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.streams = slices.DeleteFunc(r.streams, (*stream).over)
	return slices.Clone(r.streams)
}

func (w *stream) enqueue(step *model.Step) {
	for _, change := range step.Changes {
		if !kube.Covers(w.opener.Object, change.Ref) {
			continue
		}
		event := &Event{Gap: model.Gap{Verb: terms.Deliver, Object: change.Ref, Subject: w.session.Name}, Cause: step, object: change.After, stream: w}
		was, is := change.Before != nil && selects(w.query, w.opener.converted(change.Before)), change.After != nil && selects(w.query, w.opener.converted(change.After))
		switch {
		case was && is:
			event.kind = watch.Modified
		case is:
			event.kind = watch.Added
		case was:
			event.kind, event.object = watch.Deleted, change.Before
		default:
			continue
		}
		w.pending = append(w.pending, event)
	}
}

// Events returns the next event of each watch that has one, oldest first.
func (r *Run) Events() (next []*Event) {
	for _, w := range r.open() {
		if len(w.pending) > 0 && !w.expired {
			event := w.pending[0]
			event.Gap = r.Next(event.Gap)
			next = append(next, event)
		}
	}
	slices.SortStableFunc(next, func(a, b *Event) int { return a.Cause.Index - b.Cause.Index })
	return next
}

// Watches reports whether the session has a watch open.
func (s *Session) Watches() bool {
	return slices.ContainsFunc(s.run.open(), func(w *stream) bool { return w.session == s })
}

// Deliver hands an event to its watch, and returns the step for that.
func (r *Run) Deliver(event *Event) *model.Step {
	w := event.stream
	w.pending = w.pending[1:]
	r.serving.Lock()
	defer r.serving.Unlock()
	content := w.opener.asAsked(event.object)
	if event.kind == watch.Deleted {
		// A cache that waits to see its own delete goes by the version.
		gone := (&kube.Object{Object: content}).DeepCopy()
		gone.SetResourceVersion(r.revisionAfter(event.Cause))
		content = gone.Object
	}
	step := &model.Step{Sent: len(r.history.Steps), Attempt: w.session.attempt, Status: http.StatusOK, Objects: []*kube.Object{event.object}, Event: event.kind, Deferred: event.Deferred}
	step.Gap, step.Actor, step.External, step.Informer = event.Gap, w.session.Actor, w.opener.External, w.opener.Informer
	r.Pass(event.Gap)
	r.history.Append(step)
	w.write(event.kind, content)
	r.clock.Do(w.wake)
	return step
}

// revisionAfter returns a version past all that came before a delete, and not past anything after it.
func (r *Run) revisionAfter(deletion *model.Step) string {
	before, _ := strconv.ParseUint(r.revisionAt(deletion.Index), 10, 64)
	return strconv.FormatUint(before+1, 10)
}

func joinSelectors(labels, fields string) string { return strings.Trim(labels+","+fields, ",") }
