package rival

import (
	"slices"
	"strings"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// insideCollection returns those of the moves on a target that can come between the list and the deletes of a delete of a collection.
// Only one that takes the object out of the selection differs there from the same move before the call.
func insideCollection(step *model.Step, t *target, moves []model.Move) (found []model.Move) {
	if step == nil || step.Verb != terms.DeleteCollection || step.Selector == "" || step.ChangeOf(t.ref) == nil {
		return nil
	}
	selectedBy := strings.FieldsFunc(step.Selector, func(r rune) bool { return strings.ContainsRune("!=,() ", r) })
	for _, move := range moves {
		found = append(found, insideCollection(step, t, move.Parts)...)
		path, err := fieldpath.Parse(move.Path)
		label := err == nil && len(path) == 3 && path.Below("metadata", "labels") && slices.Contains(selectedBy, path.Last().Name)
		if move.Variant == "" && (move.Kind == terms.MoveRecreateStranger || label || slices.Contains(selectedBy, move.Path)) {
			move.Variant = model.AfterList
			found = append(found, move)
		}
	}
	return found
}
