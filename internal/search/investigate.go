package search

import (
	"cmp"
	"context"

	"github.com/racer/racer/internal/check"
	"github.com/racer/racer/internal/explain"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/runner"
	"github.com/racer/racer/internal/sim"
)

// confirmation is what came of looking into a suspect. To make one changes nothing in the search.
type confirmation struct {
	// Unless there is an error, one of found, varying and flaky is set.
	err   error
	found *evidence
	// varying is a mask under which nothing is wrong, since it hides what varies by itself.
	varying *model.Mask
	// flaky says why the finding cannot be believed.
	flaky string
	// widenings is the world's count at the time. The confirmation holds only while that stands.
	widenings int
}

// evidence is a finding that has been seen again, with all that its story needs.
type evidence struct {
	explain.Evidence
	// world's mask also hides what varies in this schedule and its controls.
	world *knownWorld
	mode  sim.Mode
}

// confirm confirms a suspect, shrinks it, and finds the guard that helps.
func (s *search) confirm(ctx context.Context, t *trial, seen suspect) *confirmation {
	// An interrupt cuts the shrinking short, and must not lose the finding.
	steady, w := context.WithoutCancel(ctx), t.world
	mode := t.mode.InFull()
	k := s.newShrinking(ctx, w.like(w.stored, w.mask), t.schedule, seen)
	if !s.asIs {
		k.DropDepartures()
	}
	plan := k.Schedule
	// Shrinking may drop the Secrets, and all but one caller of a helper.
	secrets, helper := explain.Secrets{}.With(w.undisturbed.History), false
	external, q := w.undisturbed.External(), &confirmation{}
	// To confirm a command's finding once, in its smallest world, saves a third of the time.
	shrunk := !s.asIs && external && !w.undisturbed.Woken && len(s.scenario.Checks) == 0
	if shrunk && k.ShrinkWorld() {
		q.found = s.examineShrunk(steady, k, mode, external)
	}
	if q.found == nil {
		if q = s.examine(steady, w, plan, mode, seen); q.found == nil || q.err != nil {
			q.widenings = w.widenings
			return q
		}
		secrets, helper = secrets.With(q.found.Run.History), explain.InHelper(q.found.Run.History, q.found.Finding)
	}
	// A check of the scenario's may count on any hand-made object.
	if !s.asIs && !shrunk && (w.generated || q.found.Finding.Ground != check.Check) {
		// A command is too slow for it, and whoever wrote a world by hand wants to recognise it.
		k.world, k.ByField = q.found.world, !external && (w.generated || s.options.openEnded())
		if k.ShrinkWorld() && !s.budget.leavesLessThan(2*confirmingRuns) {
			q.found = cmp.Or(s.examineShrunk(steady, k, mode, external), q.found)
		}
	}
	found := q.found
	if err := s.findGuard(ctx, found, seen.cause); err != nil {
		found.Unchecked = true
	}
	found.Secrets, found.Helper, found.Whole = secrets, helper, s.options.WholeStories
	return &confirmation{found: found, widenings: w.widenings}
}

// examineShrunk returns the finding in the shrunk world, or nil. That world's
// own undisturbed runs are made first, as in a replay, unless they are a command's and so dear.
func (s *search) examineShrunk(ctx context.Context, k *shrinking, mode sim.Mode, external bool) *evidence {
	small := k.world
	if !external || small.undisturbed.Woken {
		var err error
		if small, err = s.prepareAfter(ctx, k.world.stored.Habits, k.World, k.world.generated, runner.Shrinking); err != nil {
			return nil
		}
		small.anyOrder.Store(k.world.anyOrder.Load())
		small.chooses.Store(small.chooses.Load() || k.world.chooses.Load())
	}
	if q := s.examine(ctx, small, k.Schedule, mode, k.seen); q.err == nil {
		return q.found
	}
	return nil
}
