package check

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
)

// stoppedByDeletion reports whether the fields are only where the work on an object stopped when the rival deleted it or its owner.
// What is deleted is as good as gone, so neither its status nor its dependents need be finished.
func (c *Comparison) stoppedByDeletion(final *kube.Object, fields []fieldpath.Difference, peers []*pairing) bool {
	if c.leftTerminating(c.ref) {
		return !slices.ContainsFunc(fields, func(d fieldpath.Difference) bool { return !d.Path.Below("status") })
	}
	controller := metav1.GetControllerOf(final)
	if controller == nil {
		return false
	}
	owner := c.run.LifeOf(controller.UID)
	return owner != nil && c.leftTerminating(owner.Ref) && slices.ContainsFunc(peers, func(p *pairing) bool {
		return !slices.ContainsFunc(fields, func(d fieldpath.Difference) bool { return !p.passesBeforeTheMove(c.ref, d) })
	})
}

func (c *Comparison) leftTerminating(ref kube.Ref) bool {
	final := c.run.Current(ref)
	return len(c.reference.moved[ref]) > 0 && final != nil && kube.Terminating(final) && !kube.Terminating(c.run.Before(c.run.RaceFrom, ref))
}

// passesBeforeTheMove reports whether the control's field holds the run's value for a time, and has its last one before the rival's turn.
// What is written after that turn is a finalizer's work, which has to be done.
func (p *pairing) passesBeforeTheMove(ref kube.Ref, d fieldpath.Difference) bool {
	var values []string
	for _, step := range p.Steps {
		if step.Move > 0 {
			break
		}
		if change := step.ChangeOf(p.name(ref)); change != nil && change.After != nil {
			values = append(values, p.Leaves(change.Ref, change.After)[d.Name].Value)
		}
	}
	return slices.Contains(values, d.After) && values[len(values)-1] == p.endLeaves(ref)[d.Name].Value
}
