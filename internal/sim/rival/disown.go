package rival

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

var ownersPath = fieldpath.Of("metadata", "ownerReferences")

// disownMoves remove or change each mark of ownership.
func disownMoves(s *site) []model.Move {
	var found []model.Move
	marks := map[string]map[string]string{"labels": s.state.GetLabels(), "annotations": s.state.GetAnnotations()}
	for _, field := range []string{"labels", "annotations"} {
		for _, key := range slices.Sorted(maps.Keys(marks[field])) {
			path := fieldpath.Of("metadata", field, key)
			found = append(found, s.move(terms.MoveDisown, path, nil)...)
			if value, ok := s.pen.other(shape{}, marks[field][key], s.subjectValues(path)...); ok {
				found = append(found, s.move(terms.MoveDisown, path, value)...)
			}
		}
	}
	owners := s.state.GetOwnerReferences()
	for i, entry := range fieldpath.Entries(ownersPath.List(s.state.Object)) {
		found = append(found, s.move(terms.MoveDisown, ownersPath.With(entry), nil)...)
		found = append(found, s.move(terms.MoveDisown, ownersPath.With(entry), s.newOwnerLike(&owners[i]))...)
	}
	return found
}

// newOwner is the value of a move that names an owner, which the rival creates.
type newOwner struct {
	Ref        kube.Ref        `json:"owner"`
	Controller bool            `json:"controller,omitempty"`
	Content    json.RawMessage `json:"content,omitempty"`
}

// newOwnerLike returns an owner of the same kind as the sample, so that the subject knows how to look it up.
func (s *site) newOwnerLike(sample *metav1.OwnerReference) any {
	owner := newOwner{Ref: kube.Ref{Kind: kube.ConfigMapKind.Kind, Namespace: s.ref.Namespace, Name: s.pen.word()}}
	if sample != nil {
		owner.Ref.Group, owner.Ref.Kind = kube.GroupOf(sample.APIVersion), sample.Kind
		owner.Controller = sample.Controller != nil && *sample.Controller
		named := owner.Ref
		named.Name = sample.Name
		if like := s.modelFor(named); like != nil {
			owner.Content = kube.JSON(anonymous(like).Object)
		}
	}
	return decodeValue(kube.JSON(owner))
}

// createOwner makes the owner that a move names, and returns the reference to it.
// Where that kind cannot be made, any object will do.
func (r *Rival) createOwner(ctx context.Context, move model.Move) (map[string]any, error) {
	var owner newOwner
	if err := json.Unmarshal(move.Value, &owner); err != nil {
		return nil, err
	}
	if r.History.Current(move.Target) == nil {
		return nil, errAbsent
	}
	return r.createOwnerIn(ctx, move.Target.Namespace, owner)
}

// createOwnerIn makes an owner for an object of that namespace.
func (r *Rival) createOwnerIn(ctx context.Context, namespace string, owner newOwner) (map[string]any, error) {
	ref := owner.Ref
	resource, err := r.API.Catalog.ByKind(kube.KindOf(ref))
	if err == nil && resource.Namespaced && ref.Namespace == "" {
		err = errors.New("a namespaced object cannot own a cluster-scoped one")
	} else if err == nil {
		if !resource.Namespaced {
			ref.Namespace = ""
		}
		err = r.create(ctx, ref, owner.Content)
	}
	if err != nil {
		if ref = (kube.Ref{Kind: kube.ConfigMapKind.Kind, Namespace: namespace, Name: ref.Name}); ref.Namespace == "" {
			ref.Group, ref.Kind = "rbac.authorization.k8s.io", "ClusterRole"
		}
		if err := r.create(ctx, ref, nil); err != nil {
			return nil, err
		}
	}
	made := r.History.Current(ref)
	if made == nil {
		return nil, errAbsent
	}
	reference := metav1.OwnerReference{APIVersion: made.GetAPIVersion(), Kind: made.GetKind(), Name: made.GetName(), UID: made.GetUID()}
	if owner.Controller {
		reference.Controller = &owner.Controller
	}
	return runtime.DefaultUnstructuredConverter.ToUnstructured(&reference)
}

func playDisown(ctx context.Context, r *Rival, move model.Move) error {
	if path, err := fieldpath.Parse(move.Path); err != nil || len(move.Value) == 0 || !path.Under(ownersPath) {
		return playEdit(ctx, r, move)
	}
	reference, err := r.createOwner(ctx, move)
	if err != nil {
		return err
	}
	return r.updateField(ctx, move, func(root map[string]any, path fieldpath.Path) error {
		path.Remove(root)
		ownersPath.Set(root, append(ownersPath.List(root), reference))
		return nil
	})
}
