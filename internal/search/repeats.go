package search

import (
	"slices"

	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim"
	"github.com/racer/racer/internal/terms"
)

// repeats tells the moves of the rival whose gap adds nothing to another gap in which the same move is tried.
type repeats struct {
	// idle holds the calls that a line makes once again: in a pass that changes nothing, or only to look once more.
	idle map[*model.Step]bool
	// written holds the moves that are tried just before a write. That is
	// what the subject makes of the same move before its first read, if its cache lags.
	written map[string]bool
	// only holds the first gap of each move that only idle calls meet, as one on an object that the last busy pass made.
	only map[string]model.Gap
}

func newRepeats(scenario *model.Scenario, run *sim.Run, all []model.Candidate) repeats {
	r := repeats{idle: map[*model.Step]bool{}, written: map[string]bool{}, only: map[string]model.Gap{}}
	if scenario.HasContracts() {
		return r
	}
	type call struct {
		gap   model.Gap
		stack uint64
	}
	made, steps := map[call]bool{}, run.Raced()
	lastChange := run.Last(func(s *model.Step) bool { return len(s.Changes) > 0 })
	for i, step := range steps {
		if this := (call{step.Alike(), step.Stack.Key()}); step.BySubject() {
			settled := lastChange == nil || step.Index > lastChange.Index && !step.SameWork(lastChange)
			r.idle[step] = run.Woken && made[this] && (settled || isReread(steps, i))
			made[this] = true
		}
	}
	for _, c := range all {
		if c.Exposure == model.BeforeWrite && isDerived(c.Move) && !r.idle[c.Step] {
			r.written[c.Move.Key()] = scenario.StaleReads && !scenario.CollectorInGaps
		}
	}
	met := map[string]bool{}
	for _, c := range all {
		met[c.Move.Key()] = met[c.Move.Key()] || c.Step != nil && !r.idle[c.Step]
	}
	for _, c := range all {
		if key := c.Move.Key(); r.idle[c.Step] && !met[key] {
			met[key], r.only[key] = true, c.Gap
		}
	}
	return r
}

func isDerived(move model.Move) bool { return move.IsRival() && move.Kind != terms.MoveCustom }

func (r repeats) has(c model.Candidate) bool {
	if gap, only := r.only[c.Move.Key()]; only && gap == c.Gap {
		return false
	}
	return isDerived(c.Move) && c.Step != nil && (r.idle[c.Step] || c.Exposure == model.AtAnEnd && r.written[c.Move.Key()])
}

// isReread reports whether the call only looks again at what its pass has met, and is not the last look before a write.
func isReread(steps []*model.Step, i int) bool {
	read := steps[i]
	meets := func(s *model.Step) bool { return s.BySubject() && s.SameWork(read) && s.Object == read.Object }
	next := slices.IndexFunc(steps[i+1:], meets)
	return !read.Writes() && slices.ContainsFunc(steps[:i], meets) && (next < 0 || !steps[i+1+next].Writes())
}

// lagRepeatsLaterGap reports whether the run's one move is an edit before a cached read.
// If the cache then hides it, it might as well have come before the subject's next call to the server.
func lagRepeatsLaterGap(scenario *model.Scenario, run *sim.Run) bool {
	d := run.Schedule[0]
	if len(run.Schedule) > 1 || !isDerived(d.Move) || d.Move.Path == "" || scenario.HasContracts() || scenario.CollectorInGaps {
		return false
	}
	return slices.ContainsFunc(run.Steps[min(run.Departed, len(run.Steps)):], func(s *model.Step) bool { return s.BySubject() && s.Gap == d.Gap && s.Local })
}
