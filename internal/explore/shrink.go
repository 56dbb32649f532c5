package explore

import (
	"context"
	"slices"

	"github.com/racer/racer/internal/diagnose"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/schedule"
)

// shrinking runs the candidates that a shrinker proposes.
type shrinking struct {
	diagnose.Shrinker
	search *search
	ctx    context.Context
	seen   sighting
	arena  *arena
}

func (s *search) newShrinking(ctx context.Context, a *arena, plan model.Schedule, seen sighting) *shrinking {
	k := &shrinking{search: s, ctx: ctx, seen: seen, arena: a}
	k.Shrinker = diagnose.Shrinker{World: a.world.World, Schedule: plan, FirstSchedule: k.firstSchedule, FirstWorld: k.firstWorld}
	return k
}

// first returns the lowest of n candidates that passes, or -1. It tries as many at once as there are workers.
func (k *shrinking) first(n int, passes func(w *schedule.Worker, i int) bool) int {
	s := k.search
	// What has been shrunk must still be confirmed.
	for from := 0; from < n && k.ctx.Err() == nil && !s.clock.leavesLessThan(3*confirmingRuns); from += len(s.workers) {
		passed := make([]bool, min(len(s.workers), n-from))
		_ = s.each(len(passed), func(w *schedule.Worker, i int) error { // A candidate that breaks anything does not pass.
			passed[i] = passes(w, from+i)
			return nil
		})
		if i := slices.Index(passed, true); i >= 0 {
			return from + i
		}
	}
	return -1
}

func (k *shrinking) shows(w *schedule.Worker, a *arena, plan model.Schedule) bool {
	t, _, err := k.search.try(k.ctx, w, a, plan)
	return err == nil && t.shows(k.seen)
}

func (k *shrinking) firstSchedule(candidates []model.Schedule) int {
	return k.first(len(candidates), func(w *schedule.Worker, i int) bool {
		// The undisturbed run has been judged.
		if len(candidates[i]) == 0 && !k.arena.borrowed {
			t, err := k.search.assess(k.ctx, w, k.arena, k.arena.undisturbed)
			return err == nil && t.shows(k.seen)
		}
		return k.shows(w, k.arena, candidates[i])
	})
}

// firstWorld wants a world that still shows the cause, still needs its schedule for that, and still lets the subject finish.
func (k *shrinking) firstWorld(candidates []model.World) int {
	arenas := make([]*arena, len(candidates))
	i := k.first(len(candidates), func(w *schedule.Worker, i int) bool {
		if _, err := w.Cluster.Scoped(k.ctx, candidates[i].Given); err != nil {
			return false
		}
		world, err := w.Seed(k.ctx, candidates[i])
		if err != nil {
			return false
		}
		world.Traits = k.arena.world.Traits
		a := k.arena.like(world, k.arena.mask)
		arenas[i] = a
		if len(k.Schedule) > 0 && !k.shows(w, a, k.Schedule) {
			return false
		}
		t, run, err := k.search.try(k.ctx, w, a, nil)
		return err == nil && t.shows(k.seen) == (len(k.Schedule) == 0) && run.Ending == k.arena.undisturbed.Ending
	})
	if i >= 0 {
		k.arena = arenas[i]
	}
	return i
}
