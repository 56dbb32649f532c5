package explain

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/racer/racer/internal/check"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// disruptions says what happened to pods and Jobs, which their steps alone do not make plain.
func (t *teller) disruptions(e *Evidence) (text string) {
	schedule := e.Run.Schedule
	for i, d := range schedule {
		number := len(schedule[:i+1].RivalMoves())
		step := t.Last(func(s *model.Step) bool { return s.Move > 0 && s.Move == number })
		switch kind := d.Move.Kind; {
		case kind == terms.MoveSlowPods:
			text += "\nPods take a while to start and to stop here, as they do in any cluster, so the subject sees the states in between."
			if wrote, read := stateInBetween(e); read != nil {
				text += fmt.Sprintf(" Step %d read %s as step %d had left it.", read.Number, wrote.Changes[0].Ref, wrote.Number)
			}
		case kind == terms.MoveFailJob:
			text += fmt.Sprintf("\nThe pods of %s exit with an error here, until the Job fails.", d.Move.Target)
		case d.Move.Variant == model.MissedStep:
			text += fmt.Sprintf("\nThe subject never sees what the user's step %q leaves, as it is busy or down until the next is made.", t.text(t.UserSteps[len(t.UserSteps)-2].Name))
		case step == nil:
		case d.Move.Variant == model.Late:
			text += fmt.Sprintf("\n%s is not there until step %d: users apply files in any order.", d.Move.Target, step.Number)
		case kind == terms.MoveEvict:
			text += fmt.Sprintf("\nStep %d evicts %s, as a drain of its node does.", step.Number, d.Move.Target)
		case kind == terms.MoveRestartContainer:
			text += fmt.Sprintf("\nIn step %d a container of %s has crashed, and is restarted.", step.Number, d.Move.Target)
		}
	}
	return text
}

// stateInBetween returns, for slow pods, the workloads' last write that the damaging pass read, and that read.
func stateInBetween(e *Evidence) (wrote, read *model.Step) {
	damaging := e.Finding.Step
	if damaging == nil || e.Finding.Missed != nil || !e.Run.Schedule.Has(terms.MoveSlowPods) {
		return nil, nil
	}
	for _, wrote := range slices.Backward(e.Run.Steps[:damaging.Index]) {
		if wrote.Actor != terms.Workloads || len(wrote.Changes) == 0 {
			continue
		}
		for _, read := range e.Run.Steps[wrote.Index:damaging.Index] {
			if read.BySubject() && read.SameWork(damaging) && read.View == nil && read.Touches(wrote.Changes[0].Ref) {
				return wrote, read
			}
		}
	}
	return nil, nil
}

// adviseOnDisruption is for an outcome or a check that one such move is enough to break.
func adviseOnDisruption(e *Evidence, _ *model.Step) string {
	if ground := e.Finding.Ground; len(e.Run.Schedule) != 1 || ground != check.Check && ground != check.Outcome {
		return ""
	}
	const passing = "a pod that is not ready, or has gone, may be back in a moment. Base nothing final on it, and look again when it changes."
	return map[terms.MoveKind]string{
		terms.MoveSlowPods: "base nothing final on a state in between. A rollout is done once observedGeneration is current and all replicas are updated and available; " +
			"a deleted pod is gone only once a read no longer finds it.",
		terms.MoveFailJob:          "a Job that has finished may have failed. Tell its Complete condition from its Failed one, and handle both.",
		terms.MoveEvict:            passing,
		terms.MoveRestartContainer: passing,
	}[e.Run.Schedule[0].Move.Kind]
}

// failsJob reports whether the step is the one in which a Job fails as the schedule says.
func (t *teller) failsJob(step *model.Step) bool {
	if step.Actor != terms.Workloads || step.Subresource != "status" || len(step.Changes) == 0 || step.Changes[0].After == nil ||
		!slices.ContainsFunc(t.Schedule, func(d model.Departure) bool { return d.Move.Kind == terms.MoveFailJob && d.Move.Target == step.Object }) {
		return false
	}
	conditions, _, _ := unstructured.NestedSlice(step.Changes[0].After.Object, "status", "conditions")
	return slices.ContainsFunc(conditions, func(condition any) bool {
		fields, _ := condition.(map[string]any)
		return fields["type"] == "Failed"
	})
}
