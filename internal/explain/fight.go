package explain

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// lastTurn returns the index of the step with which a controller that never settles begins its last round of writes.
func lastTurn(h *model.History, about kube.Ref) int {
	from := h.Cycle
	// Where no state comes back, as with a counter, two writes show how it goes on.
	for writes, i := 0, len(h.Steps)-1; from == 0 && i >= 0; i-- {
		if step := h.Steps[i]; step.BySubject() && step.ChangeOf(about) != nil {
			if writes++; writes == 3 {
				from = i + 1
			}
		}
	}
	return from
}

func (t *teller) explainFight(f *Finding) string {
	text := fmt.Sprintf("Every pass writes, which wakes the reconciler again: %s.", f.Detail)
	turn := t.Steps[lastTurn(t.History, f.Ref):]
	var writes []string
	for _, step := range turn {
		if change := step.ChangeOf(f.Ref); change != nil && step.Number > 0 && len(writes) < maxListed {
			writes = append(writes, fmt.Sprintf("step %d %s", step.Number, t.deed(change)))
		}
	}
	if len(writes) == 0 {
		return fmt.Sprintf("%s The last call was step %d.", text, f.Step.Number)
	}
	return fmt.Sprintf("%s On %s, %s.", text, f.Ref, strings.Join(writes, "; "))
}

// adviseOnFight is for a cycle in which several controllers write the object. Each may well compare before it writes.
func adviseOnFight(e *Evidence, _ *model.Step) string {
	var controllers []string
	// Two turns, since the reconcile that ended the run has not returned.
	for _, step := range e.Run.Steps[max(0, 2*e.Run.Cycle-len(e.Run.Steps)):] {
		if r := e.Run.ReconcileOf(step); e.Run.Cycle > 0 && r != nil && step.ChangeOf(e.Finding.Ref) != nil && !slices.Contains(controllers, r.Controller) {
			controllers = append(controllers, r.Controller)
		}
	}
	if e.Finding.Kind != terms.NeverSettles || len(controllers) < 2 {
		return ""
	}
	return fmt.Sprintf("the controllers %s each undo the other's write. Give the field one writer, or have them agree on its value.", strings.Join(controllers, " and "))
}

func (t *teller) deed(change *model.Change) string {
	switch {
	case change.Before == nil:
		return "creates it"
	case change.Destroys():
		return "deletes it"
	}
	fields := t.diff(change.Ref, change.Before, change.After)
	switch {
	case len(fields) == 0:
		return "changes only a time or an order"
	case fields[0].After == "":
		return "removes " + fields[0].Path
	}
	return "sets " + describeField(fields[0].Path, fields[0].After)
}

// Stripping returns the note for a controller that removes, from an object that it made, an annotation that the rival added once it was quiet.
// That may be meant, so it is no finding. It is empty for any other run.
func Stripping(h *model.History) string {
	if len(h.Schedule) != 1 || h.Schedule[0].Gap != (model.Gap{}) || h.Schedule[0].Move.Kind != terms.MoveEdit {
		return ""
	}
	ref, added := h.Schedule[0].Move.Target, ""
	for _, step := range h.Raced() {
		change := step.ChangeOf(ref)
		if change == nil || change.Before == nil || change.After == nil || h.OriginOf(change.Before).Actor != terms.Subject {
			continue
		}
		before, after := change.Before.GetAnnotations(), change.After.GetAnnotations()
		for key := range after {
			if _, had := before[key]; !had && step.Move > 0 && strings.Contains(key, "rival-") {
				added = key
			}
		}
		if step.BySubject() && before[added] != "" && after[added] == "" {
			return fmt.Sprintf("The %s removes others' annotations. If another controller keeps one there, the two will fight for ever.", callAt(step))
		}
	}
	return ""
}

// adviseOnTakenName is for passes that, since a fault, each try to create what exists. To quiet their writes would leave the work stuck.
func adviseOnTakenName(e *Evidence, _ *model.Step) string {
	taken := func(s *model.Step) bool {
		return s.BySubject() && s.Verb == terms.Create && s.Status == http.StatusConflict
	}
	fault, last := slices.IndexFunc(e.Run.Steps, func(s *model.Step) bool { return s.Fault != "" }), e.Run.Last(taken)
	// One that takes AlreadyExists for done has met that before.
	if e.Finding.Kind != terms.NeverSettles || fault < 0 || last == nil || slices.ContainsFunc(e.Run.Steps[:fault], taken) || last.Index < lastTurn(e.Run.History, e.Finding.Ref) {
		return ""
	}
	return fmt.Sprintf("since the fault, the %s finds its name taken on every pass. Decide from the objects that exist, not from what was recorded: a pass can end between the create and the record.", callAt(last))
}
