// Package explain says what is wrong with a run that the verdict did not admit.
// It names the damage, shrinks the case, and tells the story with advice. It
// cannot acquit. Its text is the same in every run, and holds no Secret values.
package explain

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/racer/racer/internal/check"
	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// Finding is a breach with a name, and the subject's call that is to blame, if one is.
type Finding struct {
	check.Breach
	Kind terms.Kind
	// AfterFault is set for work left undone after a fault.
	AfterFault bool
	// Dropped is set if Step failed, and the subject went on as if it had not.
	Dropped bool
	// wrongWrite is set if Step stored what no control ends with, beyond a status.
	wrongWrite bool
	// Missed is the change that woke nobody.
	Missed *model.Step
	// Also are the other objects that end wrong because of it.
	Also []Finding
	// Allowed is the scenario's reason for accepting the finding.
	Allowed string
}

// Classify names each breach, and folds into it what merely follows. It returns
// apart the writes to strangers' objects that are no finding.
func Classify(run *model.Masked, breaches []check.Breach, scenario *model.Scenario) (found, intrusions []Finding) {
	for _, breach := range breaches {
		f := Finding{Breach: breach, Kind: terms.BrokeContract}
		if name := namers[breach.Ground]; name != nil {
			name(run, &f)
		}
		for _, allowed := range scenario.Allow {
			if f.Allowed == "" && allowed.Kind == f.Kind && allowed.On.Matches(f.Ref, run.FirstUnder(f.Ref)) {
				f.Allowed = allowed.Reason
			}
		}
		if breach.Ground == check.Stranger && !scenario.ProtectStrangers {
			intrusions = append(intrusions, f)
		} else {
			found = append(found, f)
		}
	}
	found = fold(run.History, found)
	return found, slices.DeleteFunc(intrusions, func(f Finding) bool {
		return slices.ContainsFunc(found, func(other Finding) bool { return other.Ref == f.Ref })
	})
}

var namers = map[check.Ground]func(*model.Masked, *Finding){
	check.Outcome:    nameOutcome,
	check.Blindness:  nameBlindWrite,
	check.Ending:     nameEnding,
	check.Sleep:      nameMissedEvent,
	check.Permission: nameForbidden,
	check.Cleanup:    nameSkippedCleanup,
	check.Order:      nameOrder,
	check.Randomness: nameRemadeValue,
}

func nameBlindWrite(run *model.Masked, f *Finding) {
	f.Kind = terms.WroteReplacement
	if f.Step.Verb == terms.Delete {
		f.Kind = deletionKind(run.History, f.Step, f.Ref)
	}
}

func deletionKind(h *model.History, step *model.Step, ref kube.Ref) terms.Kind {
	victim := step.ChangeOf(ref).Before
	origin := h.OriginOf(victim)
	// If the subject saw the replacement and a later move made it not its own, the recreating is beside the point.
	later := h.Last(func(s *model.Step) bool {
		return s.Index < step.Index && s.Move > origin.Move && s.ChangeOf(ref) != nil
	})
	seenBetween := later != nil && h.ShownBefore(victim.GetUID(), step.Subject, later.Index)
	if origin.Actor != terms.Subject && !seenBetween && len(h.OtherUIDs(ref, victim)) > 0 {
		return terms.DeletedReplacement
	}
	return terms.DeletedUnowned
}

func nameEnding(run *model.Masked, f *Finding) {
	switch run.Ending {
	case model.Panicked:
		f.Kind, f.Step = terms.Panicked, run.Last((*model.Step).BySubject)
	case model.Unsettled:
		f.Kind = terms.NeverSettles
		f.Step = cmp.Or(run.Last(func(s *model.Step) bool { return s.BySubject() && len(s.Changes) > 0 }), run.Last((*model.Step).BySubject))
	case model.Hung:
		f.Kind, f.Step = terms.Unfinished, run.Last((*model.Step).BySubject)
	default:
		f.Kind, f.Step = terms.Unfinished, lastRefused(run.History)
	}
	switch {
	case f.Step == nil:
	case len(f.Step.Changes) > 0:
		f.Ref = f.Step.Changes[0].Ref
	default:
		f.Ref = f.Step.Object
	}
}

// nameMissedEvent finds the change that the restarted controller acted on: the last to what it read before it wrote.
func nameMissedEvent(run *model.Masked, f *Finding) {
	f.Kind = terms.NotWoken
	looked := func(ref kube.Ref) bool {
		return slices.ContainsFunc(run.Restarted.Steps[len(run.Steps):f.Step.Index+1], func(s *model.Step) bool {
			return s.BySubject() && s.SameWork(f.Step) && s.Touches(ref)
		})
	}
	late := func(ref kube.Ref) bool {
		return slices.ContainsFunc(run.Steps, func(s *model.Step) bool { return s.Deferred && s.Object == ref })
	}
	for _, filter := range []func(*model.Step, kube.Ref) bool{
		func(s *model.Step, ref kube.Ref) bool { return s.Move > 0 && looked(ref) },
		func(s *model.Step, ref kube.Ref) bool { return s.Actor != terms.Subject && late(ref) && looked(ref) },
		func(s *model.Step, ref kube.Ref) bool { return s.Actor != terms.Subject && looked(ref) },
		func(s *model.Step, _ kube.Ref) bool { return s.Actor != terms.Subject },
		func(*model.Step, kube.Ref) bool { return true },
	} {
		f.Missed = cmp.Or(f.Missed, run.Last(func(s *model.Step) bool { return len(s.Changes) > 0 && filter(s, s.Changes[0].Ref) }))
	}
	// After a fault nothing was missed but a retry.
	if f.Missed == nil || f.Missed.Move == 0 && hadFault(run.History) {
		f.Kind, f.Ground, f.Missed, f.Step = terms.Unfinished, check.Outcome, nil, lastTry(run.History, f.Ref)
		blameRecovery(run.History, f)
	}
}

func nameSkippedCleanup(run *model.Masked, f *Finding) {
	f.Kind, f.Step = terms.Unfinished, lastTry(run.History, f.Ref)
	if hadFault(run.History) {
		blameRecovery(run.History, f)
	}
}

func nameOutcome(run *model.Masked, f *Finding) {
	c, h := f.Comparison, run.History
	var inControl *kube.Object
	f.Control, inControl = c.Reference()
	f.Kind, f.Step = terms.Unfinished, lastTry(h, f.Ref)
	switch c.Damage {
	case check.Destroyed:
		nameDeletion(run, f)
	case check.Missing:
		last := h.Last(func(s *model.Step) bool { return s.ChangeOf(f.Ref) != nil })
		if last != nil && last.BySubject() && !last.Deletes() && c.Moved() {
			// It let the object go by removing a finalizer that was not its own.
			f.Kind, f.Step = terms.LostWrite, last
		}
	case check.Surplus:
		nameSurplus(h, f, inControl != nil)
	case check.Altered:
		nameAlteration(run, f)
	}
	// A wrong value is the fault of the line that wrote it, whatever led there.
	wrong := f.Kind == terms.Unfinished && wroteWrongValue(run, f, f.Step)
	f.wrongWrite = wrong && slices.ContainsFunc(f.Fields, func(d fieldpath.Difference) bool { return !d.Path.Below("status") })
	if f.Kind == terms.Unfinished && hadFault(h) && !wrong {
		blameRecovery(h, f)
	}
}

func nameDeletion(run *model.Masked, f *Finding) {
	if deletion := f.Comparison.Deletion; deletion.BySubject() {
		f.Kind, f.Step = deletionKind(run.History, deletion, f.Ref), deletion
		return
	}
	// The collector is right to delete what the subject has just tied to a dead owner.
	tied := run.Last(func(s *model.Step) bool {
		change := s.ChangeOf(f.Ref)
		return s.BySubject() && change != nil && change.Before != nil &&
			slices.ContainsFunc(run.Diff(change), func(d fieldpath.Difference) bool { return d.Path.Below("metadata", "ownerReferences") })
	})
	if tied != nil {
		f.Kind, f.Step = terms.DeletedUnowned, tied
	}
}

func nameSurplus(h *model.History, f *Finding, inControl bool) {
	final := h.Current(f.Ref)
	if final == nil || h.OriginOf(final).Actor != terms.Subject {
		return
	}
	first := h.LifeOf(final.GetUID()).First
	if before := h.Before(h.RaceFrom, f.Ref); before != nil && before.GetUID() == final.GetUID() {
		// It was rightly made, and is only not removed.
		return
	}
	f.Step = h.Last(func(s *model.Step) bool { return s.ChangeOf(f.Ref) != nil && s.ChangeOf(f.Ref).After == first })
	removal := h.Last(func(s *model.Step) bool { return s.Index < f.Step.Index && s.ChangeOf(f.Ref) != nil })
	disturbed := slices.ContainsFunc(h.Steps, func(s *model.Step) bool { return s.View != nil || s.Fault != "" })
	switch {
	case removal != nil && (removal.Actor != terms.Subject || kube.Terminating(removal.ChangeOf(f.Ref).Before)) && !inControl && !hasNewOwner(removal.ChangeOf(f.Ref).Before, first):
		f.Kind = terms.Resurrected
	case f.Comparison.HasSiblings() && len(check.Members(h, f.Ref)) > 1:
		f.Kind = terms.Duplicated
	case kube.IsOutside(f.Ref), !inControl && disturbed:
		f.Kind = terms.Leaked
	}
}

// hasNewOwner reports whether the successor was made for another owner, and so is not the old object brought back.
func hasNewOwner(old, successor *kube.Object) bool {
	owners := old.GetOwnerReferences()
	return len(owners) > 0 && len(successor.GetOwnerReferences()) > 0 && !slices.ContainsFunc(successor.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
		return owner.UID == owners[0].UID
	})
}

func nameAlteration(run *model.Masked, f *Finding) {
	c := f.Comparison
	unseeing := check.UnseeingWrite(run.History, f.Ref, true)
	if unseeing == nil && c.Overwrite != nil {
		f.Kind, f.Step, f.Fields = terms.LostWrite, c.Overwrite, c.Overwritten
		return
	}
	unseeing = cmp.Or(unseeing, check.UnseeingWrite(run.History, f.Ref, false))
	if unseeing != nil {
		f.Kind, f.Step = terms.WroteReplacement, unseeing
		return
	}
	// The call that wrote a wrong value is nearer the cause than the last on the object, unless that was refused and given up.
	if wrote := run.Last(func(s *model.Step) bool { return wroteWrongValue(run, f, s) }); f.Step == nil || f.Step.OK() || run.TriesAgain(f.Step) {
		f.Step = cmp.Or(wrote, f.Step)
	}
}

func wroteWrongValue(run *model.Masked, f *Finding, s *model.Step) bool {
	if s == nil || !s.BySubject() || s.ChangeOf(f.Ref) == nil || s.Index < run.RaceFrom {
		return false
	}
	return slices.ContainsFunc(run.Diff(s.ChangeOf(f.Ref)), func(d fieldpath.Difference) bool {
		return d.After != "" && slices.ContainsFunc(f.Fields, func(wrong fieldpath.Difference) bool { return wrong.Name == d.Name && wrong.After == d.After }) && !f.isOnTheWay(d)
	})
}

// isOnTheWay reports whether the control's object holds the value too, before its end.
func (f *Finding) isOnTheWay(d fieldpath.Difference) bool {
	return f.Control != nil && slices.ContainsFunc(f.Control.States(f.Ref), func(o *kube.Object) bool {
		return f.Control.Leaves(f.Ref, o)[d.Name].Value == d.After
	})
}

func hadFault(h *model.History) bool {
	return slices.ContainsFunc(h.Steps, func(s *model.Step) bool { return s.Fault != "" })
}

// blameRecovery looks for a failed call after which the subject neither reported an error nor tried again.
func blameRecovery(h *model.History, f *Finding) {
	f.AfterFault = true
	failed := h.Last(func(s *model.Step) bool { return s.Fault != "" && s.Fault != terms.MoveCrash && !s.Landed })
	if failed == nil || len(failed.Changes) > 0 && !f.isLaterInTheLoopOf(failed) {
		return
	}
	retried := slices.ContainsFunc(h.Steps[failed.Index+1:], func(s *model.Step) bool { return s.BySubject() && !s.Landed && s.Alike() == failed.Alike() })
	reported := !failed.Resident && h.Attempts[failed.Attempt-1].Err != nil ||
		slices.ContainsFunc(h.Reconciles, func(r model.Reconcile) bool { return r.Thread == failed.Thread && model.Retried(r.Err) })
	if !retried && !reported && !failed.External {
		f.Dropped, f.Step = true, failed
	}
}

// isLaterInTheLoopOf reports whether the line that made the call would have gone on to write this other object.
func (f *Finding) isLaterInTheLoopOf(step *model.Step) bool {
	return f.Control != nil && step.ChangeOf(f.Ref) == nil && slices.ContainsFunc(f.Control.Raced(), func(s *model.Step) bool {
		return s.BySubject() && s.ChangeOf(f.Ref) != nil && s.Stack.Key() == step.Stack.Key()
	})
}

// lastTry returns the call at which the subject left the work on this object undone.
func lastTry(h *model.History, ref kube.Ref) *model.Step {
	for _, filter := range []func(*model.Step) bool{
		func(s *model.Step) bool { return s.Writes() && s.Touches(ref) },
		func(s *model.Step) bool { return s.Writes() && !s.OK() },
		func(s *model.Step) bool { return s.Touches(ref) },
	} {
		if step := h.Last(func(s *model.Step) bool { return s.BySubject() && s.Index >= h.RaceFrom && filter(s) }); step != nil {
			return step
		}
	}
	return lastRefused(h)
}

func lastRefused(h *model.History) *model.Step {
	return cmp.Or(h.Last(func(s *model.Step) bool { return s.BySubject() && !s.OK() }), h.Last((*model.Step).BySubject))
}
