package moves

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/history"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/reports"
)

// Rival carries out derived moves in one run.
type Rival struct {
	API     kube.API
	History *history.History
	Schemas Schemas
	pen     pen
}

var (
	errAbsent  = errors.New("the object is not there")
	errNoField = errors.New("the field is not there")
)

var players = map[reports.MoveKind]func(context.Context, *Rival, reports.Move) error{
	reports.MoveRecreate:         playRecreate,
	reports.MoveRecreateStranger: playRecreate,
	reports.MoveDelete:           playDelete,
	reports.MoveTerminate:        playTerminate,
	reports.MoveCreate:           playCreate,
	reports.MoveDisown:           playDisown,
	reports.MoveEdit:             playEdit,
	reports.MoveListRemove:       playEdit,
	reports.MoveListAdd:          playListAdd,
	reports.MoveListShift:        playListAdd,
}

// Play carries out the move with that number. An error means that it was refused.
func (r *Rival) Play(ctx context.Context, number int, move reports.Move) error {
	play := players[move.Kind]
	if play == nil {
		return fmt.Errorf("%q is not a move of the rival", move.Kind)
	}
	r.pen = pen(number)
	return play(ctx, r, move)
}

// update reads, changes and writes the object. A change that is none succeeds with no call.
func (r *Rival) update(ctx context.Context, ref kube.Ref, subresource string, change func(*kube.Object) error) error {
	current := r.History.Current(ref)
	if current == nil {
		return errAbsent
	}
	o := current.DeepCopy()
	if err := change(o); err != nil || reflect.DeepEqual(o.Object, current.Object) {
		return err
	}
	o.SetManagedFields(nil)
	return r.API.Update(ctx, o, subresource)
}

// updateField is update for the field that a move names, through the status subresource where it must be.
func (r *Rival) updateField(ctx context.Context, move reports.Move, change func(*kube.Object, fieldpath.Path) error) error {
	path, err := fieldpath.Parse(move.Path)
	if err != nil {
		return err
	}
	resource, err := r.API.Catalog.ByKind(kube.KindOf(move.Target))
	if err != nil {
		return err
	}
	subresource := ""
	if resource.HasStatus && path.Below("status") {
		subresource = "status"
	}
	path = renamed(path, r.History.Names.Restore)
	return r.update(ctx, move.Target, subresource, func(o *kube.Object) error { return change(o, path) })
}
