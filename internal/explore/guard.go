package explore

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"

	"github.com/racer/racer/internal/diagnose"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/oracle"
	"github.com/racer/racer/internal/schedule"
	"github.com/racer/racer/reports"
)

var guards = []reports.Guard{reports.GuardUID, reports.GuardPatchTest, reports.GuardResourceVersion}

// mostGuardedCalls bounds how many calls get a guard for one finding.
const mostGuardedCalls = 4

// findGuard runs the schedule with each guard added to the damaging call, and notes the weakest that helps.
func (s *search) findGuard(ctx context.Context, found *evidence, cause diagnose.Cause) error {
	if found.NoRace || !diagnose.Guardable(found.Run.History, found.Finding) {
		return nil
	}
	if s.clock.leavesLessThan(confirmingRuns) {
		return errors.New("no time is left")
	}
	helped := make([][]*model.Step, len(guards))
	err := s.crew.each(len(guards), func(i int) (err error) {
		helped[i], err = s.tryGuard(ctx, found, cause, guards[i])
		return err
	})
	if i := slices.IndexFunc(helped, func(calls []*model.Step) bool { return calls != nil }); i >= 0 {
		found.Guard, found.AlsoGuarded = guards[i], helped[i][1:]
	}
	return err
}

// tryGuard returns the calls that need the guard for the schedule to pass, or nil if that does not help.
// Where the harm only moves on to another call, that one is guarded too.
func (s *search) tryGuard(ctx context.Context, found *evidence, cause diagnose.Cause, kind reports.Guard) ([]*model.Step, error) {
	var (
		steps []*model.Step
		calls []schedule.GuardedCall
	)
	source := s.sourceFor(ctx, found.arena)
	source.restarts = maps.Clone(found.restarts)
	guarded := func(plan model.Schedule) (pendingRun, *schedule.Guard) {
		guard := &schedule.Guard{Kind: kind, Calls: slices.Clone(calls)}
		return s.begin(ctx, found.arena.world, schedule.Plan{Schedule: plan, Guard: guard, Manner: found.manner}), guard
	}
	for h, f := found.Run.History, found.Finding; len(calls) < mostGuardedCalls && diagnose.Guardable(h, f); {
		if slices.ContainsFunc(steps, func(step *model.Step) bool {
			return step.Alike() == f.Step.Alike() && step.Site() == f.Step.Site()
		}) {
			break
		}
		steps, calls = append(steps, f.Step), append(calls, schedule.GuardedCall{Damaging: f.Step.Gap, Site: f.Step.Site(), Deciding: diagnose.Deciding(h, f).Gap})
		raced, guard := guarded(found.Run.Schedule)
		unraced, _ := guarded(nil)
		run, err := raced()
		if err != nil || !guard.Applied || run.Unplayed != nil || run.Ending > model.Failed {
			return nil, err
		}
		j, err := source.judge(run)
		if err != nil {
			return nil, err
		}
		// Code that has never had a 409 from this call may well fail on it, or break a check by doing so.
		i := slices.IndexFunc(j.findings, func(f diagnose.Finding) bool {
			return f.Cause(run.History) == cause || f.Ground != oracle.Ending && f.Kind != reports.BrokeContract
		})
		if i >= 0 {
			h, f = run.History, &j.findings[i]
			continue
		}
		// A guard from too old a read is refused with no rival at all.
		if run, err = unraced(); err != nil || conflicts(run) > conflicts(found.arena.undisturbed) {
			return nil, err
		}
		return steps, nil
	}
	return nil, nil
}

func conflicts(run *schedule.Run) (n int) {
	for _, step := range run.Steps {
		if step.Status == http.StatusConflict && step.BySubject() {
			n++
		}
	}
	return n
}
