package rival

import (
	"context"
	"maps"
	"slices"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// editMoves add fields, change values, and set what the subject is about to set.
func editMoves(s *site) []model.Move {
	var found []model.Move
	tried := map[string]bool{}
	edit := func(path fieldpath.Path, like any) {
		if name := path.String(); !tried[name] && !s.statusValues.has(kube.KindOf(s.ref), path) && path.Last().Name != "observedGeneration" {
			tried[name] = true
			if value, ok := s.pen.other(s.shape.at(path), like, s.subjectValues(path)...); ok {
				found = append(found, s.move(terms.MoveEdit, path, value)...)
			}
		}
	}
	for _, path := range s.openMaps() {
		key := s.pen.word()
		if path.Below("metadata") {
			key = s.pen.key()
		}
		edit(path.Child(key), "")
	}
	for _, o := range s.everyState() {
		fieldpath.Walk(o.Object, func(path fieldpath.Path, value any) bool {
			_, present := path.Get(s.state.Object)
			switch {
			case path.Below("metadata") && len(path) > 1 && path[1].Name != "labels" && path[1].Name != "annotations":
				return false
			case path.Last().Type != fieldpath.Field:
				return present
			case fieldpath.IsLeaf(path, value) && !isKey(path) && (!present || !path.Below("metadata")):
				edit(path, value)
			}
			return true
		})
	}
	for _, part := range []string{"spec", "status"} {
		unset := s.shape.at(fieldpath.Of(part)).scalarProperties()
		for _, name := range slices.Sorted(maps.Keys(unset)) {
			if len(s.writes) > 0 {
				edit(fieldpath.Of(part, name), unset[name])
			}
		}
	}
	return found
}

// openMaps returns the maps to which the rival can add a key of its own.
func (s *site) openMaps() []fieldpath.Path {
	paths := []fieldpath.Path{fieldpath.Of("metadata", "labels")}
	if len(s.writes) == 0 {
		return paths
	}
	paths = append(paths, fieldpath.Of("metadata", "annotations"))
	for _, o := range s.everyState() {
		fieldpath.Walk(o.Object, func(path fieldpath.Path, value any) bool {
			if _, isMap := value.(map[string]any); isMap && !path.Below("metadata") && path.Last().Type == fieldpath.Field {
				// Where nothing is known, only the top level is sure to be no struct of some client's.
				field := s.shape.at(path)
				if field.isOpenMap() && (len(path) == 1 || field.goType != nil || field.schema != nil) {
					paths = append(paths, path)
				}
			}
			return !path.Below("metadata") && path.Last().Type == fieldpath.Field
		})
	}
	return paths
}

// playEdit writes a value, or removes a field or a list entry.
func playEdit(ctx context.Context, r *Rival, move model.Move) error {
	return r.updateField(ctx, move, func(root map[string]any, path fieldpath.Path) error {
		if len(move.Value) == 0 {
			path.Remove(root)
		} else if !path.Set(root, decodeValue(move.Value)) {
			return errNoField
		}
		return nil
	})
}
