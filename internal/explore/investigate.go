package explore

import (
	"cmp"
	"context"

	"github.com/racer/racer/internal/diagnose"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/oracle"
	"github.com/racer/racer/internal/schedule"
)

// inquiry is what came of looking into a sighting. To make one changes nothing in the search.
type inquiry struct {
	// Unless there is an error, one of found, varying and flaky is set.
	err   error
	found *evidence
	// varying is a mask under which nothing is wrong, since it hides what varies by itself.
	varying *model.Mask
	// flaky says why the finding cannot be believed.
	flaky string
	// widenings is the arena's count at the time. The inquiry holds only while that stands.
	widenings int
}

// evidence is a finding that has been seen again, with all that its story needs.
type evidence struct {
	diagnose.Evidence
	// arena's mask also hides what varies in this schedule and its controls.
	arena  *arena
	manner schedule.Manner
	// restarts are the started-over runs that confirming it took.
	restarts map[string]*schedule.Run
}

// inquire confirms a sighting, shrinks it, and finds the guard that helps.
func (s *search) inquire(ctx context.Context, t *trial, seen sighting) *inquiry {
	// An interrupt cuts the shrinking short, and must not lose the finding.
	steady, a := context.WithoutCancel(ctx), t.arena
	k := s.newShrinking(ctx, a, t.schedule, seen)
	if !s.asIs {
		k.DropDepartures()
	}
	plan := k.Schedule
	// Shrinking may drop the Secrets, and all but one caller of a helper.
	secrets, helper := diagnose.Secrets{}.With(a.undisturbed.History), false
	external, q := isExternal(a.undisturbed), &inquiry{}
	// To confirm a command's finding once, in its smallest world, saves a third of the time.
	shrunk := !s.asIs && external && !a.undisturbed.Woken && len(s.scenario.Checks) == 0
	if shrunk && k.ShrinkWorld() {
		q.found = s.examineShrunk(steady, k, t.manner, external)
	}
	if q.found == nil {
		if q = s.examine(steady, a, plan, t.manner, seen); q.found == nil || q.err != nil {
			q.widenings = a.widenings
			return q
		}
		secrets, helper = secrets.With(q.found.Run.History), diagnose.InHelper(q.found.Run.History, q.found.Finding)
	}
	// A check of the scenario's may count on any hand-made object.
	if !s.asIs && !shrunk && (a.generated || q.found.Finding.Ground != oracle.Check) {
		// A command is too slow for it, and whoever wrote a world by hand wants to recognise it.
		k.arena, k.ByField = q.found.arena, !external && (a.generated || s.options.openEnded())
		if k.ShrinkWorld() && !s.clock.leavesLessThan(2*confirmingRuns) {
			q.found = cmp.Or(s.examineShrunk(steady, k, t.manner, external), q.found)
		}
	}
	found := q.found
	if err := s.findGuard(ctx, found, seen.cause); err != nil {
		found.Unchecked = true
	}
	found.Secrets, found.Helper, found.Whole = secrets, helper, s.options.WholeStories
	return &inquiry{found: found, widenings: a.widenings}
}

// examineShrunk returns the finding in the shrunk world, or nil. That world's
// own undisturbed runs are made first, as in a replay, unless they are a command's and so dear.
func (s *search) examineShrunk(ctx context.Context, k *shrinking, manner schedule.Manner, external bool) *evidence {
	small := k.arena
	if !external || small.undisturbed.Woken {
		var err error
		if small, err = s.prepare(ctx, k.World, k.arena.generated); err != nil {
			return nil
		}
		small.anyOrder.Store(k.arena.anyOrder.Load())
	}
	if q := s.examine(ctx, small, k.Schedule, manner, k.seen); q.err == nil {
		return q.found
	}
	return nil
}
