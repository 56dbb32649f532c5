package history

import (
	"bytes"
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/reports"
)

// Sighting is an object that a reply held.
type Sighting struct {
	Ref kube.Ref
	UID types.UID
}

// Sightings returns the objects in the step's reply.
func (h *History) Sightings(step *Step) []Sighting {
	var identities []kube.Identity
	switch {
	case !step.OK() || step.Verb == reports.Watch:
	case step.Object.Name == "":
		identities = kube.IdentitiesIn(step.Reply)
	default:
		identities = []kube.Identity{kube.IdentityIn(step.Reply)}
		if identities[0].Name == "" {
			identities = kube.IdentitiesIn(step.Reply)
		}
	}
	var seen []Sighting
	for _, id := range identities {
		if id.Name != "" && id.UID != "" {
			ref := kube.Ref{Group: step.Object.Group, Kind: step.Object.Kind, Namespace: id.Namespace, Name: id.Name}
			seen = append(seen, Sighting{Ref: h.Names.Known(ref), UID: types.UID(id.UID)})
		}
	}
	return seen
}

// Watched records that a watch showed the UID.
func (h *History) Watched(uid types.UID) {
	if _, ok := h.watched[uid]; !ok {
		h.watched[uid] = len(h.Steps)
	}
}

// Shows reports whether the step showed the UID to the subject. A UID is the
// same bytes in every encoding, in an owner reference too.
func (s *Step) Shows(uid types.UID) bool {
	return s.Actor == reports.Subject && s.OK() && uid != "" && bytes.Contains(s.Reply, []byte(uid))
}

// Shown reports whether the subject was shown the UID before the step with that index.
func (h *History) Shown(uid types.UID, before int) bool {
	if at, ok := h.watched[uid]; ok && at <= before {
		return true
	}
	return slices.ContainsFunc(h.Steps[:before], func(s *Step) bool { return s.Shows(uid) })
}

// OtherUIDs returns the UIDs that the name had, or was said to have, before this object.
func (h *History) OtherUIDs(ref kube.Ref, o *kube.Object) []types.UID {
	var others []types.UID
	for life := h.lives[o.GetUID()]; life != nil && life.Replaces != ""; life = h.lives[life.Replaces] {
		others = append(others, life.Replaces)
	}
	return append(others, h.Start.formerUIDs[ref]...)
}

// RefusedCreate returns the last step before that index in which the subject found the name taken, or nil.
func (h *History) RefusedCreate(ref kube.Ref, before int) *Step {
	return h.Last(func(s *Step) bool {
		return s.Index < before && s.Actor == reports.Subject && s.Verb == reports.Create && s.Object == ref && s.Status == http.StatusConflict
	})
}

// Served returns the state of the named object that the step's reply was made from, or nil.
func (h *History) Served(step *Step, ref kube.Ref) *kube.Object {
	if step.View != nil {
		return h.Before(step.View.Before, ref)
	}
	if change := step.ChangeOf(ref); change != nil && change.After != nil {
		return change.After
	}
	return h.Before(step.Index, ref)
}

// ShownBy returns what the step showed the subject of the named object, or nil.
// Where that was only an owner reference, the object holds nothing but a UID.
func (h *History) ShownBy(step *Step, ref kube.Ref) *kube.Object {
	if o := h.Served(step, ref); o != nil && kube.Covers(step.Object, ref) && step.Shows(o.GetUID()) {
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
