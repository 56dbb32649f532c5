package oracle

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/reports"
)

// A prop is an owner that the rival invents in order to hand it an object, and all that the subject then makes for it.
// Such a move is two writes. A controller may rightly act on the first alone, which it can do in no control.

// isProp reports whether the name holds nothing but props, in the run and in its controls.
func (c *Comparison) isProp() bool {
	found := false
	for _, p := range c.withRun() {
		name := p.name(c.ref)
		if p.Initial(name) != nil {
			return false
		}
		for _, o := range p.States(name) {
			if o != nil && !isProp(p.History, o) {
				return false
			}
			found = found || o != nil
		}
	}
	return found
}

func isProp(h *model.History, o *kube.Object) bool {
	life := h.LifeOf(o.GetUID())
	if life == nil {
		return false
	}
	if life.Origin.Move > 0 {
		move := h.Moves[life.Origin.Move-1]
		return move.Kind == reports.MoveDisown && move.Target != life.Ref
	}
	// An object's first owners are older than it is, so this ends.
	owners := life.First.GetOwnerReferences()
	return life.Origin.Actor == reports.Subject && len(owners) > 0 && !slices.ContainsFunc(owners, func(reference metav1.OwnerReference) bool {
		owner := h.LifeOf(reference.UID)
		return owner == nil || !isProp(h, owner.First)
	})
}
