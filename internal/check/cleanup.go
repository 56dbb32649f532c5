package check

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// skippedCleanup judges the objects that the subject let the collector take, as they were at that moment.
// Otherwise the collector would remove the signs of a step that a finalizer skipped on them.
func skippedCleanup(run, undisturbed *model.Masked) (found []Breach) {
	if undisturbed == nil || len(run.Moves) > 0 || run.Ending != model.Finished {
		return nil
	}
	for _, ref := range run.Changed() {
		collected := firstBlow(run.History, ref)
		if _, generated := model.Family(ref); collected == nil || generated || run.Ignores(ref) || !letGo(run.History, collected, ref) {
			continue
		}
		left, usual := collected.ChangeOf(ref).Before, firstBlow(undisturbed.History, ref)
		if usual == nil || run.OriginOf(left) != undisturbed.OriginOf(usual.ChangeOf(ref).Before) {
			continue
		}
		breach := Breach{Ground: Cleanup, Ref: ref, Control: &Control{Masked: undisturbed, Name: "undisturbed", SeesAll: true}}
		if !usual.BySubject() {
			written := fieldsWritten(undisturbed, ref, usual.Index)
			breach.Fields = slices.DeleteFunc(fieldpath.Diff(undisturbed.Leaves(ref, usual.ChangeOf(ref).Before), run.Leaves(ref, left)),
				func(d fieldpath.Difference) bool { return !written[d.Name] })
		}
		if usual.BySubject() || len(breach.Fields) > 0 {
			found = append(found, breach)
		}
	}
	return found
}

// firstBlow returns the step of the race that first deletes the named object, or nil.
func firstBlow(h *model.History, ref kube.Ref) *model.Step {
	raced := h.Raced()
	if i := slices.IndexFunc(raced, func(s *model.Step) bool { return s.ChangeOf(ref) != nil && s.ChangeOf(ref).Destroys() }); i >= 0 {
		return raced[i]
	}
	return nil
}

// letGo reports whether the collector took the object because the subject had removed an owner of it, at any remove.
func letGo(h *model.History, collected *model.Step, ref kube.Ref) bool {
	return collected.Actor == terms.Collector && slices.ContainsFunc(collected.ChangeOf(ref).Before.GetOwnerReferences(), func(reference metav1.OwnerReference) bool {
		owner := h.LifeOf(reference.UID)
		if owner == nil {
			return false
		}
		removal := h.Last(func(s *model.Step) bool {
			return s.Index < collected.Index && s.ChangeOf(owner.Ref) != nil && s.ChangeOf(owner.Ref).Destroys()
		})
		return removal != nil && (removal.BySubject() || letGo(h, removal, owner.Ref))
	})
}

// fieldsWritten returns the fields of the object whose last writer in the race, before that index, is the subject.
func fieldsWritten(h *model.Masked, ref kube.Ref, before int) map[string]bool {
	written := map[string]bool{}
	for _, step := range h.Steps[h.RaceFrom:before] {
		if change := step.ChangeOf(ref); change != nil {
			for _, d := range h.Diff(change) {
				written[d.Name] = step.BySubject()
			}
		}
	}
	return written
}
