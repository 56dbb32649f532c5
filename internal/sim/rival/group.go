package rival

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// A group is one move that makes many edits at once. Most edits show nothing,
// so one run clears them all; a group that shows something is split.

// fewEdits is how many edits of one object are tried singly all the same.
const fewEdits = 12

// treatment says what a group's edits have in common. Edits that the subject
// treats differently could hide each other, and are kept apart.
type treatment struct {
	kind terms.MoveKind
	// part is "metadata", "status" or empty. Predicates tell those apart.
	part string
	// removes is set for an edit with no value, and rewritten for a field that the subject changes itself.
	removes, rewritten bool
}

type group struct {
	treatment
	parts []model.Move
	// written holds the paths that the parts replace, and above those that lead to them.
	written, above map[string]bool
}

// grouped replaces the edits among the moves by groups of them.
func (s *site) grouped(moves []model.Move) []model.Move {
	var (
		singles []model.Move
		groups  []*group
	)
	rewritten := s.rewritten()
	for _, move := range moves {
		path, err := fieldpath.Parse(move.Path)
		if move.Path == "" || err != nil || move.Variant != "" || path.Under(ownersPath) || path.Below("metadata", "finalizers") {
			singles = append(singles, move)
			continue
		}
		t := treatment{part: partOf(path), kind: move.Kind, removes: len(move.Value) == 0, rewritten: move.Kind == terms.MoveEdit && rewritten[move.Path]}
		if t.kind == terms.MoveListAdd {
			t.kind = terms.MoveEdit
		}
		i := slices.IndexFunc(groups, func(g *group) bool { return g.treatment == t && g.fits(move, path) })
		if i < 0 {
			i, groups = len(groups), append(groups, &group{treatment: t, written: map[string]bool{}, above: map[string]bool{}})
		}
		groups[i].add(move, path)
	}
	if len(moves)-len(singles) <= fewEdits {
		return moves
	}
	for _, g := range groups {
		singles = append(singles, Join(g.parts))
	}
	return singles
}

func partOf(path fieldpath.Path) string {
	if path.Below("metadata") || path.Below("status") {
		return path[0].Name
	}
	return ""
}

// rewritten returns the fields that the subject's writes change.
func (s *site) rewritten() map[string]bool {
	fields := map[string]bool{}
	for _, step := range s.writes {
		if change := step.ChangeOf(s.ref); change != nil && change.Before != nil && change.After != nil {
			for _, d := range fieldpath.Diff(fieldpath.Flatten(change.Before.Object), fieldpath.Flatten(change.After.Object)) {
				fields[d.Name] = true
			}
		}
	}
	return fields
}

func adds(move model.Move) bool {
	return move.Kind == terms.MoveListAdd || move.Kind == terms.MoveListShift
}

// fits reports whether the edit neither undoes one of the group's nor is undone by one.
func (g *group) fits(move model.Move, path fieldpath.Path) bool {
	for n := 1; n <= len(path); n++ {
		if g.written[path[:n].String()] {
			return false
		}
	}
	return adds(move) || !g.above[move.Path]
}

func (g *group) add(move model.Move, path fieldpath.Path) {
	g.parts = append(g.parts, move)
	g.written[move.Path] = !adds(move)
	for n := 1; n <= len(path); n++ {
		g.above[path[:n].String()] = true
	}
}

// Join returns the one move that makes all the edits.
func Join(parts []model.Move) model.Move {
	if len(parts) == 1 {
		return parts[0]
	}
	return model.Move{
		Kind: parts[0].Kind, Target: parts[0].Target, Value: parts[0].Value, Parts: parts,
		Path: fmt.Sprintf("%s and %d more", parts[0].Path, len(parts)-1),
	}
}

// Halves splits a group.
func Halves(move model.Move) []model.Move {
	middle := len(move.Parts) / 2
	return []model.Move{Join(move.Parts[:middle]), Join(move.Parts[middle:])}
}

// Edits returns the members of a group, or else the move itself.
func Edits(move model.Move) []model.Move {
	if len(move.Parts) > 0 {
		return move.Parts
	}
	return []model.Move{move}
}

// playGroup makes those of the edits that the server takes. To find them here costs a write where it would cost a run.
func playGroup(ctx context.Context, r *Rival, move model.Move) error {
	err := playTogether(ctx, r, move)
	if err == nil || errors.Is(err, errAbsent) || len(move.Parts) == 0 {
		return err
	}
	for _, half := range Halves(move) {
		if playGroup(ctx, r, half) == nil {
			err = nil
		}
	}
	return err
}

// playTogether makes all the edits on a draft, and writes that.
func playTogether(ctx context.Context, r *Rival, move model.Move) error {
	current := r.History.Current(move.Target)
	if current == nil {
		return errAbsent
	}
	r.draft = current.DeepCopy()
	draft := r.draft
	for _, part := range Edits(move) {
		// One that no longer applies would be refused by itself too.
		_ = players[part.Kind](ctx, r, part)
	}
	r.draft = nil
	resource, err := r.API.Catalog.ByKind(kube.KindOf(move.Target))
	if err != nil {
		return err
	}
	status := draft.Object["status"]
	err = r.update(ctx, move.Target, "", func(o *kube.Object) error {
		if kept, ok := o.Object["status"]; resource.HasStatus && ok {
			draft.Object["status"] = kept
		} else if resource.HasStatus {
			delete(draft.Object, "status")
		}
		o.Object = draft.Object
		return nil
	})
	if err != nil || !resource.HasStatus || status == nil || kube.Same(&kube.Object{Object: map[string]any{"status": status}}, &kube.Object{Object: map[string]any{"status": current.Object["status"]}}) {
		return err
	}
	return r.update(ctx, move.Target, "status", func(o *kube.Object) error {
		o.Object["status"] = status
		return nil
	})
}
