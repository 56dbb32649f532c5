// Package faults derives what can happen in a gap with no rival: calls fail,
// caches lag, and actions come in another order. The scheduler carries these out.
package faults

import (
	"slices"

	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// finder derives one family of moves for a gap.
type finder func(*model.Scenario, *model.History, model.Opening) []model.Move

var finders = []finder{failures, lags, staleStarts, missedSteps, collections, shuffles, deferrals, lateInformers, relists}

// Derive returns what could happen in the openings of a run.
func Derive(scenario *model.Scenario, run *model.History, openings []model.Opening) []model.Candidate {
	return derive(scenario, run, openings, finders)
}

// FollowUps is Derive for what may only be possible because of an earlier move.
func FollowUps(scenario *model.Scenario, run *model.History, openings []model.Opening) []model.Candidate {
	return derive(scenario, run, openings, []finder{lags, collections, deferrals, relists})
}

func derive(scenario *model.Scenario, run *model.History, openings []model.Opening, finders []finder) []model.Candidate {
	var found []model.Candidate
	for _, opening := range openings {
		exposure := model.BeforeRead
		if len(opening.Footprint.Writes) > 0 {
			exposure = model.BeforeWrite
		}
		for _, find := range finders {
			for _, move := range find(scenario, run, opening) {
				// Other subjects were asked for, so their orders are tried whatever else is not.
				if scenario.Tries(move.Kind) || move.Kind == terms.MoveDefer && len(scenario.Subjects) > 1 && opening.Gap.IsCall() {
					found = append(found, model.Candidate{Departure: model.Departure{Gap: opening.Gap, Move: move}, Step: opening.Step, Exposure: exposure})
				}
			}
		}
	}
	return found
}

func lags(_ *model.Scenario, _ *model.History, opening model.Opening) []model.Move {
	var found []model.Move
	for lag := 1; lag <= opening.Lags; lag++ {
		found = append(found, model.Move{Kind: terms.MoveStaleRead, Count: lag})
	}
	if opening.Midway {
		found = append(found, model.Move{Kind: terms.MoveStaleRead, Variant: model.Midway})
	}
	return found
}

func collections(scenario *model.Scenario, run *model.History, opening model.Opening) []model.Move {
	switch {
	case !opening.Collectable:
		return nil
	case opening.Gap.Verb != terms.Progress:
		return []model.Move{{Kind: terms.MoveCollect}, {Kind: terms.MoveCollect, Count: 1}}
	case scenario.CollectorInGaps && slices.ContainsFunc(run.Steps[:opening.Index], beginsForegroundDeletion):
		return []model.Move{{Kind: terms.MoveCollect, Variant: model.Slow}}
	}
	return nil
}

func beginsForegroundDeletion(step *model.Step) bool {
	return slices.ContainsFunc(step.Changes, func(c model.Change) bool {
		return c.Destroys() && c.After != nil && slices.Contains(c.After.GetFinalizers(), "foregroundDeletion")
	})
}

func shuffles(_ *model.Scenario, run *model.History, opening model.Opening) []model.Move {
	step := opening.Step
	if step == nil || !step.Local && !step.Informer || step.Object.Name != "" || len(run.SeenIn(step)) < 2 {
		return nil
	}
	// From the first list that has an order on, all like it change theirs.
	earlier := slices.ContainsFunc(run.Steps[run.RaceFrom:step.Index], func(s *model.Step) bool { return s.Alike() == step.Alike() && len(s.Objects) > 1 })
	if earlier {
		return nil
	}
	return []model.Move{{Kind: terms.MoveShuffle}}
}

func deferrals(scenario *model.Scenario, run *model.History, opening model.Opening) []model.Move {
	switch {
	case !opening.Contested:
		return nil
	case opening.Gap.Verb == terms.Reconcile:
		// Keys commute in the cluster, but may meet in the reconciler's memory.
		return []model.Move{{Kind: terms.MoveDefer, Variant: model.AtStart}}
	case !opening.Gap.IsCall():
		return []model.Move{{Kind: terms.MoveDefer}}
	}
	step := opening.Step
	if !opening.Fresh {
		if contends(scenario, run, step) {
			return []model.Move{{Kind: terms.MoveDefer}}
		}
		return nil
	}
	if slices.ContainsFunc(run.Steps[step.Index:], func(s *model.Step) bool { return s.Thread == step.Thread && contends(scenario, run, s) }) {
		return []model.Move{{Kind: terms.MoveDefer, Variant: model.AtStart}}
	}
	return nil
}

// contends reports whether a call meets one of another line of work that could overtake it. If not, the two orders are one.
func contends(scenario *model.Scenario, run *model.History, step *model.Step) bool {
	own := step.Footprint()
	return slices.ContainsFunc(run.Raced(), func(other *model.Step) bool {
		switch {
		case !other.BySubject():
			return false
		case other.Subject != step.Subject && !scenario.Subject(other.Subject).Copy && !scenario.Subject(step.Subject).Copy:
			// A peer may write what it only read in this order.
			return own.Meets(model.Footprint{Writes: append(other.Footprint().Writes, other.Object)})
		case other.Subject == "" && step.Subject == "" && len(scenario.Subjects) > 1 && scenario.Subjects[1].Copy:
			// A copy that went first would do what the subject did.
			return own.Meets(other.Footprint())
		}
		return other.Thread != step.Thread && (other.Index > step.Index || other.Subject != step.Subject) && own.Meets(other.Footprint())
	})
}
