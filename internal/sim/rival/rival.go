package rival

import (
	"context"
	"errors"
	"fmt"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// Rival carries out derived moves in one run.
type Rival struct {
	API     kube.API
	History *model.History
	Schemas Schemas
	// Late is the given object that the run has begun without, or nil.
	Late *kube.Object
	pen  pen
	// draft, if set, takes the edits in place of the server.
	draft *kube.Object
}

var (
	errAbsent  = errors.New("the object is not there")
	errNoField = errors.New("the field is not there")
)

var players = map[terms.MoveKind]func(context.Context, *Rival, model.Move) error{
	terms.MoveRecreate:         playRecreate,
	terms.MoveRecreateStranger: playRecreate,
	terms.MoveDelete:           playDelete,
	terms.MoveTerminate:        playTerminate,
	terms.MoveCreate:           playCreate,
	terms.MoveDisown:           playDisown,
	terms.MoveEdit:             playEdit,
	terms.MoveListRemove:       playEdit,
	terms.MoveListAdd:          playListAdd,
	terms.MoveListShift:        playListAdd,
}

// variantPlayers play the variants that the player of their kind does not.
var variantPlayers = map[string]func(context.Context, *Rival, model.Move) error{
	model.Foreground: playCascade,
	model.Orphan:     playCascade,
	model.AsUser:     playCascade,
	model.Late:       playLate,
	sameManager:      playSameManager,
	lookAlike:        playLookAlike,
}

// Play carries out the move with that number. An error means that it was refused.
func (r *Rival) Play(ctx context.Context, number int, move model.Move) error {
	play := players[move.Kind]
	if play == nil {
		return fmt.Errorf("%q is not a move of the rival", move.Kind)
	}
	r.pen = pen(number)
	if len(move.Parts) > 0 {
		play = playGroup
	} else if variant := variantPlayers[move.Variant]; variant != nil {
		play = variant
	}
	return play(ctx, r, move)
}

// update reads, changes and writes the object. A change that is none succeeds with no call.
func (r *Rival) update(ctx context.Context, ref kube.Ref, subresource string, change func(*kube.Object) error) error {
	current := r.History.Current(ref)
	if current == nil {
		return errAbsent
	}
	o := current.DeepCopy()
	if err := change(o); err != nil || kube.Same(o, current) {
		return err
	}
	if root := r.Schemas.of(o); root.builtIn {
		raiseBounds(o, root, subresource)
	}
	o.SetManagedFields(nil)
	return r.API.Update(ctx, o, subresource)
}

// updateField is update for the field that a move names, through the status subresource where it must be.
func (r *Rival) updateField(ctx context.Context, move model.Move, change fieldChange) error {
	path, err := fieldpath.Parse(move.Path)
	if err != nil {
		return err
	}
	subresource, err := r.subresourceOf(move.Target, path)
	if err != nil {
		return err
	}
	path = renamed(path, r.History.Names.Restore)
	if r.draft != nil {
		return change.within(r.draft.Object, path, adds(move))
	}
	return r.update(ctx, move.Target, subresource, func(o *kube.Object) error { return change.within(o.Object, path, adds(move)) })
}

// subresourceOf returns the subresource through which a field is written.
func (r *Rival) subresourceOf(ref kube.Ref, path fieldpath.Path) (string, error) {
	resource, err := r.API.Catalog.ByKind(kube.KindOf(ref))
	if err == nil && resource.HasStatus && path.Below("status") {
		return "status", nil
	}
	return "", err
}
