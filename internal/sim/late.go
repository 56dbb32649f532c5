package sim

import (
	"context"
	"errors"
	"slices"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
)

// worldFor returns the world without the given object that the plan has arrive late, or else the world itself.
func (w *Worker) worldFor(ctx context.Context, world *World, plan Plan) (*World, error) {
	moves := plan.moves()
	i := slices.IndexFunc(world.Given, func(o *kube.Object) bool {
		return slices.ContainsFunc(moves, func(move model.Move) bool { return move.Variant == model.Late && move.Target == kube.RefOf(o) })
	})
	if i < 0 {
		return world, nil
	}
	ref := kube.RefOf(world.Given[i])
	if known, ok := world.without.Load(ref); ok {
		return known.(*World), nil
	}
	smaller := world.World
	smaller.Given = slices.Delete(slices.Clone(world.Given), i, i+1)
	seeded, err := w.Seed(ctx, smaller)
	if err != nil {
		return nil, err
	}
	seeded.late, seeded.Habits = world.Given[i], world.Habits
	known, _ := world.without.LoadOrStore(ref, seeded)
	return known.(*World), nil
}

// stopBeforeRace ends a run that does not get to the step that is raced.
func (s *Sim) stopBeforeRace() {
	s.RaceFrom = 0
	if _, failed := errors.AsType[*CodeError](s.failure); s.world.late != nil && (failed || s.failure == nil) {
		s.failure, s.result.Unplayed = nil, errors.New("the user's step cannot be made without the object that comes late")
	}
}
