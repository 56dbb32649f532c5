package verdict

import (
	"slices"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/history"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/reports"
)

// harms calls visit for each change to an existing object that the subject is to blame for.
func harms(run *history.Masked, visit func(blamed *history.Step, change *history.Change)) {
	for _, step := range run.Steps {
		for i := range step.Changes {
			change := &step.Changes[i]
			if change.Before == nil || step.Actor != reports.Subject && step.Actor != reports.Collector || run.Ignores(change.Ref) {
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
func blame(h *history.History, step *history.Step, change *history.Change) *history.Step {
	if step.Actor == reports.Subject {
		return step
	}
	if step.Actor != reports.Collector || !change.Destroys() {
		return nil
	}
	holds := func(c history.Change) bool {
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

func protections(run *history.Masked, rules *Rules) []Finding {
	if len(rules.Protect) == 0 {
		return nil
	}
	var found []Finding
	harms(run, func(step *history.Step, change *history.Change) {
		if !rules.Protect.AnyPart(change.Ref, change.Before) {
			return
		}
		finding := Finding{Kind: reports.BrokeContract, Basis: ByProtection, Ref: change.Ref, Step: step}
		if !change.Destroys() {
			finding.Fields = slices.DeleteFunc(run.Diff(change), func(d fieldpath.Difference) bool {
				return !rules.Protect.Field(change.Ref, change.Before, d.Path)
			})
		}
		if len(finding.Fields) > 0 || change.Destroys() && rules.Protect.Whole(change.Ref, change.Before) {
			found = append(found, finding)
		}
	})
	return found
}

// intrusions finds the subject's writes to objects that are not its own. Unless
// strangers are protected, only those that the rival made are known to be such.
func intrusions(run *history.Masked, rules *Rules) []Finding {
	var found []Finding
	harms(run, func(step *history.Step, change *history.Change) {
		if kube.KindOf(change.Ref) == rules.For || step.ChangeOf(change.Ref) == nil || !isStrangers(run.History, change.Ref, change.Before, rules) {
			return
		}
		finding := Finding{Kind: reports.BrokeContract, Basis: ByStranger, Ref: change.Ref, Step: step}
		if !change.Destroys() {
			if finding.Fields = run.Diff(change); len(finding.Fields) == 0 {
				return
			}
		}
		found = append(found, finding)
	})
	return found
}

func isStrangers(h *history.History, ref kube.Ref, o *kube.Object, rules *Rules) bool {
	origin := h.OriginOf(o)
	switch {
	case origin.Actor == "":
		return rules.ProtectStrangers && !h.Start.Own[ref]
	case origin.Actor != reports.Rival:
		return false
	}
	switch h.Moves[origin.Move-1].Kind {
	case reports.MoveRecreate:
		// A copy bears the marks of the first.
		first := h.FirstUnder(ref)
		return h.OriginOf(first) == origin || isStrangers(h, ref, first, rules)
	case reports.MoveCustom:
		return !rules.Own.Whole(ref, h.LifeOf(o.GetUID()).First)
	}
	return true
}

func checks(run *history.Masked, rules *Rules) []Finding {
	var found []Finding
	for _, check := range rules.Checks {
		if err := check.Holds(run.History); err != nil {
			found = append(found, Finding{Kind: reports.BrokeContract, Basis: ByCheck, Check: check.Name, Detail: err.Error()})
		}
	}
	return found
}
