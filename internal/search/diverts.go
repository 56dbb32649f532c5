package search

import (
	"slices"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim"
	"github.com/racer/racer/internal/terms"
)

// diverts reports whether a group of edits changed what the subject does, other than by making it
// try again or put the object right. Some of the edits may then have hidden what others would show.
func diverts(undisturbed *sim.Run, group model.Move, runs ...*model.History) bool {
	type deed struct {
		gap    model.Gap
		change bool
	}
	deeds := func(h *model.History) map[deed]bool {
		done := map[deed]bool{}
		for _, step := range h.Raced() {
			if step.BySubject() && step.OK() && (step.Writes() || step.Object != group.Target) {
				done[deed{gap: callOf(step)}] = true
				done[deed{callOf(step), true}] = done[deed{callOf(step), true}] || len(step.Changes) > 0
			}
		}
		return done
	}
	usual := deeds(undisturbed.History)
	return slices.ContainsFunc(runs, func(h *model.History) bool {
		done := deeds(h)
		for d := range usual {
			if !d.change && !done[d] {
				return true
			}
		}
		for d, did := range done {
			repairs := d.gap.Object == group.Target && d.gap.Verb != terms.Delete && d.gap.Verb != terms.Create
			if did && !usual[d] && !repairs {
				return true
			}
		}
		return h.Ending != undisturbed.Ending || overwritesUnseen(h, group.Target)
	})
}

// overwritesUnseen reports whether a write that was built from a read before the move went through after it, and undid some or all of it.
func overwritesUnseen(h *model.History, target kube.Ref) bool {
	move := h.Last(func(s *model.Step) bool { return s.Move > 0 })
	if move == nil {
		return false
	}
	i := slices.IndexFunc(h.Steps[move.Index+1:], func(s *model.Step) bool { return s.BySubject() && s.Touches(target) && s.View == nil })
	if i < 0 {
		return false
	}
	// An apply says what it wants whatever it has read.
	write := h.Steps[move.Index+1+i]
	change, edits := write.ChangeOf(target), move.ChangeOf(target)
	if change == nil || edits == nil || edits.Before == nil || write.Verb == terms.Apply {
		return false
	}
	if change.Destroys() {
		return true
	}
	after := fieldpath.Flatten(change.After.Object)
	return slices.ContainsFunc(fieldpath.Diff(model.Content(edits.Before, same), model.Content(edits.After, same)), func(d fieldpath.Difference) bool {
		return after[d.Name].Value != d.After
	})
}

func same(text string) string { return text }
