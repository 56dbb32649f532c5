package verdict

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/racer/racer/internal/history"
	"github.com/racer/racer/reports"
)

// blindWrites finds deletes by name and status writes that hit an object which
// the subject had never been shown, when it had another in mind.
func blindWrites(run *history.Masked) []Finding {
	var found []Finding
	for _, step := range run.Steps {
		if step.Actor != reports.Subject || step.Verb != reports.Delete && step.Subresource != "status" {
			continue
		}
		change := step.ChangeOf(step.Object)
		if change == nil || change.Before == nil || !isBlind(run.History, step, change) || run.Ignores(change.Ref) {
			continue
		}
		kind := reports.WroteReplacement
		if step.Verb == reports.Delete {
			kind = deletionKind(run.History, step, change)
		}
		if !slices.ContainsFunc(found, func(f Finding) bool { return f.Ref == change.Ref }) {
			found = append(found, Finding{Kind: kind, Basis: ByBlindness, Ref: change.Ref, Step: step})
		}
	}
	return found
}

func isBlind(h *history.History, step *history.Step, change *history.Change) bool {
	shown := func(uid types.UID) bool { return h.Shown(uid, step.Index) }
	hadAnotherInMind := slices.ContainsFunc(h.OtherUIDs(change.Ref, change.Before), shown) || h.RefusedCreate(change.Ref, step.Index) != nil
	// What the subject made is its own, even if the reply was lost.
	return hadAnotherInMind && h.OriginOf(change.Before).Actor != reports.Subject && !shown(change.Before.GetUID())
}

func deletionKind(h *history.History, step *history.Step, change *history.Change) reports.Kind {
	origin := h.OriginOf(change.Before)
	// If the subject saw the replacement and a later move made it not its own, the recreating is beside the point.
	later := h.Last(func(s *history.Step) bool {
		return s.Index < step.Index && s.Move > origin.Move && s.ChangeOf(change.Ref) != nil
	})
	seenBetween := later != nil && h.Shown(change.Before.GetUID(), later.Index)
	if origin.Actor != reports.Subject && !seenBetween && len(h.OtherUIDs(change.Ref, change.Before)) > 0 {
		return reports.DeletedReplacement
	}
	return reports.DeletedUnowned
}
