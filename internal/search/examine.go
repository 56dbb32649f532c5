package search

import (
	"context"
	"fmt"
	"slices"

	"github.com/racer/racer/internal/explain"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/runner"
	"github.com/racer/racer/internal/sim"
	"github.com/racer/racer/internal/terms"
)

// anyOrderRepeats is how often a schedule and its controls are run if the subject goes in any order.
const anyOrderRepeats = 24

// examine runs the schedule and its controls twice more. It finds nothing if the
// finding was only something that varies by itself, or does not show each time.
func (s *search) examine(ctx context.Context, w *knownWorld, plan model.Schedule, mode sim.Mode, seen suspect) *confirmation {
	cause, schedule := seen.cause, sim.Plan{Schedule: plan, Mode: mode}
	source := s.sourceFor(ctx, w)
	source.purpose, source.repeat, source.suspected = runner.Confirming, 1, cause
	runs, err := source.runAgain(schedule, 2)
	if err != nil {
		return &confirmation{err: err}
	}
	// The controls of whichever judgement took the most.
	var controls []*drawnControl
	var before []*explain.Finding
	for _, run := range runs {
		f, err := source.find(run, seen)
		if err != nil {
			return &confirmation{err: err}
		}
		if before = append(before, f); len(source.drawn) > len(controls) {
			controls = source.drawn
		}
	}
	mask, err := source.widen(runs, controls)
	if err != nil {
		return &confirmation{err: err}
	}
	source.mask = mask
	if w.chooses.Load() || w.anyOrder.Load() && !runs[0].External() {
		if !w.chooses.Load() {
			source.more = anyOrderRepeats
		}
		more, err := source.runAgain(schedule, anyOrderRepeats)
		if err != nil {
			return &confirmation{err: err}
		}
		runs = append(runs, more...)
	}
	var shown []*evidence
	for i, run := range runs {
		f, err := source.find(run, seen)
		if f != nil && err == nil && len(shown) > 0 && source.more > 0 && cause.Kind == terms.Unfinished {
			// Another order explains work left undone. If the schedule seldom ends so, a control may do so as seldom.
			source.more = anyOrderRepeats * i
			f, err = source.find(run, seen)
		}
		if err != nil {
			return &confirmation{err: err}
		}
		if f != nil {
			shown = append(shown, &evidence{world: w.like(w.stored, mask), mode: mode, Evidence: explain.Evidence{Run: run.Through(mask), Finding: f}})
		}
		if len(shown) == 2 {
			return &confirmation{found: shown[0], err: s.addControl(source, shown[0], seen)}
		}
	}
	explained := before[0] != nil || before[1] != nil || w.widenings > 0 || len(runs) > 2
	if len(shown) == 0 && !explained && !w.borrowed {
		// A value that changes slowly, as one made from the clock, is alike in runs that follow each other.
		now, err := source.runAgain(sim.Plan{Mode: sim.Mode{Settled: w.mode.Settled}}, 1)
		if err != nil {
			return &confirmation{err: err}
		}
		mask = mask.Learn(w.undisturbed.History, now[0].History)
		explained = len(mask.Masked()) > len(w.mask.Masked())
	}
	if len(shown) == 0 && explained {
		return &confirmation{varying: &mask}
	}
	return &confirmation{flaky: explain.Trouble(runs[0].History, fmt.Sprintf(
		"a finding (%s) would not replay, so the subject does not act the same each time: it showed %s, and %s", cause.Kind, plan, variation(w.mask, runs)))}
}

// runAgain makes that many runs of a plan, side by side.
func (c *controlSource) runAgain(plan sim.Plan, n int) ([]*sim.Run, error) {
	runs := make([]*sim.Run, n)
	return runs, c.search.runner.Each(n, func(i int) (err error) {
		runs[i], err = c.run(plan)
		return err
	})
}

// widen returns the world's mask with what differs between two runs of the schedule, and of each control.
func (c *controlSource) widen(runs []*sim.Run, controls []*drawnControl) (model.Mask, error) {
	w, again := c.world, make([]*sim.Run, len(controls))
	err := c.search.runner.Each(len(controls), func(i int) (err error) {
		again[i], err = c.recall(controls[i].runnable(), 0, runner.Controls)
		return err
	})
	if err != nil {
		return w.mask, err
	}
	mask := w.mask
	learn := func(one, other *model.History) {
		// If the subjects went in another order, what differs may be the race itself.
		if slices.Equal(turnsIn(one), turnsIn(other)) {
			mask = mask.Learn(one, other)
		}
	}
	learn(runs[0].History, runs[1].History)
	for i, control := range controls {
		learn(control.History, again[i].History)
	}
	// A small map gives the same order up to seven times in eight, and work left undone is what another order explains.
	const fewCalls = 200
	cheap := len(runs[0].Steps) < fewCalls && !runs[0].External() && !c.search.scenario.VirtualTime
	if c.suspected.Kind == terms.Unfinished && cheap && !w.anyOrder.Load() {
		_, err = c.runAgain(sim.Plan{Mode: w.mode}, 2*anyOrderRepeats)
	}
	// So does another draw. These runs are remembered, so a world has them once.
	if err == nil && len(controls) > 0 && len(runs[0].Raced()) < fewCalls && !runs[0].External() && !w.borrowed && !w.chooses.Load() && mayBeADraw(c.suspected.Kind, runs[0]) {
		const draws = 8
		var undisturbed []*sim.Run
		undisturbed, err = c.search.draws(c.ctx, w, draws, runner.Confirming)
		for i := 0; i < draws && err == nil; i++ {
			w.noteChoice(undisturbed[i])
		}
	}
	return mask, err
}

// mayBeADraw reports whether a subject can seem to have such a finding by choosing otherwise than in its controls.
func mayBeADraw(kind terms.Kind, run *sim.Run) bool {
	return slices.Contains([]terms.Kind{terms.Unfinished, terms.Leaked, terms.Duplicated, terms.OrderDependent}, kind) || kind == terms.DeletedUnowned && run.Woken
}

// turnsIn returns the subjects in the order in which they made calls, each once for an unbroken row of them.
func turnsIn(h *model.History) (names []string) {
	for _, step := range h.Steps {
		if step.BySubject() {
			names = append(names, step.Subject)
		}
	}
	return slices.Compact(names)
}

// variation says how two runs of one schedule differ.
func variation(mask model.Mask, runs []*sim.Run) string {
	if varied := slices.DeleteFunc(mask.Learn(runs[0].History, runs[1].History).Masked(), func(name string) bool {
		return slices.Contains(mask.Masked(), name)
	}); len(varied) > 0 {
		return "what varied is " + varied[0]
	}
	for i, step := range runs[0].Steps[:min(len(runs[0].Steps), len(runs[1].Steps))] {
		if other := runs[1].Steps[i]; callOf(step) != callOf(other) {
			return fmt.Sprintf("what varied is call %d: %s in one run, %s in another", i+1, describeCall(&step.Call), describeCall(&other.Call))
		}
	}
	return "then in no later run. " + resetAdvice
}

// find judges the run and returns its finding with that cause, or nil.
func (c *controlSource) find(run *sim.Run, seen suspect) (*explain.Finding, error) {
	if run.Unplayed != nil {
		return nil, nil //nolint:nilerr // A schedule that cannot be played shows nothing.
	}
	c.drawn = nil
	j, err := c.judge(run)
	for i := range j.findings {
		if j.findings[i].Cause(run.History) == seen.cause && j.findings[i].Loses().Compare(seen.loses) <= 0 {
			return &j.findings[i], err
		}
	}
	return nil, err
}

// addControl gives the finding a control to stand beside it, and says whether that shows it too.
func (s *search) addControl(source *controlSource, found *evidence, seen suspect) error {
	f := found.Finding
	found.NoRace = len(found.Run.Schedule) == 0
	if found.NoRace || len(source.drawn) == 0 || f.Kind == terms.NotWoken {
		return nil
	}
	if f.Control == nil {
		f.Control = source.drawn[0].Control
	}
	if f.Kind == terms.BrokeContract || f.Kind == terms.NeverSettles {
		serial, err := source.find(&sim.Run{History: f.Control.History}, seen)
		found.NoRace = serial != nil
		return err
	}
	return nil
}
