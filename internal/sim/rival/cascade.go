package rival

import (
	"context"
	"net/http"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

var propagations = map[string]metav1.DeletionPropagation{
	model.Foreground: metav1.DeletePropagationForeground,
	model.Orphan:     metav1.DeletePropagationOrphan,
	model.AsUser:     metav1.DeletePropagationBackground,
}

// cascadeMoves delete an owner in the foreground, or so that its dependents stay.
// With no collector to finish either, they would only repeat the move that leaves it terminating.
func cascadeMoves(s *site) []model.Move {
	if !s.scenario.Collector || kube.Terminating(s.state) || s.holdsOthers() || !s.ownsAny() {
		return nil
	}
	return []model.Move{
		{Kind: terms.MoveDelete, Target: s.ref, Variant: model.Foreground},
		{Kind: terms.MoveDelete, Target: s.ref, Variant: model.Orphan},
	}
}

// finalizingMoves delete an object that has finalizers, or is about to, and leave those to their owners.
func finalizingMoves(s *site) []model.Move {
	held := slices.ContainsFunc(s.everyState(), func(o *kube.Object) bool { return len(o.GetFinalizers()) > 0 })
	if !held || kube.Terminating(s.state) || s.holdsOthers() {
		return nil
	}
	return []model.Move{{Kind: terms.MoveDelete, Target: s.ref, Variant: model.AsUser}}
}

// ownsAny reports whether the object has a dependent at any time in the run.
func (s *site) ownsAny() bool {
	owned := func(o *kube.Object) bool { return o != nil && kube.OwnedBy(o, s.state.GetUID()) }
	return slices.ContainsFunc(append(s.run.Dependents(), s.run.Changed()...), func(ref kube.Ref) bool {
		return owned(s.run.Initial(ref)) || slices.ContainsFunc(s.run.States(ref), owned)
	})
}

func playCascade(ctx context.Context, r *Rival, move model.Move) error {
	if r.History.Current(move.Target) == nil {
		return errAbsent
	}
	options := metav1.DeleteOptions{
		TypeMeta:           metav1.TypeMeta{APIVersion: "v1", Kind: "DeleteOptions"},
		GracePeriodSeconds: new(int64(0)), PropagationPolicy: new(propagations[move.Variant]),
	}
	return r.API.Call(ctx, kube.Request{Method: http.MethodDelete, Ref: r.History.Names.Real(move.Target), Body: kube.JSON(options)})
}
