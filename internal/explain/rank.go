package explain

import (
	"slices"

	"k8s.io/client-go/kubernetes/scheme"

	"github.com/racer/racer/internal/check"
	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// Takes returns what has to happen for the finding. One manager's reconciles change their order with no second worker.
func (f *Finding) Takes(schedule model.Schedule) terms.Takes {
	if f.Kind == terms.OrderDependent && schedule.Reorders() {
		return terms.TakesFault
	}
	return schedule.Takes()
}

// OnOwnObjects reports whether the run takes a rival, and that touches only what the subject made.
func OnOwnObjects(h *model.History) bool {
	for i, move := range h.Moves {
		if o := h.FirstUnder(move.Target); (o == nil || h.OriginOf(o).Actor != terms.Subject) && !onOwnStatus(h, i+1, move.Target) {
			return false
		}
	}
	return h.Schedule.Takes().Compare(terms.TakesEdit) >= 0
}

// onOwnStatus reports whether the move writes only a status that the subject keeps. A built-in object's has other writers every day.
func onOwnStatus(h *model.History, move int, target kube.Ref) bool {
	onStatus := func(s *model.Step) bool { return s.Object == target && s.Subresource == "status" }
	return !scheme.Scheme.IsGroupRegistered(target.Group) &&
		slices.ContainsFunc(h.Steps, func(s *model.Step) bool { return s.BySubject() && s.Writes() && onStatus(s) }) &&
		!slices.ContainsFunc(h.Steps, func(s *model.Step) bool { return s.Move == move && s.Writes() && !onStatus(s) })
}

// Loses says what the finding costs.
func (f *Finding) Loses() terms.Loses {
	worst := f.ownLoss()
	for i := range f.Also {
		worst = slices.MinFunc([]terms.Loses{worst, f.Also[i].ownLoss()}, terms.Loses.Compare)
	}
	return worst
}

func (f *Finding) ownLoss() terms.Loses {
	ownMarks := func(d fieldpath.Difference) bool {
		// Others select a built-in object by its labels.
		selected := d.Path.Below("metadata", "labels") && scheme.Scheme.IsGroupRegistered(f.Ref.Group)
		return d.Path.Below("status") || d.Path.Below("metadata") && f.Kind != terms.LostWrite && !selected
	}
	switch {
	case f.Kind == terms.DeletedReplacement, f.Kind == terms.DeletedUnowned, f.Kind == terms.Resurrected:
		return terms.LosesObject
	case f.Ground == check.Ending, f.Ground == check.Check, f.Ground == check.Permission, f.Ground == check.Randomness:
		return terms.LosesData
	case f.Ground == check.Blindness && f.Step.Subresource == "status":
		return terms.LosesStatus
	case len(f.Fields) == 0:
		return terms.LosesObject
	case f.Kind == terms.LostWrite && f.ownWriteUndone() == nil, f.Kind == terms.BrokeContract, slices.ContainsFunc(f.Fields, func(d fieldpath.Difference) bool { return !ownMarks(d) }):
		return terms.LosesData
	}
	return terms.LosesStatus
}
