package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/racer/racer/internal/check"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

var titles = map[terms.Kind]string{
	terms.DeletedReplacement: "deleted a recreated object",
	terms.DeletedUnowned:     "deleted an object that was not its to delete",
	terms.LostWrite:          "undid another writer's change",
	terms.WroteReplacement:   "wrote on a recreated object",
	terms.Resurrected:        "brought back a deleted object",
	terms.Unfinished:         "left its work unfinished",
	terms.Leaked:             "left an object behind",
	terms.Duplicated:         "made an object twice",
	terms.NeverSettles:       "never stops writing",
	terms.NotWoken:           "was not woken by a change",
	terms.Forbidden:          "made a call that its roles do not allow",
	terms.Panicked:           "panicked",
	terms.OrderDependent:     "ends otherwise if its reconciles go in another order",
}

func titleOf(e *Evidence) string {
	f, deed := e.Finding, "changed"
	if len(f.Fields) == 0 {
		deed = "deleted"
	}
	switch f.Ground {
	case check.Check:
		return fmt.Sprintf("broke the check %q", f.Check)
	case check.Protection:
		return deed + " a protected object"
	case check.Stranger:
		return deed + " an object that it did not create"
	case check.Randomness:
		return "made a random value twice"
	}
	if f.Ground == check.Ending && e.Run.Ending == model.Failed && e.Run.BrokenByStep() {
		return "keeps failing after an ordinary step"
	}
	if f.Ground == check.Ending && e.Run.Ending == model.Hung {
		return "waits for ever"
	}
	if f.Ground == check.Order && e.Run.Schedule.HasVariant(model.MissedStep) {
		return "ends otherwise if it misses one of two edits"
	}
	if f.Kind == terms.LostWrite && f.ownWriteUndone() != nil {
		return "undid its own change"
	}
	if f.Dropped {
		return "dropped an error and left its work unfinished"
	}
	if f.stuckCondition() != nil {
		return "set a condition and never corrected it"
	}
	if f.Kind == terms.Unfinished && f.Ground == check.Outcome && len(f.Fields) > 0 && f.Step != nil && len(f.Step.Changes) > 0 {
		return "left an object with wrong content"
	}
	return titles[f.Kind]
}

// explain says what was lost, and how a serial order differs.
func (t *teller) explain(e *Evidence, deciding *model.Step) string {
	f := e.Finding
	if f.Ground == check.Check {
		return "The check says: " + t.text(f.Detail)
	}
	if f.Kind == terms.Forbidden {
		return explainForbidden(f)
	}
	if f.Kind == terms.Unfinished && f.Ground == check.Ending && t.BrokenByStep() {
		return "With no rival and no fault, the subject does not recover: " + t.text(f.Detail)
	}
	if f.Kind == terms.Panicked {
		return "The subject panicked: " + t.text(e.Run.Panic.Value) + panicSite(e.Run.Panic)
	}
	if f.Missed != nil {
		return t.explainSleep(e)
	}
	if f.Ground == check.Order {
		return t.explainOrder(f)
	}
	if f.Ground == check.Randomness {
		return t.explainRemadeValue(f, deciding)
	}
	if f.Step == nil {
		return "The subject fails in every attempt, which it does in no serial order: " + t.text(f.Detail)
	}
	step := fmt.Sprintf("Step %d", f.Step.Number)
	switch f.Kind {
	case terms.BrokeContract:
		if len(f.Fields) == 0 {
			return fmt.Sprintf("%s led to the deletion of %s.", step, f.Ref)
		}
		return fmt.Sprintf("%s changed %s: it now has %s.", step, f.Ref, t.describe(f, false))
	case terms.DeletedReplacement, terms.DeletedUnowned:
		return t.explainDeletion(e, deciding)
	case terms.LostWrite:
		if len(f.Fields) == 0 {
			return fmt.Sprintf("%s removed a finalizer of the rival's, and %s went with it. %s, it would have stayed.", step, f.Ref, otherwise(f))
		}
		if f.Step.Landed {
			return fmt.Sprintf("%s had timed out, and landed after the writes that followed it. %s, %s would have ended with %s.", step, otherwise(f), f.Ref, t.describe(f, true))
		}
		return fmt.Sprintf("%s%s undid %s. %s, %s would have ended with %s.", step, basedOn(deciding), undone(f), otherwise(f), f.Ref, t.describe(f, true))
	case terms.WroteReplacement:
		return fmt.Sprintf("%s%s landed on uid %s, which the subject had never been shown.", step, t.meantFor(f, deciding), t.victim(f))
	case terms.Resurrected:
		return fmt.Sprintf("%s%s created %s again after it was deleted. %s, it would have stayed deleted.", step, basedOn(deciding), f.Ref, otherwise(f))
	case terms.Leaked:
		return fmt.Sprintf("%s created %s, and nothing removed it. %s, it would not be there.", step, f.Ref, otherwise(f))
	case terms.Duplicated:
		return fmt.Sprintf("%s created %s although an earlier one existed. %s, there would be fewer.", step, f.Ref, otherwise(f))
	case terms.NeverSettles:
		return t.explainFight(f)
	}
	return t.explainUnfinished(f)
}

func (t *teller) explainDeletion(e *Evidence, deciding *model.Step) string {
	f := e.Finding
	step := fmt.Sprintf("Step %d", f.Step.Number)
	if !f.Step.Deletes() {
		return fmt.Sprintf("%s%s tied %s to an owner that was gone, so the garbage collector deleted it. %s, it would have survived.", step, basedOn(deciding), f.Ref, otherwise(f))
	}
	text := fmt.Sprintf("%s%s deleted uid %s", step, t.meantFor(f, deciding), t.victim(f))
	if f.Ground == check.Blindness {
		text += ", which the subject had never been shown"
	}
	if f.Control != nil {
		if o := f.Control.Current(f.Ref); o != nil && t.of(f.Control.History).letter(o.GetUID()) == t.victim(f) {
			return fmt.Sprintf("%s. %s, %s would have survived.", text, otherwise(f), t.victim(f))
		}
	}
	return text + "."
}

func (t *teller) explainUnfinished(f *Finding) string {
	switch final := t.Current(f.Ref); {
	case f.Ground == check.Ending && t.Ending == model.Hung:
		return "In every serial order the subject returns. Here " + t.text(f.Detail) + "."
	case f.Ground == check.Ending:
		return "The subject keeps failing, which it does in no serial order: " + t.text(f.Detail)
	case f.Ground == check.Cleanup && len(f.Fields) > 0:
		return fmt.Sprintf("The subject let the garbage collector take %s while that had %s. %s, it would have had %s.", f.Ref, t.describe(f, false), otherwise(f), t.describe(f, true))
	case f.Ground == check.Cleanup:
		return fmt.Sprintf("The subject left %s to the garbage collector. %s, it would have deleted that itself, before it let the owner go.", f.Ref, otherwise(f))
	case len(f.Fields) > 0:
		return fmt.Sprintf("%s ends with %s, which no serial order gives. %s, it would have had %s.", f.Ref, t.describe(f, false), otherwise(f), t.describe(f, true))
	case final == nil:
		return fmt.Sprintf("%s is missing at the end. Every serial order leaves it there.", f.Ref)
	default:
		return fmt.Sprintf("%s (uid %s) is still there at the end. No serial order leaves it.", f.Ref, t.letter(final.GetUID()))
	}
}

func panicSite(p *model.Panic) string {
	if source := p.Stack.Source(); source != nil {
		return fmt.Sprintf(", in %s at %s.", functionOf(source), source)
	}
	return "."
}

func (t *teller) explainSleep(e *Evidence) string {
	f, change := e.Finding, e.Finding.Missed.Changes[0]
	event := "changed"
	switch {
	case change.Before == nil:
		event = "created"
	case change.After == nil:
		event = "deleted"
	}
	return fmt.Sprintf("Step %d %s %s, and no reconcile acted on that. The controller went quiet after step %d. Only when racer restarted it did it write %s, in step %d.",
		f.Missed.Number, event, change.Ref, e.Run.Last(func(s *model.Step) bool { return s.Number > 0 }).Number, f.Ref, f.Step.Number)
}

func (t *teller) victim(f *Finding) string {
	return t.letter(f.Step.ChangeOf(f.Ref).Before.GetUID())
}

func (t *teller) meantFor(f *Finding, deciding *model.Step) string {
	if deciding != nil {
		if seen := t.ShownBy(deciding, f.Ref); seen != nil && t.letter(seen.GetUID()) != t.victim(f) {
			return fmt.Sprintf(" was decided on uid %s in step %d, and", t.letter(seen.GetUID()), deciding.Number)
		}
	}
	return basedOn(deciding)
}

func undone(f *Finding) string {
	switch c := f.Comparison; {
	case f.ownWriteUndone() != nil:
		return fmt.Sprintf("the subject's own write of step %d", c.Undone.Number)
	case c.Undone.BySubject():
		return "the other writer's change"
	}
	return "the rival's change"
}

func basedOn(deciding *model.Step) string {
	if deciding == nil {
		return ""
	}
	if deciding.View != nil {
		return fmt.Sprintf(" was decided on the stale read of step %d, and", deciding.Number)
	}
	return fmt.Sprintf(" was decided on step %d, and", deciding.Number)
}

func otherwise(f *Finding) string {
	if f.Control == nil {
		return "After a restart"
	}
	switch name := f.Control.Name; name {
	case "undisturbed":
		return "Undisturbed"
	case "rival first":
		return "Had the rival gone first"
	case "rival last":
		return "Had the rival gone last"
	default:
		return fmt.Sprintf("In the order %q", name)
	}
}

// describe lists the finding's fields as they were before, or in the control, or else as they ended.
func (t *teller) describe(f *Finding, before bool) string {
	var parts []string
	fields := t.fields(f.Ref, f.Fields)
	for _, field := range fields[:min(len(fields), maxListed)] {
		value := field.After
		if before {
			value = field.Before
		}
		parts = append(parts, describeField(field.Path, value))
	}
	if more := len(fields) - len(parts); more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(parts, ", ")
}

// consequences names what else ends wrong, the worst first.
func (t *teller) consequences(f *Finding) string {
	also := slices.SortedStableFunc(slices.Values(f.Also), func(a, b Finding) int { return a.ownLoss().Compare(b.ownLoss()) })
	var parts []string
	for _, other := range also[:min(len(also), maxListed)] {
		switch {
		case len(other.Fields) > 0:
			parts = append(parts, fmt.Sprintf("%s ends with %s", other.Ref, t.describe(&other, false)))
		case t.Current(other.Ref) == nil:
			parts = append(parts, other.Ref.String()+" is missing")
		default:
			parts = append(parts, other.Ref.String()+" is left over")
		}
	}
	if more := len(also) - len(parts); more > 0 {
		parts = append(parts, fmt.Sprintf("%d more end wrong", more))
	}
	if len(parts) == 0 {
		return ""
	}
	return "\nBesides, " + strings.Join(parts, "; ") + "."
}
