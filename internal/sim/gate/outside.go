package gate

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// Outside is a call of a service beyond the cluster: a get, a put, a delete, or without a name a list.
type Outside struct {
	Verb          terms.Verb
	Service, Name string
	// Value is what a put stores, or what a get has found.
	Value json.RawMessage
	// Names are what a list has found, in order.
	Names []string
}

type entranceKey struct{}

// Into returns a context whose calls outside the cluster are those of the entrance's actor.
func (e *Entrance) Into(ctx context.Context) context.Context {
	return context.WithValue(ctx, entranceKey{}, e)
}

// ErrNoRun is what a call outside the cluster gets if its context names no run.
var ErrNoRun = errors.New("the context is not one that racer handed out, so it names no run")

// Call waits for its turn, and fills in the answer.
func (o *Outside) Call(ctx context.Context) error {
	q := &Request{outside: o, target: kube.Ref{Group: kube.OutsideGroup, Kind: o.Service, Name: o.Name}}
	q.Verb, q.Stack = o.Verb, model.Callers()
	err := ErrNoRun
	if e, ok := ctx.Value(entranceKey{}).(*Entrance); ok {
		q.Actor = e.caller.Actor
		err = e.record(q)
	} else if s := SessionOf(ctx); s != nil {
		q.Actor, q.Subject = s.Actor, s.Name
		err = s.park(ctx, q)
	}
	if err != nil {
		return err
	}
	return q.reply.Err()
}

// serveOutside answers from the history, which is all that holds such state. So it survives a crash, on either backend.
func (r *Run) serveOutside(q *Request, step *model.Step) (reply kube.Reply, err error) {
	h, call := r.history, q.outside
	reply.Status = http.StatusOK
	before := h.Current(q.Object)
	switch {
	case q.Verb == terms.List:
		for _, ref := range h.Existing(func(ref kube.Ref) bool { return kube.Covers(q.Object, ref) }) {
			step.Objects, call.Names = append(step.Objects, h.Current(ref)), append(call.Names, h.Current(ref).GetName())
		}
	case q.Verb == terms.Get && before == nil:
		reply = kube.ErrorReply(apierrors.NewNotFound(schema.GroupResource{Resource: call.Service}, call.Name))
	case q.Verb == terms.Get:
		step.Objects, call.Value = []*kube.Object{before}, kube.JSON(before.Object["value"])
	case q.Verb == terms.Delete && before != nil:
		step.Changes = []model.Change{{Ref: q.Object, Before: before}}
	case q.Verb == terms.Put:
		var value any
		if err := utiljson.Unmarshal(call.Value, &value); err != nil {
			return reply, err
		}
		after := &kube.Object{Object: map[string]any{"apiVersion": kube.OutsideGroup + "/v1", "kind": call.Service, "value": value}}
		after.SetName(call.Name)
		if before == nil {
			reply.Status = http.StatusCreated
			after.SetUID(uuid.NewUUID())
		} else {
			after.SetUID(before.GetUID())
		}
		if before == nil || !kube.Same(before, after) {
			step.Changes = []model.Change{{Ref: q.Object, Before: before, After: after}}
		}
	}
	return reply, nil
}
