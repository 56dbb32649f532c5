package faults

import (
	"slices"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// staleStarts restart a controller that has settled, with a cache that begins before a step of the user's.
// Only an informer that lists from the server's own cache can: a streamed list is consistent.
func staleStarts(scenario *model.Scenario, run *model.History, opening model.Opening) (found []model.Move) {
	if !scenario.StaleReads || opening.Gap != (model.Gap{}) || len(run.Schedule) > 0 {
		return nil
	}
	for n := 1; n <= len(run.UserSteps); n++ {
		step := run.UserSteps[n-1]
		i := slices.IndexFunc(run.Steps[step.From:step.To], func(s *model.Step) bool { return s.Actor == terms.User && len(s.Changes) > 0 })
		if i < 0 {
			continue
		}
		changed := run.Steps[step.From+i].Object
		kind := kube.Ref{Group: changed.Group, Kind: changed.Kind}
		if run.Last(func(s *model.Step) bool {
			return s.Resident && s.Cached && !s.Local && s.Verb == terms.List && kube.Covers(kind, s.Object)
		}) != nil {
			found = append(found, model.Move{Kind: terms.MoveStaleRead, Variant: model.AfterRestart, Target: kind, Count: n})
		}
	}
	return found
}

// missedSteps has a controller miss the first of two edits, as any does that is busy or down at the time.
func missedSteps(scenario *model.Scenario, run *model.History, opening model.Opening) []model.Move {
	if !scenario.StaleReads || opening.Gap != (model.Gap{}) || len(run.Schedule) > 0 || run.LastTwoEdits() == nil ||
		run.Last(func(s *model.Step) bool { return s.Resident }) == nil {
		return nil
	}
	return []model.Move{{Kind: terms.MoveStaleRead, Variant: model.MissedStep}}
}
