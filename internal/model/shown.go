package model

import (
	"bytes"
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/terms"
)

// Seen is an object that a reply held.
type Seen struct {
	Ref kube.Ref
	UID types.UID
}

// SeenIn returns the objects in the step's reply.
func (h *History) SeenIn(step *Step) []Seen {
	var identities []kube.Identity
	switch {
	case !step.OK():
	case step.Reply == nil:
		for _, o := range step.Objects {
			identities = append(identities, kube.Identity{Name: o.GetName(), Namespace: o.GetNamespace(), UID: string(o.GetUID())})
		}
	case step.Object.Name == "":
		identities = kube.IdentitiesIn(step.Reply)
	default:
		identities = []kube.Identity{kube.IdentityIn(step.Reply)}
		if identities[0].Name == "" {
			identities = kube.IdentitiesIn(step.Reply)
		}
	}
	var seen []Seen
	for _, id := range identities {
		if id.Name != "" && id.UID != "" {
			ref := kube.Ref{Group: step.Object.Group, Kind: step.Object.Kind, Namespace: id.Namespace, Name: id.Name}
			seen = append(seen, Seen{Ref: h.Names.Known(ref), UID: types.UID(id.UID)})
		}
	}
	return seen
}

// Shows reports whether the step showed the UID to a subject. A UID is the same bytes in
// every encoding, in an owner reference too. Clients throw the reply to a delete away.
func (s *Step) Shows(uid types.UID) bool {
	if s.Actor != terms.Subject || !s.OK() || s.Informer || s.Webhook || s.Deletes() || uid == "" {
		return false
	}
	return bytes.Contains(s.Reply, []byte(uid)) || slices.ContainsFunc(s.Objects, func(o *kube.Object) bool {
		return o.GetUID() == uid || kube.OwnedBy(o, uid)
	})
}

// Shown reports whether the subject that made the call had been shown the UID when it did.
func (h *History) Shown(uid types.UID, call *Step) bool {
	return h.ShownBefore(uid, call.Subject, call.Sent)
}

// ShownBefore reports whether the subject of that name was shown the UID before the step with that index.
func (h *History) ShownBefore(uid types.UID, subject string, index int) bool {
	return slices.ContainsFunc(h.Steps[:index], func(s *Step) bool { return s.Subject == subject && s.Shows(uid) })
}

// OtherUIDs returns the UIDs that the name had, or was said to have, before this object.
func (h *History) OtherUIDs(ref kube.Ref, o *kube.Object) []types.UID {
	var others []types.UID
	for life := h.lives[o.GetUID()]; life != nil && life.Replaces != ""; life = h.lives[life.Replaces] {
		others = append(others, life.Replaces)
	}
	return append(others, h.Start.formerUIDs[ref]...)
}

// FoundTaken reports whether the subject that made the call had failed to create its object, since the name was taken.
func (h *History) FoundTaken(call *Step) bool {
	return slices.ContainsFunc(h.Steps[:call.Sent], func(s *Step) bool {
		return s.BySubject() && s.Subject == call.Subject && s.Verb == terms.Create && s.Object == call.Object && s.Status == http.StatusConflict
	})
}

// Served returns the state of the named object that the step's reply was made from, or nil.
func (h *History) Served(step *Step, ref kube.Ref) *kube.Object {
	if step.Verb == terms.Deliver && step.Object == ref && len(step.Objects) > 0 {
		return step.Objects[0]
	}
	if step.View != nil {
		return h.Before(step.View.Before, ref)
	}
	if change := step.ChangeOf(ref); change != nil && change.After != nil {
		return change.After
	}
	return h.Before(step.Index, ref)
}

// ShownWhole returns the named object as the step showed it to the subject, or nil.
func (h *History) ShownWhole(step *Step, ref kube.Ref) *kube.Object {
	if o := h.Served(step, ref); o != nil && kube.Covers(step.Object, ref) && step.Shows(o.GetUID()) {
		return o
	}
	return nil
}

// ShownBy returns what the step showed the subject of the named object, or nil.
// Where that was only an owner reference, the object holds nothing but a UID.
func (h *History) ShownBy(step *Step, ref kube.Ref) *kube.Object {
	// The reply to a write only repeats the references that were sent.
	if o := h.ShownWhole(step, ref); o != nil || step.Writes() {
		return o
	}
	candidates := slices.Clone(h.Start.formerUIDs[ref])
	for _, o := range append(h.States(ref), h.Initial(ref)) {
		if o != nil {
			candidates = append(candidates, o.GetUID())
		}
	}
	if i := slices.IndexFunc(candidates, step.Shows); i >= 0 {
		reference := &kube.Object{}
		reference.SetUID(candidates[i])
		return reference
	}
	return nil
}
