package search

import (
	"context"
	"errors"
	"slices"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/check"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/runner"
	"github.com/racer/racer/internal/sim"
	"github.com/racer/racer/internal/terms"
)

// A controller's schedules are screened in runs that leave out what it has no use for. What those find is run again in full.

func (s *search) takeShortcuts(ctx context.Context, w *knownWorld) error {
	usual := w.undisturbed
	rollsOut := usual.Last(func(s *model.Step) bool { return s.Actor == terms.Workloads && s.Object.Kind == "ReplicaSet" }) != nil
	// A contract may be about any object.
	w.mode.Podless = usual.Woken && rollsOut && !mindsPods(usual.History) && !s.scenario.HasContracts()
	return s.tryResuming(ctx, w)
}

// ofPods are the kinds in which the pods of a Deployment show.
var ofPods = []string{"Pod", "ReplicaSet.apps", "Node", "PodDisruptionBudget.policy", "PersistentVolumeClaim"}

// mindsPods reports whether anyone but the cluster's own controllers calls on those kinds, or the server refuses a pod.
func mindsPods(h *model.History) bool {
	return h.Last(func(s *model.Step) bool {
		own := s.Actor == terms.Collector || s.Actor == terms.Workloads && s.OK()
		return !own && slices.Contains(ofPods, kube.KindOf(s.Object).String())
	}) != nil
}

// modeFor returns the mode in which to screen a schedule.
func (w *knownWorld) modeFor(plan model.Schedule) sim.Mode {
	if w.mode.Podless && plan.Has(terms.MoveSlowPods) {
		return w.mode.InFull()
	}
	return w.mode
}

// tryResuming has schedules start from the world's checkpoint if that spares the subject work, and if it then does the same.
// What a Reset hook clears is not in a checkpoint.
func (s *search) tryResuming(ctx context.Context, w *knownWorld) error {
	usual := w.undisturbed
	if !usual.Woken || s.scenario.Backend != backend.Fake || s.scenario.Reset != nil || len(s.scenario.Subjects) > 1 || w.unfit() != "" || deedsOf(usual.Steps[:usual.RaceFrom]).Len() == 0 {
		return nil
	}
	mode := w.mode
	mode.Resumed = true
	run, err := s.runner.Recall(ctx, w.stored, sim.Plan{Mode: mode}, 0, runner.Undisturbed)
	if _, stepFailed := errors.AsType[*sim.CodeError](err); stepFailed {
		return nil
	}
	if err == nil && run.ResumedAt > 0 && deedsOf(run.Raced()).Equal(deedsOf(usual.Raced())) && check.EndAlike(run.Through(w.mask), usual.Through(w.mask)) {
		w.mode = mode
	}
	return err
}
