package check

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// blindWrites finds deletes by name and status writes that hit an
// object which the subject had never been shown, when a read had put another in its mind.
func blindWrites(run *model.Masked) []Breach {
	var found []Breach
	for _, step := range run.Raced() {
		if !step.BySubject() || step.Verb != terms.Delete && step.Subresource != "status" {
			continue
		}
		change := step.ChangeOf(step.Object)
		if change == nil || change.Before == nil || !isBlind(run.History, step, change) || run.Ignores(change.Ref) {
			continue
		}
		if !slices.ContainsFunc(found, func(b Breach) bool { return b.Ref == change.Ref }) {
			found = append(found, Breach{Ground: Blindness, Ref: change.Ref, Step: step})
		}
	}
	return found
}

func isBlind(h *model.History, step *model.Step, change *model.Change) bool {
	shown := func(uid types.UID) bool { return h.Shown(uid, step) }
	// What the subject made is its own, even if the reply was lost.
	if h.OriginOf(change.Before).Actor == terms.Subject {
		return false
	}
	inMind := shown
	if step.Deletes() && h.Woken && !step.External {
		// A reconcile that deletes a name without a look means whatever has that name.
		inMind = func(uid types.UID) bool {
			return slices.ContainsFunc(h.Steps[:step.Sent], func(s *model.Step) bool {
				fillsCache := s.Verb == terms.Deliver || s.Verb == terms.Watch || s.Cached && !s.Local
				return s.Subject == step.Subject && (s.SameWork(step) || fillsCache) && s.Shows(uid)
			})
		}
	}
	hadAnotherInMind := slices.ContainsFunc(h.OtherUIDs(change.Ref, change.Before), inMind) || h.FoundTaken(step)
	return hadAnotherInMind && !shown(change.Before.GetUID())
}

// UnseeingWrite returns a write that hit the rival's object under that name before the subject
// was shown it, or nil. With onlyLast, it must be from the last line of work that wrote the object.
func UnseeingWrite(h *model.History, ref kube.Ref, onlyLast bool) *model.Step {
	final := h.Current(ref)
	if final == nil || h.OriginOf(final).Actor != terms.Rival {
		return nil
	}
	writes := func(s *model.Step) bool { return s.BySubject() && s.ChangeOf(ref) != nil }
	last := h.Last(writes)
	return h.Last(func(s *model.Step) bool {
		if !writes(s) || onlyLast && !s.SameWork(last) {
			return false
		}
		change := s.ChangeOf(ref)
		return change.Before != nil && change.Before.GetUID() == final.GetUID() && isBlind(h, s, change)
	})
}
