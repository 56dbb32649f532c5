package search

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/racer/racer/internal/check"
	"github.com/racer/racer/internal/explain"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/runner"
	"github.com/racer/racer/internal/sim"
	"github.com/racer/racer/internal/terms"
)

var guards = []terms.Guard{terms.GuardUID, terms.GuardPatchTest, terms.GuardResourceVersion}

// mostGuardedCalls bounds how many calls get a guard for one finding.
const mostGuardedCalls = 4

// findGuard runs the schedule with each guard added to the damaging call, and notes the weakest that helps.
func (s *search) findGuard(ctx context.Context, found *evidence, cause explain.Cause) error {
	if found.NoRace || !explain.Guardable(found.Run.History, found.Finding) {
		return nil
	}
	if s.budget.leavesLessThan(confirmingRuns) {
		return errors.New("no time is left")
	}
	helped := make([]help, len(guards))
	err := s.runner.Each(len(guards), func(i int) (err error) {
		helped[i], err = s.tryGuard(ctx, found, cause, guards[i])
		return err
	})
	i := slices.IndexFunc(helped, func(h help) bool { return h.calls != nil && h.remains == "" })
	if i < 0 {
		i = slices.IndexFunc(helped, func(h help) bool { return h.calls != nil })
	}
	if i >= 0 {
		found.Guard, found.AlsoGuarded, found.Remains = guards[i], helped[i].calls[1:], helped[i].remains
	}
	return err
}

// help is the calls that need a guard, and the work that is left undone even then.
type help struct {
	calls   []*model.Step
	remains terms.Kind
}

func isUndone(f explain.Finding) bool { return f.Kind == terms.Unfinished || f.Kind == terms.NotWoken }

// tryGuard returns no calls if the guard does not help.
// Where the harm only moves on to another call, that one is guarded too.
func (s *search) tryGuard(ctx context.Context, found *evidence, cause explain.Cause, kind terms.Guard) (help, error) {
	var (
		steps []*model.Step
		calls []sim.GuardedCall
	)
	source := s.sourceFor(ctx, found.world)
	source.purpose, source.repeat = runner.Advice, 1
	guarded := func(plan model.Schedule) (*sim.Run, error) {
		return source.run(sim.Plan{Schedule: plan, Guard: &sim.Guard{Kind: kind, Calls: slices.Clone(calls)}, Mode: found.mode})
	}
	isGuarded := func(f *explain.Finding) bool {
		return slices.ContainsFunc(steps, func(step *model.Step) bool { return step.Alike() == f.Step.Alike() && step.Site() == f.Step.Site() })
	}
	for h, f := found.Run.History, found.Finding; len(calls) < mostGuardedCalls && explain.Guardable(h, f) && !isGuarded(f); {
		steps, calls = append(steps, f.Step), append(calls, sim.GuardedCall{Damaging: f.Step.Gap, Site: f.Step.Site(), Deciding: explain.Deciding(h, f).Gap})
		run, err := guarded(found.Run.Schedule)
		if err != nil || !run.Guarded || run.Unplayed != nil || run.Ending > model.Failed {
			return help{}, err
		}
		j, err := source.judge(run)
		if err != nil {
			return help{}, err
		}
		// Code that has never had a 409 from this call may well fail on it, or break a check by doing so.
		i := slices.IndexFunc(j.findings, func(f explain.Finding) bool {
			return f.Cause(run.History) == cause || f.Ground != check.Ending && f.Kind != terms.BrokeContract
		})
		var remains terms.Kind
		if i >= 0 {
			h, f = run.History, &j.findings[i]
			// Another flaw may leave work undone once the harm is out of the way.
			harmless := !isUndone(*found.Finding) && !slices.ContainsFunc(j.findings, func(f explain.Finding) bool { return !isUndone(f) })
			if !harmless || explain.Guardable(h, f) && !isGuarded(f) && len(calls) < mostGuardedCalls {
				continue
			}
			remains = f.Kind
		}
		// A guard from too old a read is refused with no rival at all.
		if run, err = guarded(nil); err != nil || conflicts(run) > conflicts(found.world.undisturbed) {
			return help{}, err
		}
		return help{steps, remains}, nil
	}
	return help{}, nil
}

func conflicts(run *sim.Run) (n int) {
	for _, step := range run.Steps {
		if step.Status == http.StatusConflict && step.BySubject() {
			n++
		}
	}
	return n
}
