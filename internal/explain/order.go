package explain

import (
	"fmt"

	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

func nameOrder(run *model.Masked, f *Finding) {
	nameOutcome(run, f)
	f.Kind, f.wrongWrite = terms.OrderDependent, false
}

// explainOrder gives both ends, since the usual order may be the harmful one.
func (t *teller) explainOrder(f *Finding) string {
	here, usually := "with "+t.describe(f, false), "with "+t.describe(f, true)
	switch {
	case len(f.Fields) > 0:
	case t.Current(f.Ref) == nil:
		here, usually = "up missing", "up there"
	case f.Control.Current(f.Ref) == nil:
		here, usually = "up there", "up missing"
	default:
		here, usually = "up deleted, or made again", "as it was"
	}
	if t.Schedule.HasVariant(model.MissedStep) {
		return fmt.Sprintf("%s ends %s. If the subject acts on each edit, it ends %s. Either end may be the wrong one.", f.Ref, here, usually)
	}
	return fmt.Sprintf("Here %s goes later than usual, and %s ends %s. In the usual order it ends %s. A cluster can have either order, and either end may be the wrong one.",
		t.deferredWork(f.Control.History), f.Ref, here, usually)
}

// deferredWork goes by the usual order, since here another call may have come to bear the gap's name.
func (t *teller) deferredWork(usual *model.History) string {
	gap := t.Schedule[0].Gap
	step := usual.Last(func(s *model.Step) bool { return s.Actor == terms.Subject && s.Gap == gap })
	switch {
	case t.Schedule.HasVariant(model.Late):
		return "the create of " + t.Schedule[0].Move.Target.String()
	case step == nil:
		return "the reconcile of " + gap.Object.String()
	case step.Informer:
		return "the sync of the handlers for " + gap.Object.Kind
	}
	if r := usual.ReconcileOf(step); r != nil {
		return fmt.Sprintf("the %s controller's reconcile of %s", r.Controller, t.text(r.Request))
	}
	return "the work that begins with the " + callAt(step)
}

func adviseOnOrder(e *Evidence, _ *model.Step) string {
	switch {
	case e.Finding.Kind != terms.OrderDependent:
		return ""
	case e.Run.Schedule.HasVariant(model.MissedStep):
		return "no controller is sure to see each version of an object. Act on the latest alone, and refuse a change that is not allowed in a webhook or a validation rule, which does see each."
	}
	return "have each reconcile decide from what is stored, whatever ran before it: give each field one writer, or wait for what it needs and look again when that changes."
}
