package rival

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// lookAlike is the variant of a create whose object bears the labels of the subject's
// own, and has another controller: the child of an operator that copies labels.
const lookAlike = "a look-alike"

// lookAlikeMoves make such an object just before a call that selects by label.
func (d *deriver) lookAlikeMoves(opening model.Opening) []model.Move {
	step := opening.Step
	if step == nil || step.Selector == "" || step.Continues || step.Verb == terms.Watch || !d.scenario.Tries(terms.MoveCreate) {
		return nil
	}
	like := d.selectedBy(step)
	if like == nil || kube.KindOf(step.Object) == kube.CRDKind {
		return nil
	}
	ref := kube.RefOf(like)
	ref.Name = d.pen.word() + "-child"
	o := d.pen.stranger(d.schemas, like)
	o.SetLabels(like.GetLabels())
	// Where the scenario says that the labels make an object the subject's own, there is no such thing.
	if d.scenario.SubjectOnly.Whole(ref, o) || d.scenario.Own.Whole(ref, o) {
		return nil
	}
	return []model.Move{{Kind: terms.MoveCreate, Target: ref, Value: kube.JSON(d.timeless(o.Object)), Variant: lookAlike}}
}

// selectedBy returns an object that the call selects by its labels at some time in the run, or nil.
// A selector that holds a UID does not parse, and rightly so: no other controller's child would match it.
func (d *deriver) selectedBy(step *model.Step) *kube.Object {
	requirements, err := labels.ParseToRequirements(step.Selector)
	if err != nil {
		return nil
	}
	selector := labels.NewSelector().Add(requirements...)
	for _, ref := range d.run.KnownOfKind(kube.KindOf(step.Object)) {
		o := d.run.FirstUnder(ref)
		if o == nil || !kube.Covers(step.Object, ref) || d.run.OriginOf(o).Actor == terms.Rival {
			continue
		}
		set := labels.Set(o.GetLabels())
		if selector.Matches(set) && slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return set.Has(r.Key()) }) {
			return o
		}
	}
	return nil
}

func playLookAlike(ctx context.Context, r *Rival, move model.Move) error {
	o, err := kube.Decode(move.Value)
	if err != nil {
		return err
	}
	owner := newOwner{Ref: kube.Ref{Kind: kube.ConfigMapKind.Kind, Namespace: move.Target.Namespace, Name: r.pen.word()}, Controller: true}
	reference, err := r.createOwnerIn(ctx, move.Target.Namespace, owner)
	if err != nil {
		return err
	}
	ownersPath.Set(o.Object, []any{reference})
	return r.createAs(ctx, move.Target, o)
}
