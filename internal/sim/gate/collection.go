package gate

import (
	"errors"
	"net/http"

	"k8s.io/apimachinery/pkg/fields"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// A server serves a delete of a collection as a list, and then a delete of each name that checks nothing again.

// ListFor makes that list for a parked delete of a collection, so that others can act before the rest.
func (r *Run) ListFor(q *Request) error {
	if q == nil || q.Verb != terms.DeleteCollection {
		return errors.New("the call is no delete of a collection")
	}
	r.serving.Lock()
	defer r.serving.Unlock()
	if q.listed != nil {
		return nil
	}
	list := &Request{request: q.request.Clone(r.ctx), target: q.target, resource: q.resource}
	// The caller needs no right to list.
	list.request.Method, list.request.Header = http.MethodGet, http.Header{"Accept": {"application/json"}}
	list.Actor, list.Subject, list.Stack, list.External = q.Actor, q.Subject, q.Stack, q.External
	list.Verb, list.Object, list.Selector = terms.List, q.Object, q.Selector
	r.serve(list, &model.Step{Sent: q.sent, Thread: q.Thread, Attempt: q.session.attempt, Resident: q.session.Traits().Resident, Inner: true}, Direction{})
	if q.listed, q.sent = kube.IdentitiesIn(list.reply.Body), len(r.history.Steps); len(q.listed) == 0 {
		return errors.New("the server's list is empty")
	}
	return nil
}

// deleteListed is the rest. Each name gets a delete of a collection of its own, since rights and admission go by that verb.
// The reply is that to the last, or to the first that fails.
func (r *Run) deleteListed(q *Request) (reply kube.Reply, err error) {
	for _, listed := range q.listed {
		one := *q
		one.request = q.request.Clone(r.ctx)
		query := one.request.URL.Query()
		for _, option := range []string{"labelSelector", "limit", "continue", "resourceVersion", "resourceVersionMatch"} {
			query.Del(option)
		}
		query.Set("fieldSelector", fields.OneTermEqualSelector("metadata.name", listed.Name).String())
		one.request.URL.RawQuery = query.Encode()
		if reply, err = r.send(&one); err != nil || !reply.OK() {
			break
		}
	}
	return reply, err
}
