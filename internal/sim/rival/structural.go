package rival

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// structuralMoves replace or remove the object.
func structuralMoves(s *site) []model.Move {
	if s.holdsOthers() {
		return nil
	}
	found := []model.Move{{Kind: terms.MoveRecreateStranger}, {Kind: terms.MoveRecreate}, {Kind: terms.MoveDelete}}
	if !kube.Terminating(s.state) {
		found = append(found, model.Move{Kind: terms.MoveTerminate})
	}
	for i := range found {
		found[i].Target = s.ref
	}
	return found
}

// holdsOthers reports whether the object cannot go in one step, since others would have to go first.
func (s *site) holdsOthers() bool {
	inside := func(ref kube.Ref) bool {
		return ref.Namespace == s.ref.Name && ref != kube.DefaultAccount(ref.Namespace)
	}
	switch kube.KindOf(s.ref) {
	case kube.CRDKind:
		return true
	case kube.NamespaceKind:
		return slices.ContainsFunc(s.run.Changed(), inside) || len(s.run.Existing(inside)) > 0
	}
	return false
}

// createMoves take a name that is free.
func (d *deriver) createMoves(t *target) []model.Move {
	if _, generated := model.Family(t.ref); generated || kube.KindOf(t.ref) == kube.CRDKind {
		return nil
	}
	move := model.Move{Kind: terms.MoveCreate, Target: t.ref}
	if len(t.writes) == 0 {
		move.Variant = model.Awaited
	}
	if like := d.modelFor(t.ref); like != nil {
		move.Value = kube.JSON(d.timeless(d.pen.stranger(d.schemas, like).Object))
	}
	return []model.Move{move}
}

// modelFor returns an object of that kind to copy: what the name held or will hold, else a sibling.
func (d *deriver) modelFor(ref kube.Ref) *kube.Object {
	like := d.run.FirstUnder(ref)
	if like == nil && !slices.Contains(validWhenBare, kube.KindOf(ref).String()) {
		if siblings := d.run.Existing(func(other kube.Ref) bool { return kube.KindOf(other) == kube.KindOf(ref) }); len(siblings) > 0 {
			like = d.run.Current(siblings[0])
		}
	}
	return like
}

// anonymous returns a copy with nothing that says whose it is.
func anonymous(like *kube.Object) *kube.Object {
	o, _ := kube.WithoutAllocations(like)
	delete(o.Object, "metadata")
	delete(o.Object, "status")
	return o
}

// stranger returns someone else's object of the same kind: no marks, and other
// values where those are sure to be valid.
func (p pen) stranger(schemas Schemas, like *kube.Object) *kube.Object {
	o, root := anonymous(like), schemas.of(like)
	fieldpath.Walk(like.Object, func(path fieldpath.Path, value any) bool {
		free := path.Below("data") || path.Below("spec", "replicas") || path.Below("spec") && (!root.builtIn || path.Last().Name == "image")
		if free && fieldpath.IsLeaf(path, value) && path.Last().Type == fieldpath.Field && !isKey(path) {
			if other, ok := p.other(root.at(path), value); ok {
				path.Set(o.Object, other)
			}
		}
		return true
	})
	return o
}

// isKey reports whether the field identifies the list entry that holds it.
func isKey(path fieldpath.Path) bool {
	return len(path) > 1 && path.Parent().Last().Type == fieldpath.Keyed && path.Parent().Last().Name == path.Last().Name
}

func (r *Rival) create(ctx context.Context, ref kube.Ref, content []byte) error {
	resource, err := r.API.Catalog.ByKind(kube.KindOf(ref))
	if err != nil {
		return err
	}
	o := &kube.Object{}
	if len(content) > 0 {
		if o, err = kube.Decode(content); err != nil {
			return err
		}
	} else {
		o.SetGroupVersionKind(resource.GroupVersion().WithKind(resource.Kind))
		if r.Schemas.of(o).builtIn && !slices.Contains(validWhenBare, kube.KindOf(ref).String()) {
			return errors.New("no object of this kind is at hand to copy")
		}
	}
	return r.createAs(ctx, ref, o)
}

func (r *Rival) createAs(ctx context.Context, ref kube.Ref, o *kube.Object) error {
	name := r.History.Names.Real(ref)
	o.SetName(name.Name)
	o.SetNamespace(name.Namespace)
	return r.API.Create(ctx, o)
}

func playCreate(ctx context.Context, r *Rival, move model.Move) error {
	return r.create(ctx, move.Target, move.Value)
}

// playRecreate goes ahead even if the object is already gone.
func playRecreate(ctx context.Context, r *Rival, move model.Move) error {
	first := r.History.FirstRaced(move.Target)
	if first == nil {
		return errAbsent
	}
	if r.History.Current(move.Target) != nil {
		if err := playDelete(ctx, r, move); err != nil {
			return err
		}
	}
	if move.Kind == terms.MoveRecreate {
		again, _ := kube.WithoutAllocations(kube.WithoutServerFields(first))
		delete(again.Object, "status")
		return r.API.Create(ctx, again)
	}
	err := r.createAs(ctx, move.Target, r.pen.stranger(r.Schemas, first))
	if apierrors.IsInvalid(err) {
		// A rule across fields refused the other values.
		return r.createAs(ctx, move.Target, anonymous(first))
	}
	return err
}

// playDelete removes the object for good. Its finalizers go first, so it is never seen terminating.
func playDelete(ctx context.Context, r *Rival, move model.Move) error {
	if current := r.History.Current(move.Target); current == nil || len(current.GetFinalizers()) > 0 {
		err := r.update(ctx, move.Target, "", func(o *kube.Object) error {
			o.SetFinalizers(nil)
			return nil
		})
		if err != nil || r.History.Current(move.Target) == nil {
			return err
		}
	}
	if !kube.Terminating(r.History.Current(move.Target)) || kube.KindOf(move.Target) != kube.NamespaceKind {
		if err := r.API.Delete(ctx, r.History.Names.Real(move.Target)); err != nil {
			return err
		}
	}
	if left := r.History.Current(move.Target); left != nil && kube.KindOf(move.Target) == kube.NamespaceKind {
		left = left.DeepCopy()
		unstructured.RemoveNestedField(left.Object, "spec", "finalizers")
		if err := r.API.Update(ctx, left, "finalize"); err != nil {
			return err
		}
	}
	if r.History.Current(move.Target) != nil {
		return errors.New("the object is still there")
	}
	return nil
}

func playTerminate(ctx context.Context, r *Rival, move model.Move) error {
	err := r.update(ctx, move.Target, "", func(o *kube.Object) error {
		o.SetFinalizers(append(o.GetFinalizers(), r.pen.key()))
		return nil
	})
	if err != nil {
		return err
	}
	return r.API.Delete(ctx, r.History.Names.Real(move.Target))
}
