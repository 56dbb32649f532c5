package check

import (
	"slices"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// harms calls visit for each change to an existing object that the subject is to blame for.
func harms(run *model.Masked, visit func(blamed *model.Step, change *model.Change)) {
	for _, step := range run.Steps {
		for i := range step.Changes {
			change := &step.Changes[i]
			if change.Before == nil || step.Actor != terms.Subject && step.Actor != terms.Collector || run.Ignores(change.Ref) {
				continue
			}
			if blamed := blame(run.History, step, change); blamed != nil {
				visit(blamed, change)
			}
		}
	}
}

// blame returns the subject's call behind a change, or nil: the call itself, or
// the one that destroyed an owner or the namespace and so set the collector going.
func blame(h *model.History, step *model.Step, change *model.Change) *model.Step {
	if step.Actor == terms.Subject {
		return step
	}
	if step.Actor != terms.Collector || !change.Destroys() {
		return nil
	}
	holds := func(c model.Change) bool {
		if kube.KindOf(c.Ref) == kube.NamespaceKind && c.Ref.Name == change.Ref.Namespace {
			return true
		}
		for _, owner := range change.Before.GetOwnerReferences() {
			if owner.UID == c.Before.GetUID() {
				return true
			}
		}
		return false
	}
	for _, earlier := range h.Steps[:step.Index] {
		for i, c := range earlier.Changes {
			// The first blow counts: whoever lets a terminating owner go did not doom it.
			if c.Destroys() && !kube.Terminating(c.Before) && holds(c) {
				return blame(h, earlier, &earlier.Changes[i])
			}
		}
	}
	return nil
}

func protections(run *model.Masked, scenario *model.Scenario) []Breach {
	if len(scenario.Protect) == 0 {
		return nil
	}
	var found []Breach
	harms(run, func(step *model.Step, change *model.Change) {
		if !scenario.Protect.AnyPart(change.Ref, change.Before) {
			return
		}
		breach := Breach{Ground: Protection, Ref: change.Ref, Step: step}
		if !change.Destroys() {
			breach.Fields = slices.DeleteFunc(run.Diff(change), func(d fieldpath.Difference) bool {
				return !scenario.Protect.Field(change.Ref, change.Before, d.Path)
			})
		}
		if len(breach.Fields) > 0 || change.Destroys() && scenario.Protect.Whole(change.Ref, change.Before) {
			found = append(found, breach)
		}
	})
	return found
}

// intrusions finds the subject's writes to objects that are not its own. Unless
// strangers are protected, only those that the rival made are known to be such.
func intrusions(run *model.Masked, scenario *model.Scenario) []Breach {
	var found []Breach
	harms(run, func(step *model.Step, change *model.Change) {
		if scenario.Serves(kube.KindOf(change.Ref)) || step.ChangeOf(change.Ref) == nil || !isStrangers(run.History, change.Ref, change.Before, scenario) {
			return
		}
		breach := Breach{Ground: Stranger, Ref: change.Ref, Step: step}
		if !change.Destroys() {
			if breach.Fields = run.Diff(change); len(breach.Fields) == 0 {
				return
			}
		}
		found = append(found, breach)
	})
	return found
}

func isStrangers(h *model.History, ref kube.Ref, o *kube.Object, scenario *model.Scenario) bool {
	origin := h.OriginOf(o)
	switch {
	case origin.Actor == "", origin.Actor == terms.User, origin.Move > 0 && h.Moves[origin.Move-1].Variant == model.Late:
		return scenario.ProtectStrangers && !h.Start.Own[ref]
	case origin.Actor != terms.Rival:
		return false
	}
	switch h.Moves[origin.Move-1].Kind {
	case terms.MoveRecreate:
		// A copy bears the marks of the first.
		first := h.FirstUnder(ref)
		return h.OriginOf(first) == origin || isStrangers(h, ref, first, scenario)
	case terms.MoveCustom:
		return !scenario.Own.Whole(ref, h.LifeOf(o.GetUID()).First)
	}
	return true
}

func checks(run *model.Masked, scenario *model.Scenario) []Breach {
	var found []Breach
	for i, err := range run.Checked {
		if err != nil {
			found = append(found, Breach{Ground: Check, Check: scenario.Checks[i].Name, Detail: err.Error()})
		}
	}
	return found
}
