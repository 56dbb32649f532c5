package explore

import (
	"context"
	"crypto/sha256"
	"slices"
	"sync"

	"github.com/racer/racer/internal/diagnose"
	"github.com/racer/racer/internal/kube"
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
	// refused holds the digests of the cases that have been tried and do not show the cause.
	refused sync.Map
}

func (s *search) newShrinking(ctx context.Context, a *arena, plan model.Schedule, seen sighting) *shrinking {
	k := &shrinking{search: s, ctx: ctx, seen: seen, arena: a}
	k.Shrinker = diagnose.Shrinker{World: a.world.World, Schedule: plan, FirstSchedule: k.firstSchedule, FirstWorld: k.firstWorld}
	return k
}

// first returns the lowest of n candidates that passes, or -1. It tries as many at once as there are workers.
func (k *shrinking) first(n int, passes func(i int) bool) int {
	s := k.search
	// What has been shrunk must still be confirmed.
	for from := 0; from < n && k.ctx.Err() == nil && !s.clock.leavesLessThan(3*confirmingRuns); from += s.crew.size() {
		passed := make([]bool, min(s.crew.size(), n-from))
		_ = s.crew.each(len(passed), func(i int) error { // A candidate that breaks anything does not pass.
			passed[i] = passes(from + i)
			return nil
		})
		if i := slices.Index(passed, true); i >= 0 {
			return from + i
		}
	}
	return -1
}

func (k *shrinking) source(a *arena) *controlSource {
	source := k.search.sourceFor(k.ctx, a)
	source.suspected = k.seen.cause
	return source
}

func (k *shrinking) shows(a *arena, plan model.Schedule) bool {
	t, _, err := k.search.try(k.source(a), plan)
	return err == nil && t.shows(k.seen)
}

func (k *shrinking) firstSchedule(candidates []model.Schedule) int {
	return k.first(len(candidates), func(i int) bool {
		switch {
		case len(candidates[i]) > 0:
			return k.shows(k.arena, candidates[i])
		case k.arena.borrowed:
			return false // Its world was taken only since that needs a schedule.
		}
		t, err := k.search.assess(k.source(k.arena), k.arena.undisturbed)
		return err == nil && t.shows(k.seen)
	})
}

func (k *shrinking) firstWorld(candidates []model.World) int {
	arenas := make([]*arena, len(candidates))
	i := k.first(len(candidates), func(i int) bool {
		digest := sha256.Sum256(slices.Concat([]byte(k.Schedule.Key()), kube.JSON(candidates[i].Given), candidates[i].Input))
		if _, refused := k.refused.Load(digest); refused {
			return false
		}
		if arenas[i] = k.tryWorld(candidates[i]); arenas[i] == nil {
			k.refused.Store(digest, true)
		}
		return arenas[i] != nil
	})
	if i >= 0 {
		k.arena = arenas[i]
	}
	return i
}

// tryWorld returns the world's arena if it still shows the cause, still needs its schedule for that, and still lets the subject finish.
func (k *shrinking) tryWorld(candidate model.World) *arena {
	s := k.search
	world, err := s.seed(k.ctx, candidate)
	if err != nil {
		return nil
	}
	world.Traits = k.arena.world.Traits
	a := k.arena.like(world, k.arena.mask)
	undisturbed := s.begin(k.ctx, world, schedule.Plan{Manner: a.manner})
	if len(k.Schedule) > 0 && !k.shows(a, k.Schedule) {
		return nil
	}
	t, run, err := s.tryBegun(k.source(a), nil, undisturbed)
	if err != nil || t.shows(k.seen) != (len(k.Schedule) == 0) || run.Ending != k.arena.undisturbed.Ending {
		return nil
	}
	return a
}
