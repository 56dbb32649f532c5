package rival

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// lateMoves create a given object only once a controller has settled without it, since users apply files in any order.
// After the user's first step, that would be the order of some other day.
func (d *deriver) lateMoves(opening model.Opening) (found []model.Move) {
	if opening.Gap != (model.Gap{}) || len(d.run.Schedule) > 0 || len(d.run.UserSteps) > 1 || !d.scenario.Tries(terms.MoveCreate) {
		return nil
	}
	for _, t := range d.ordered {
		if given := d.run.Start.Objects[t.ref]; given != nil && d.isApplied(t.ref, given) {
			found = append(found, model.Move{Kind: terms.MoveCreate, Target: t.ref, Variant: model.Late})
		}
	}
	return found
}

// isApplied reports whether a user could have applied the given object by itself, at any time.
func (d *deriver) isApplied(ref kube.Ref, given *kube.Object) bool {
	others := slices.ContainsFunc(d.scenario.Installed, func(o *kube.Object) bool { return kube.RefOf(o) == ref }) || d.run.Start.Own[ref] ||
		kube.KindOf(ref) == kube.NamespaceKind || ref == kube.DefaultAccount(ref.Namespace)
	needed := slices.ContainsFunc(d.run.Steps, func(s *model.Step) bool { return s.Actor == terms.User && s.Touches(ref) }) ||
		slices.ContainsFunc(slices.Collect(maps.Values(d.run.Start.Objects)), func(o *kube.Object) bool { return kube.OwnedBy(o, given.GetUID()) })
	return !others && !needed && len(given.GetOwnerReferences())+len(given.GetFinalizers()) == 0
}

func playLate(ctx context.Context, r *Rival, _ model.Move) error {
	if r.Late == nil {
		return errors.New("the object is not among the given ones")
	}
	return r.API.Create(ctx, kube.WithoutServerFields(r.Late))
}
