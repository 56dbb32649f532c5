package search

import (
	"context"
	"crypto/sha256"
	"slices"
	"sync"

	"github.com/racer/racer/internal/explain"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/runner"
)

// shrinking runs the candidates that a shrinker proposes.
type shrinking struct {
	explain.Shrinker
	search *search
	ctx    context.Context
	seen   suspect
	world  *knownWorld
	// refused holds the digests of the worlds that have been tried and do not show the cause.
	refused sync.Map
}

func (s *search) newShrinking(ctx context.Context, w *knownWorld, plan model.Schedule, seen suspect) *shrinking {
	k := &shrinking{search: s, ctx: ctx, seen: seen, world: w}
	k.Shrinker = explain.Shrinker{World: w.stored.World, Schedule: plan, FirstSchedule: k.firstSchedule, FirstWorld: k.firstWorld, KeepInput: s.scenario.StepsInInput}
	return k
}

// first returns the lowest of n candidates that passes, or -1. It tries as many at once as there are workers.
func (k *shrinking) first(n int, passes func(i int) bool) int {
	s := k.search
	// What has been shrunk must still be confirmed.
	for from := 0; from < n && k.ctx.Err() == nil && !s.budget.leavesLessThan(3*confirmingRuns); from += s.runner.Size() {
		passed := make([]bool, min(s.runner.Size(), n-from))
		_ = s.runner.Each(len(passed), func(i int) error { // A candidate that breaks anything does not pass.
			passed[i] = passes(from + i)
			return nil
		})
		if i := slices.Index(passed, true); i >= 0 {
			return from + i
		}
	}
	return -1
}

func (k *shrinking) source(w *knownWorld) *controlSource {
	source := k.search.sourceFor(k.ctx, w)
	source.purpose, source.suspected = runner.Shrinking, k.seen.cause
	return source
}

func (k *shrinking) shows(w *knownWorld, plan model.Schedule) bool {
	t, _, err := k.search.try(k.source(w), plan)
	return err == nil && t.shows(k.seen)
}

func (k *shrinking) firstSchedule(candidates []model.Schedule) int {
	return k.first(len(candidates), func(i int) bool {
		switch {
		case len(candidates[i]) > 0:
			return k.shows(k.world, candidates[i])
		case k.world.borrowed:
			return false // Its world was taken only since that needs a schedule.
		}
		t, err := k.search.assess(k.source(k.world), k.world.undisturbed)
		return err == nil && t.shows(k.seen)
	})
}

func (k *shrinking) firstWorld(candidates []model.World) int {
	worlds := make([]*knownWorld, len(candidates))
	i := k.first(len(candidates), func(i int) bool {
		digest := sha256.Sum256(slices.Concat([]byte(k.Schedule.Key()), kube.JSON(candidates[i].Given), candidates[i].Input))
		if _, refused := k.refused.Load(digest); refused {
			return false
		}
		if worlds[i] = k.tryWorld(candidates[i]); worlds[i] == nil {
			k.refused.Store(digest, true)
		}
		return worlds[i] != nil
	})
	if i >= 0 {
		k.world = worlds[i]
	}
	return i
}

// tryWorld returns the world's world if it still shows the cause, still needs its schedule for that, and still lets the subject finish.
func (k *shrinking) tryWorld(candidate model.World) *knownWorld {
	s := k.search
	world, err := s.seed(k.ctx, candidate)
	if err != nil {
		return nil
	}
	world.Habits = k.world.stored.Habits
	w := k.world.like(world, k.world.mask)
	if len(k.Schedule) > 0 && !k.shows(w, k.Schedule) {
		return nil
	}
	t, run, err := s.try(k.source(w), nil)
	if err != nil || t.shows(k.seen) != (len(k.Schedule) == 0) || run.Ending != k.world.undisturbed.Ending {
		return nil
	}
	return w
}
