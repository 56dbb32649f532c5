package explain

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/racer/racer/internal/check"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
	"github.com/racer/racer/reports"
)

// Evidence is a finding and the run that shows it.
type Evidence struct {
	Run     *model.Masked
	Finding *Finding
	NoRace  bool
	// Guard is the weakest guard with which the schedule passed. Unchecked is set if none was tried.
	Guard     terms.Guard
	Unchecked bool
	// Remains is set if the guard only prevents the harm, and the schedule then shows a finding of this kind.
	Remains terms.Kind
	// AlsoGuarded are further calls that needed the guard for that.
	AlsoGuarded []*model.Step
	// Secrets must be hidden even if the run does not hold them.
	Secrets Secrets
	// Helper asks for the caller of the damaging call, even if this run has only one.
	Helper bool
	// Whole asks for every step.
	Whole bool
}

// Deciding returns the read that the damaging call was based on, or nil.
func Deciding(run *model.History, f *Finding) *model.Step {
	if f.Step == nil || f.Missed != nil || f.Dropped || f.Kind == terms.Forbidden || f.Kind == terms.OrderDependent || f.Kind == terms.NeverSettles {
		return nil
	}
	before := func(index int, filter func(*model.Step) bool) *model.Step {
		return run.Last(func(s *model.Step) bool {
			return s.Actor == terms.Subject && !s.Informer && s.Subject == f.Step.Subject && s.Index < min(index, f.Step.Sent) && filter(s)
		})
	}
	// The server decides what a delete of a collection takes, whatever the subject has read.
	if own := before(f.Step.Index, func(s *model.Step) bool { return s.Thread == f.Step.Thread }); own != nil && own.Inner {
		return own
	}
	if stale := before(f.Step.Index, func(s *model.Step) bool { return s.View != nil && s.SameWork(f.Step) }); stale != nil {
		return stale
	}
	// A child's owner reference shows no more than a UID, and counts only where the object itself was not read.
	shows := func(s *model.Step) bool { return run.ShownWhole(s, f.Ref) != nil }
	if before(f.Step.Index, func(s *model.Step) bool { return s.SameWork(f.Step) && shows(s) }) == nil {
		shows = func(s *model.Step) bool { return run.ShownBy(s, f.Ref) != nil }
	}
	looks := func(s *model.Step) bool { return s.Touches(f.Ref) }
	moved := f.Step.Index
	if move := run.Last(func(s *model.Step) bool { return s.Move > 0 && s.Index < moved && s.ChangeOf(f.Ref) != nil }); move != nil {
		moved = slices.IndexFunc(run.Steps, func(s *model.Step) bool { return s.Move == move.Move })
	}
	// Harm to what the rival did was decided before the move, even if a later read fetched a fresh version.
	early := before(moved, shows)
	if early != nil {
		refusal := before(f.Step.Index, func(s *model.Step) bool { return s.Index > early.Index && s.Deletes() && looks(s) })
		if !early.SameWork(f.Step) || refusal != nil {
			early = nil
		}
	}
	own := func(s *model.Step) bool { return s.SameWork(f.Step) && shows(s) }
	for _, step := range []*model.Step{early, before(f.Step.Index, own), before(f.Step.Index, shows), before(f.Step.Index, looks)} {
		if step != nil {
			return step
		}
	}
	return nil
}

// Guardable reports whether a condition on the damaging call is worth trying.
func Guardable(run *model.History, f *Finding) bool {
	deciding := Deciding(run, f)
	harmless := []terms.Kind{terms.Leaked, terms.Duplicated, terms.Panicked}
	return deciding != nil && !slices.Contains(harmless, f.Kind) && f.Ground != check.Randomness && !kube.IsOutside(f.Step.Object) && f.Step.Writes() && f.Step.OK() &&
		f.Step.Object.Name != "" && f.Step.Verb != terms.Create && run.ShownBy(deciding, f.Step.Object) != nil
}

// Tell returns the finding as a report holds it, without its IDs and its case.
func Tell(e *Evidence) reports.Finding {
	f, h := e.Finding, e.Run.History
	if f.Missed != nil {
		// The story goes on to what a restart shows.
		h = h.Restarted
	}
	t := newTeller(h, e.Run.Mask, e.Secrets)
	t.whole = e.Whole
	told := reports.Finding{
		Kind: f.Kind, LegacyID: f.legacyID(), Title: titleOf(e), Object: f.Ref, NoRace: e.NoRace, Allowed: f.Allowed,
		Takes: f.Takes(e.Run.Schedule), Loses: f.Loses(), OnOwnObjects: OnOwnObjects(e.Run.History),
	}
	deciding := Deciding(e.Run.History, f)
	wrote, read := stateInBetween(e)
	told.Steps = t.steps(f.Ref, !f.isLeftOver() && f.Ground != check.Check && f.Ground != check.Order, wrote, read, f.ownWriteUndone(), deciding, f.Missed, f.Step)
	if f.Step != nil {
		told.Damaging = f.Step.Number
	}
	if deciding != nil {
		told.Deciding = deciding.Number
	}
	if f.Control != nil {
		told.Control = &reports.Control{Name: f.Control.Name, Steps: t.of(f.Control.History).steps(f.Ref, false)}
	}
	crashed := f.Kind != terms.Panicked && (h.Schedule.Has(terms.MoveCrash) || h.Schedule.HasVariant(model.AfterRestart) || h.Schedule.HasVariant(model.MissedStep))
	for i, attempt := range e.Run.Attempts[:min(len(e.Run.Attempts), maxAttempts)] {
		if (attempt.Err == nil || crashed && i == 0) && f.Step != nil && f.Step.Resident {
			// A controller's log is mostly its start.
			attempt.Output = nil
		}
		told.Attempts = append(told.Attempts, t.attempt(attempt))
	}
	told.Explanation, told.Fix = t.explain(e, deciding)+t.consequences(f)+t.disruptions(e), fixFor(e, deciding)
	if made := h.UserSteps; len(made) > 1 {
		told.Explanation += fmt.Sprintf("\nIt follows the user's last step: %s.", t.text(made[len(made)-1].Name))
	}
	if i := slices.IndexFunc(told.Steps, func(s reports.Step) bool { return s.Number == told.Damaging }); i >= 0 && (e.Helper && f.Step.Stack.Caller() != nil || InHelper(h, f)) {
		caller := f.Step.Stack.Caller()
		told.Steps[i].Caller = caller
		told.Explanation += fmt.Sprintf("\nStep %d is made by %s, which was called at %s.", told.Damaging, functionOf(f.Step.Stack.Source()), caller)
	}
	return told
}

const maxAttempts = 10

// InHelper reports whether the call's line says too little: it lies in another file than its caller, or has several callers.
func InHelper(h *model.History, f *Finding) bool {
	if f.Step == nil {
		return false
	}
	caller := f.Step.Stack.Caller()
	if caller == nil || f.Missed != nil || f.AfterFault && !f.Dropped {
		return false
	}
	return caller.File != f.Step.Stack.Source().File || slices.ContainsFunc(h.Steps, func(s *model.Step) bool {
		return s.Site() == f.Step.Site() && s.Stack.Caller() != nil && *s.Stack.Caller() != *caller
	})
}

// ownWriteUndone returns the write that was lost, if it is the same subject's.
func (f *Finding) ownWriteUndone() *model.Step {
	if c := f.Comparison; c != nil && c.Undone != nil && c.Undone.BySubject() && c.Undone.Subject == f.Step.Subject {
		return c.Undone
	}
	return nil
}

// Intrusion returns the note for a write to a stranger's object that is no race. It is empty for
// one that only takes over an object which nobody controls: nearly all code does that, by design.
func Intrusion(f *Finding) string {
	change := f.Step.ChangeOf(f.Ref)
	deed, place := "deletes a stranger's "+f.Ref.Kind, ""
	if !change.Destroys() {
		if metav1.GetControllerOf(change.Before) == nil {
			return ""
		}
		deed = "changes a " + f.Ref.Kind + " that someone else controls and"
	}
	if source := f.Step.Stack.Source(); source != nil {
		place = " at " + source.String()
	}
	return fmt.Sprintf("Race or no race, the subject %s that has the name or the labels it wants (%s%s). To make that a finding, protect strangers.", deed, f.Step.Verb, place)
}

// Dialled returns what the subject tried to reach, fit to be printed.
func Dialled(h *model.History) []string {
	if len(h.Dialled) == 0 {
		return nil
	}
	return strings.Split(Text(h, strings.Join(h.Dialled, "\n")), "\n")
}

// Text returns words about a run with its stable names, and without its Secret values.
func Text(h *model.History, words string) string {
	return newTeller(h, model.Mask{}, Secrets{}).text(words)
}

// Trouble returns a reason, with the end of the last attempt's output, fit to be printed.
func Trouble(h *model.History, reason string) string {
	const shown = 20
	t := newTeller(h, model.Mask{}, Secrets{})
	if len(h.Attempts) > 0 {
		if output := t.attempt(h.Attempts[len(h.Attempts)-1]).Output; len(output) > 0 {
			return t.text(reason) + "\nIts output ends:\n" + strings.Join(output[max(0, len(output)-shown):], "\n")
		}
	}
	return t.text(reason)
}
