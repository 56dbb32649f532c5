package gate

import (
	"bytes"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/recent"
	"github.com/racer/racer/internal/terms"
)

// idleBytes bounds what idleWrites holds.
const idleBytes = 32 << 20

// idleWrites remembers the answers to writes that changed nothing. Much code
// sends those in every pass, and they cost the server as much as any other.
type idleWrites struct {
	answers recent.Cache[idleKey, []idleWrite]
}

type idleKey struct {
	uid, version, url, contentType, accept, manager string
}

type idleWrite struct {
	// before is the stored object. Another run may reach the same version with other content.
	before *kube.Object
	body   []byte
	reply  kube.Reply
}

func idleKeyOf(q *Request, changes []model.Change) (idleKey, bool) {
	if len(changes) != 1 || changes[0].Before == nil || q.Verb != terms.Update && q.Verb != terms.Patch && q.Verb != terms.Apply {
		return idleKey{}, false
	}
	before := changes[0].Before
	return idleKey{
		uid: string(before.GetUID()), version: before.GetResourceVersion(), url: q.request.URL.Path + "?" + q.request.URL.RawQuery,
		contentType: q.ContentType, accept: q.request.Header.Get("Accept"), manager: q.Manager,
	}, true
}

func (w *idleWrites) answer(q *Request, changes []model.Change) (kube.Reply, bool) {
	if key, ok := idleKeyOf(q, changes); ok {
		for _, known := range w.answers.Get(key) {
			if bytes.Equal(known.body, q.Body) && kube.Same(known.before, changes[0].Before) {
				return known.reply, true
			}
		}
	}
	return kube.Reply{}, false
}

func (w *idleWrites) remember(q *Request, changes []model.Change, reply kube.Reply) {
	key, ok := idleKeyOf(q, changes)
	if !ok {
		return
	}
	const kept = 4
	known := w.answers.Get(key)
	// A decoded object takes several times the room of its encoding.
	w.answers.Add(key, append(known[max(0, len(known)-kept):], idleWrite{before: changes[0].Before, body: q.Body, reply: reply}), len(q.Body)+10*len(reply.Body))
}
