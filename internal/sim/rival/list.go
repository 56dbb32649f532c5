package rival

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// listMoves add, remove and shift the entries of the lists in an object that the subject writes.
func listMoves(s *site) []model.Move {
	var found []model.Move
	for _, path := range s.lists() {
		current := path.List(s.state.Object)
		for _, entry := range s.newEntries(path) {
			found = append(found, s.move(terms.MoveListAdd, path, entry)...)
			if len(current) > 0 && s.modified() {
				found = append(found, s.move(terms.MoveListShift, path, entry)...)
			}
		}
		// To remove an owner is to disown.
		for _, entry := range fieldpath.Entries(current) {
			if !path.Under(ownersPath) && !s.lastRequired(path, current) && !s.isMounted(path, entry) {
				found = append(found, s.move(terms.MoveListRemove, path.With(entry), nil)...)
			}
		}
	}
	return found
}

// lastRequired guards the only entry of a built-in list, such as a pod's one container.
func (s *site) lastRequired(path fieldpath.Path, list []any) bool {
	return len(list) == 1 && s.shape.builtIn && !path.Below("metadata") && !path.Below("status") && len(path) > 1
}

func (s *site) lists() []fieldpath.Path {
	if len(s.writes) == 0 {
		return nil
	}
	paths := []fieldpath.Path{fieldpath.Of("metadata", "finalizers"), ownersPath}
	add := func(path fieldpath.Path) {
		if !slices.ContainsFunc(paths, func(known fieldpath.Path) bool { return slices.Equal(known, path) }) {
			paths = append(paths, path)
		}
	}
	if conditions := fieldpath.Of("status", "conditions"); s.shape.at(conditions).isList() {
		add(conditions)
	}
	if !s.modified() {
		return paths
	}
	for _, o := range s.everyState() {
		fieldpath.Walk(o.Object, func(path fieldpath.Path, value any) bool {
			if path.Below("metadata") {
				return false
			}
			if _, isList := value.([]any); isList && path.Last().Type == fieldpath.Field {
				add(path)
			}
			_, present := path.Get(s.state.Object)
			return present || path.Last().Type == fieldpath.Field
		})
	}
	return paths
}

func (s *site) newEntries(path fieldpath.Path) []any {
	if path.Under(ownersPath) {
		owners := []any{s.newOwnerLike(nil)}
		// Where the subject is about to take control, so may the rival.
		for _, o := range s.written {
			if controller := metav1.GetControllerOf(o); controller != nil && metav1.GetControllerOf(s.state) == nil {
				return append(owners, s.newOwnerLike(controller))
			}
		}
		return owners
	}
	if !s.takesEntry(path) {
		return nil
	}
	var known []any
	for _, o := range s.everyState() {
		known = append(known, path.List(o.Object)...)
	}
	// The last sample first, since a number counted up from it is likelier to be free.
	samples := append([]any{nil}, known...)
	for _, sample := range slices.Backward(samples) {
		entry, ok := s.pen.entry(s.shape.at(path), path, sample)
		if ok && !slices.ContainsFunc(known, func(other any) bool { return fieldpath.Encode(other) == fieldpath.Encode(entry) }) {
			return []any{entry}
		}
	}
	return nil
}

// playListAdd appends an entry or, to shift the others, puts it first.
func playListAdd(ctx context.Context, r *Rival, move model.Move) error {
	entry := decodeValue(move.Value)
	if move.Path == ownersPath.String() {
		reference, err := r.createOwner(ctx, move)
		if err != nil {
			return err
		}
		entry = reference
	}
	return r.updateField(ctx, move, func(root map[string]any, path fieldpath.Path) error {
		list, at := path.List(root), 0
		if move.Kind == terms.MoveListAdd {
			at = len(list)
		}
		if !path.Set(root, slices.Insert(list, at, entry)) {
			return errNoField
		}
		return nil
	})
}
