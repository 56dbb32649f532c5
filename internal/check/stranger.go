package check

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// excuseStranger is the rule of authorship for a rival that takes away what the subject relies on: its finalizer, which
// gives it the time to clean up, or its controller reference, which wakes it. Work that is then left undone on other objects is the rival's doing.
func (v *Verdict) excuseStranger(run, undisturbed *model.Masked) {
	if len(v.Breaches) == 0 || len(run.Moves) == 0 {
		return
	}
	for ref, steps := range movesByTarget(run.History) {
		released, disowned := losesFinalizer(run.History, undisturbed, ref, steps), losesController(run, undisturbed, ref)
		v.excuse(ByAuthorship, func(b Breach) bool {
			stale := b.Ground == Sleep && !ReadAsItEnds(run.History, ref, b.Step) || b.Ref != ref && b.isUndone(run) && b.Ground == Outcome && b.Comparison.Damage == Altered
			return released && b.Ref != ref && b.isUndone(run) || disowned && stale
		})
	}
}

func (v *Verdict) excuse(rule Rule, excused func(Breach) bool) {
	before := len(v.Breaches)
	v.Breaches = slices.DeleteFunc(v.Breaches, excused)
	v.Acquittals = append(v.Acquittals, slices.Repeat([]Rule{rule}, before-len(v.Breaches))...)
}

// isUndone reports whether the breach is work that the subject did not do, as opposed to harm that it did.
func (b Breach) isUndone(run *model.Masked) bool {
	switch b.Ground {
	case Sleep, Cleanup:
		return true
	case Ending:
		return run.Ending == model.Failed || run.Ending == model.Hung
	case Outcome:
		final := run.Current(b.Ref)
		broughtBack := b.Comparison.Damage == Surplus && final != nil && run.LifeOf(final.GetUID()).Replaces != ""
		return b.Comparison.Damage != Destroyed && b.Comparison.Overwrite == nil && !broughtBack
	}
	return false
}

// losesFinalizer reports whether one of the rival's steps removed a finalizer that the subject adds or removes, from an object that has gone since.
func losesFinalizer(run *model.History, undisturbed *model.Masked, ref kube.Ref, steps []*model.Step) bool {
	own := sets.New[string]()
	for _, step := range slices.Concat(run.Steps, stepsOf(undisturbed)) {
		for _, change := range step.Changes {
			if step.BySubject() && kube.KindOf(change.Ref) == kube.KindOf(ref) && (change.After != nil || !step.Deletes()) {
				own = own.Union(finalizersOf(change.Before).SymmetricDifference(finalizersOf(change.After)))
			}
		}
	}
	return slices.ContainsFunc(steps, func(step *model.Step) bool {
		change, final := step.ChangeOf(ref), run.Current(ref)
		return finalizersOf(change.Before).Difference(finalizersOf(change.After)).Intersection(own).Len() > 0 &&
			(final == nil || final.GetUID() != change.Before.GetUID() || kube.Terminating(final))
	})
}

func stepsOf(h *model.Masked) []*model.Step {
	if h == nil {
		return nil
	}
	return h.Steps
}

func finalizersOf(o *kube.Object) sets.Set[string] {
	if o == nil {
		return nil
	}
	return sets.New(o.GetFinalizers()...)
}

// losesController reports whether an object of a kind that the subject watches ends without the controller that the subject gives it.
func losesController(run, undisturbed *model.Masked, ref kube.Ref) bool {
	final := run.Current(ref)
	if final == nil || !run.Watches(kube.KindOf(ref)) {
		return false
	}
	return slices.ContainsFunc(stepsOf(undisturbed), func(s *model.Step) bool {
		change := s.ChangeOf(ref)
		if !s.BySubject() || change == nil || change.After == nil {
			return false
		}
		usual, now := metav1.GetControllerOf(change.After), metav1.GetControllerOf(final)
		return usual != nil && (now == nil || now.Name != usual.Name || now.Kind != usual.Kind)
	})
}

// ReadAsItEnds reports whether the key that finds work after a restart had read the object since it last changed, and so needed no event.
func ReadAsItEnds(run *model.History, ref kube.Ref, work *model.Step) bool {
	if run.Restarted == nil || work == nil {
		return false
	}
	worker := run.Restarted.ReconcileOf(work)
	last := run.Last(func(s *model.Step) bool {
		if !s.BySubject() || s.Verb != terms.Get || s.Object != ref || s.View != nil {
			return s.ChangeOf(ref) != nil
		}
		reader := run.ReconcileOf(s)
		return reader != nil && worker != nil && reader.ReconcileKey == worker.ReconcileKey
	})
	return last != nil && last.ChangeOf(ref) == nil
}
