package check

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// stoppedByDeletion reports whether the fields are only where the work on an object stopped when the rival deleted it or its owner.
// What is deleted is as good as gone, so neither its status nor its dependents need be finished.
func (c *Comparison) stoppedByDeletion(final *kube.Object, fields []fieldpath.Difference, peers []*pairing) bool {
	if c.leftTerminating(c.ref) {
		return !slices.ContainsFunc(fields, func(d fieldpath.Difference) bool {
			return !d.Path.Below("status") && !slices.ContainsFunc(peers, func(p *pairing) bool { return p.workloadsAnnotate(c.ref, d) })
		})
	}
	return c.ownerLeftTerminating(final) && slices.ContainsFunc(peers, func(p *pairing) bool {
		return !slices.ContainsFunc(fields, func(d fieldpath.Difference) bool { return !p.passesBeforeTheMove(c.ref, d) })
	})
}

// workloadsAnnotate reports whether the field is an annotation of Kubernetes's own controllers, which they keep like a status.
func (p *pairing) workloadsAnnotate(ref kube.Ref, d fieldpath.Difference) bool {
	return d.Path.Below("metadata", "annotations") && slices.ContainsFunc(p.Steps, func(s *model.Step) bool {
		change := s.ChangeOf(p.name(ref))
		return s.Actor == terms.Workloads && change != nil && change.Before != nil && change.After != nil &&
			p.Leaves(change.Ref, change.Before)[d.Name].Value != p.Leaves(change.Ref, change.After)[d.Name].Value
	})
}

// awaitsTheCollector reports whether the object is a dependent of one that the rival has deleted, and a control has had it too.
// One that a finalizer deletes has to go.
func (c *Comparison) awaitsTheCollector(final *kube.Object) bool {
	finalized := func(p *pairing) bool {
		return slices.ContainsFunc(p.Steps[p.firstMove():], func(s *model.Step) bool {
			return s.BySubject() && s.ChangeOf(p.name(c.ref)) != nil && s.Deletes()
		})
	}
	had := func(p *pairing) bool { return p.FirstUnder(p.name(c.ref)) != nil }
	return c.ownerLeftTerminating(final) && slices.ContainsFunc(c.controls, had) && !slices.ContainsFunc(c.controls, finalized)
}

func (c *Comparison) ownerLeftTerminating(o *kube.Object) bool {
	controller := metav1.GetControllerOf(o)
	return controller != nil && c.run.LifeOf(controller.UID) != nil && c.leftTerminating(c.run.LifeOf(controller.UID).Ref)
}

// firstMove returns the index of the rival's first step, or the number of steps.
func (p *pairing) firstMove() int {
	if i := slices.IndexFunc(p.Steps, func(s *model.Step) bool { return s.Move > 0 }); i >= 0 {
		return i
	}
	return len(p.Steps)
}

func (c *Comparison) leftTerminating(ref kube.Ref) bool {
	final := c.run.Current(ref)
	return len(c.reference.moved[ref]) > 0 && final != nil && kube.Terminating(final) && !kube.Terminating(c.run.Before(c.run.RaceFrom, ref))
}

// passesBeforeTheMove reports whether the control's field holds the run's value for a time, and has its last one before the rival's turn.
// What is written after that turn is a finalizer's work, which has to be done.
func (p *pairing) passesBeforeTheMove(ref kube.Ref, d fieldpath.Difference) bool {
	var values []string
	for _, step := range p.Steps[:p.firstMove()] {
		if change := step.ChangeOf(p.name(ref)); change != nil && change.After != nil {
			values = append(values, p.Leaves(change.Ref, change.After)[d.Name].Value)
		}
	}
	return slices.Contains(values, d.After) && values[len(values)-1] == p.endLeaves(ref)[d.Name].Value
}
