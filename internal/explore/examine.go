package explore

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/racer/racer/internal/diagnose"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/schedule"
	"github.com/racer/racer/reports"
)

// anyOrderRepeats is how often a schedule and its controls are run if the subject goes in any order.
const anyOrderRepeats = 24

// examine runs the schedule and its controls twice more. It finds nothing if the
// finding was only something that varies by itself, or does not show each time.
func (s *search) examine(ctx context.Context, a *arena, plan model.Schedule, manner schedule.Manner, seen sighting) *inquiry {
	cause := seen.cause
	source := &controlSource{search: s, ctx: ctx, arena: a, mask: a.mask, suspected: cause}
	first, second := s.begin(ctx, a.world, schedule.Plan{Schedule: plan, Manner: manner}), s.begin(ctx, a.world, schedule.Plan{Schedule: plan, Manner: manner})
	source.foreseeAll(plan, manner, 2)
	runs, err := s.await(a, first, second)
	if err != nil {
		return &inquiry{err: err}
	}
	var before []*diagnose.Finding
	for _, run := range runs {
		f, err := source.find(run, seen)
		if err != nil {
			return &inquiry{err: err}
		}
		before = append(before, f)
	}
	mask, err := s.widen(source, runs, cause)
	if err != nil {
		return &inquiry{err: err}
	}
	source.mask = mask
	if a.anyOrder.Load() && !isExternal(runs[0]) {
		source.repeats = anyOrderRepeats
		more, err := s.repeat(ctx, a, schedule.Plan{Schedule: plan, Manner: manner}, anyOrderRepeats)
		if err != nil {
			return &inquiry{err: err}
		}
		runs = append(runs, more...)
	}
	var shown []*evidence
	for i, run := range runs {
		f, err := source.find(run, seen)
		if f != nil && err == nil && len(shown) > 0 && source.repeats > 0 && cause.Kind == reports.Unfinished {
			// Another order explains work left undone. If the schedule seldom ends so, a control may do so as seldom.
			source.repeats = anyOrderRepeats * i
			f, err = source.find(run, seen)
		}
		if err != nil {
			return &inquiry{err: err}
		}
		if f != nil {
			shown = append(shown, &evidence{arena: a.like(a.world, mask), manner: manner, Evidence: diagnose.Evidence{Run: run.Through(mask), Finding: f}})
		}
		if len(shown) == 2 {
			// Whatever is tried next on this case has the same controls.
			for _, control := range source.drawn {
				shown[0].arena.controls.add(control.key(), control)
			}
			shown[0].restarts = source.restarts
			return &inquiry{found: shown[0], err: s.addControl(source, shown[0], seen)}
		}
	}
	explained := before[0] != nil || before[1] != nil || a.widenings > 0 || source.repeats > 0
	if len(shown) == 0 && !explained && !a.borrowed {
		// A value that changes slowly, as one made from the clock, is alike in runs that follow each other.
		now, err := s.repeat(ctx, a, schedule.Plan{Manner: a.manner}, 1)
		if err != nil {
			return &inquiry{err: err}
		}
		mask = mask.Learn(a.undisturbed.History, now[0].History)
		explained = len(mask.Masked()) > len(a.mask.Masked())
	}
	if len(shown) == 0 && explained {
		return &inquiry{varying: &mask}
	}
	return &inquiry{flaky: diagnose.Trouble(runs[0].History, fmt.Sprintf(
		"a finding (%s) would not replay, so the subject does not act the same each time: it showed %s, and %s", cause.Kind, plan, variation(a.mask, runs)))}
}

func (s *search) repeat(ctx context.Context, a *arena, plan schedule.Plan, n int) ([]*schedule.Run, error) {
	return s.await(a, slices.Repeat([]pendingRun{func() (*schedule.Run, error) { return s.run(ctx, a.world, plan) }}, n)...)
}

// await returns runs of schedules, which are made side by side, and notes the order of their calls.
func (s *search) await(a *arena, pending ...pendingRun) ([]*schedule.Run, error) {
	runs := make([]*schedule.Run, len(pending))
	err := s.crew.each(len(pending), func(i int) (err error) {
		if runs[i], err = pending[i](); err == nil {
			a.noteOrder(runs[i])
		}
		return err
	})
	return runs, err
}

// widen returns the arena's mask with what differs between two runs of the schedule, and of each control.
func (s *search) widen(source *controlSource, runs []*schedule.Run, cause diagnose.Cause) (model.Mask, error) {
	ctx, a, controls := source.ctx, source.arena, source.known
	pending, again := make([]pendingRun, len(controls)), make([]*schedule.Run, len(controls))
	for i, control := range controls {
		pending[i] = source.pending(control.key(), control.runnable())
	}
	err := s.crew.each(len(controls), func(i int) (err error) {
		again[i], err = pending[i]()
		return err
	})
	if err != nil {
		return a.mask, err
	}
	mask := a.mask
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
	cheap := s.clock.perRun() < 50*time.Millisecond && !s.scenario.VirtualTime
	if cause.Kind == reports.Unfinished && cheap && !a.anyOrder.Load() {
		_, err = s.repeat(ctx, a, schedule.Plan{Manner: a.manner}, 2*anyOrderRepeats)
	}
	return mask, err
}

// turnsIn returns the lanes in the order in which they made calls, each once for an unbroken row of them.
func turnsIn(h *model.History) (lanes []string) {
	for _, step := range h.Steps {
		if step.BySubject() {
			lanes = append(lanes, step.Lane)
		}
	}
	return slices.Compact(lanes)
}

// variation says how two runs of one schedule differ.
func variation(mask model.Mask, runs []*schedule.Run) string {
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

// find judges the run and returns its finding with that cause, or nil. It keeps the controls that that took.
func (c *controlSource) find(run *schedule.Run, seen sighting) (*diagnose.Finding, error) {
	if run.Unplayed != nil {
		return nil, nil //nolint:nilerr // A schedule that cannot be played shows nothing.
	}
	c.drawn = nil
	j, err := c.judge(run)
	if len(c.drawn) > len(c.known) {
		c.known = c.drawn
	}
	for i := range j.findings {
		if j.findings[i].Cause(run.History) == seen.cause && j.findings[i].Loses().Compare(seen.loses) <= 0 {
			return &j.findings[i], err
		}
	}
	return nil, err
}

// addControl gives the finding a control to stand beside it, and says whether that shows it too.
func (s *search) addControl(source *controlSource, found *evidence, seen sighting) error {
	f := found.Finding
	found.NoRace = len(found.Run.Schedule) == 0
	if found.NoRace || len(source.drawn) == 0 || f.Kind == reports.NotWoken {
		return nil
	}
	if f.Control == nil {
		f.Control = source.drawn[0].Control
	}
	if f.Kind == reports.BrokeContract || f.Kind == reports.NeverSettles {
		serial, err := source.find(&schedule.Run{History: f.Control.History}, seen)
		found.NoRace = serial != nil
		return err
	}
	return nil
}
