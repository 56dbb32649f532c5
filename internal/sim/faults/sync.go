package faults

import (
	"slices"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// lateInformers have a kind's handlers learn what exists only once the controllers that do not wait for them have done what they can.
func lateInformers(_ *model.Scenario, run *model.History, opening model.Opening) []model.Move {
	step := opening.Step
	if step == nil || !step.Informer || !opening.Gap.IsCall() || len(run.Handled) < 2 || !slices.Contains(run.Handled, kube.KindOf(step.Object)) {
		return nil
	}
	if slices.ContainsFunc(run.Steps[:step.Index], func(s *model.Step) bool { return s.Informer && s.Object == step.Object }) {
		return nil
	}
	return []model.Move{{Kind: terms.MoveDefer, Variant: model.AtStart}}
}
