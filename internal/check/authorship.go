package check

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// causedBySubject is the rule of authorship for an object that ends as in no control.
func (c *Comparison) causedBySubject() bool {
	final, last := c.reference.endOfRun(c.ref), c.run.Last(func(s *model.Step) bool { return s.ChangeOf(c.ref) != nil })
	switch {
	case c.isClusters(), (final == nil || c.Deletion != nil) && last != nil && c.tookGarbage(last):
		return false
	case c.Deletion != nil:
		return true
	}
	// A subject that nothing wakes may have passed the rival's object by.
	passedBy := final != nil && c.run.OriginOf(final).Actor == terms.Rival && last.Actor == terms.Rival && !c.run.Woken
	return !passedBy && !c.isForInventedOwner()
}

// isClusters reports whether the object is another controller's work, which no subject touched.
// What is wrong with it follows from what is wrong with some other object.
func (c *Comparison) isClusters() bool {
	madeByCluster := false
	for _, p := range c.withRun() {
		name := p.name(c.ref)
		for _, step := range p.Steps {
			change := step.ChangeOf(name)
			if change != nil && step.Actor == terms.Subject {
				return false
			}
			madeByCluster = madeByCluster || change != nil && (step.Actor == terms.Workloads || step.Actor == terms.Cluster && change.Before == nil)
		}
	}
	if c.ref == kube.DefaultAccount(c.ref.Namespace) {
		// It comes and goes with its namespace.
		return true
	}
	// A given object that the collector took is the subject's loss.
	return madeByCluster && (c.run.Initial(c.ref) == nil || c.run.Current(c.ref) != nil || len(c.run.Initial(c.ref).GetOwnerReferences()) > 0)
}

// tookGarbage reports whether the subject deleted the object after all its owners had
// gone, as a real cluster's collector would have. An owner that the run never knew may be alive.
func (c *Comparison) tookGarbage(step *model.Step) bool {
	if step.Actor != terms.Subject || !step.Deletes() || step.ChangeOf(c.ref).Before == nil {
		return false
	}
	owners := step.ChangeOf(c.ref).Before.GetOwnerReferences()
	for _, owner := range owners {
		life := c.run.LifeOf(owner.UID)
		if life == nil {
			return false
		}
		if holder := c.run.Before(step.Index, life.Ref); holder != nil && holder.GetUID() == owner.UID {
			return false
		}
	}
	return len(owners) > 0
}

// The rival may invent an owner in order to hand it an object, and the subject or the workloads may then make things for that.
// Such a move is two writes. A controller may rightly act on the first alone, which it can do in no control.

// isForInventedOwner reports whether the name holds nothing but those, in the run and in its controls.
func (c *Comparison) isForInventedOwner() bool {
	found := false
	for _, p := range c.withRun() {
		name := p.name(c.ref)
		if p.Initial(name) != nil {
			return false
		}
		for _, o := range p.States(name) {
			if o != nil && !isForInventedOwner(p.History, o) {
				return false
			}
			found = found || o != nil
		}
	}
	return found
}

func isForInventedOwner(h *model.History, o *kube.Object) bool {
	life := h.LifeOf(o.GetUID())
	if life == nil {
		return false
	}
	if life.Origin.Move > 0 {
		move := h.Moves[life.Origin.Move-1]
		return move.Kind == terms.MoveDisown && move.Target != life.Ref
	}
	// An object's first owners are older than it is, so this ends.
	owners := life.First.GetOwnerReferences()
	return (life.Origin.Actor == terms.Subject || life.Origin.Actor == terms.Workloads) && len(owners) > 0 && !slices.ContainsFunc(owners, func(reference metav1.OwnerReference) bool {
		owner := h.LifeOf(reference.UID)
		return owner == nil || !isForInventedOwner(h, owner.First)
	})
}
