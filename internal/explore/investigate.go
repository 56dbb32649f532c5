package explore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/racer/racer/internal/diagnose"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/oracle"
	"github.com/racer/racer/internal/schedule"
	"github.com/racer/racer/reports"
)

// fold adds a trial to the result. It looks into each cause that is new, or that now ranks higher.
func (s *search) fold(ctx context.Context, t *trial) error {
	began := time.Now()
	defer func() { s.tally.investigating += time.Since(began) }()
	var confirmed []sighting
	for i, seen := range t.found {
		first := !slices.ContainsFunc(t.found[:i], func(earlier sighting) bool { return earlier.cause == seen.cause })
		known := s.tally.byCause[seen.cause]
		if known == nil && first || known != nil && s.outranks(t, seen, known) {
			if known == nil {
				s.report(func(status *Status) { status.Found = seen.identity.Words + ", " + t.schedule.String() })
			}
			if err := s.investigate(ctx, t, seen); err != nil {
				return err
			}
		}
		if known := s.tally.byCause[seen.cause]; known != nil {
			known.identities[seen.identity] = true
			confirmed = append(confirmed, seen)
			if first {
				s.tally.Findings[known.index].Schedules++
			}
		}
	}
	t.found = confirmed
	s.tally.count(t)
	return nil
}

// outranks reports whether a sighting should replace the story of its cause: since it would fail where that does not, or else since it ranks higher.
func (s *search) outranks(t *trial, seen sighting, known *confirmed) bool {
	told, rank := &s.tally.Findings[known.index], &reports.Finding{Takes: t.schedule.Takes(), Loses: seen.loses}
	if toldFails, fails := s.options.excuse(told) == "", s.options.excuse(rank) == ""; toldFails != fails {
		return fails
	}
	return cmp.Or(rank.Takes.Compare(told.Takes), rank.Loses.Compare(told.Loses)) < 0 && !s.clock.leavesLessThan(3*confirmingRuns)
}

// evidence is a finding that has been seen again, with all that its story needs.
type evidence struct {
	diagnose.Evidence
	// arena's mask also hides what varies in this schedule and its controls.
	arena  *arena
	manner schedule.Manner
}

func (s *search) investigate(ctx context.Context, t *trial, seen sighting) error {
	cause := seen.cause
	s.tally.suspected = cause
	defer func() { s.tally.suspected = diagnose.Cause{} }()
	// An interrupt cuts the shrinking short, and must not lose the finding.
	steady, a := context.WithoutCancel(ctx), t.arena
	k := s.newShrinking(ctx, a, t.schedule, seen)
	if !s.asIs {
		k.DropDepartures()
	}
	found, err := s.examine(steady, a, k.Schedule, t.manner, seen)
	if found == nil || err != nil {
		return err
	}
	// Shrinking may drop the Secrets, and all but one caller of a helper.
	secrets, helper := diagnose.Secrets{}.With(found.Run.History), diagnose.InHelper(found.Run.History, found.Finding)
	// A check of the scenario's may count on any hand-made object.
	if !s.asIs && (a.generated || found.Finding.Ground != oracle.Check) {
		// A command is too slow for it, and whoever wrote a world by hand wants to recognise it.
		external := found.Run.Last(func(step *model.Step) bool { return step.External }) != nil
		k.arena, k.ByField = found.arena, !external && (a.generated || s.options.openEnded())
		if k.ShrinkWorld() && !s.clock.leavesLessThan(2*confirmingRuns) {
			found = cmp.Or(s.examineShrunk(steady, k, t.manner, external), found)
		}
	}
	if err := s.findGuard(ctx, found, cause); err != nil {
		found.Unchecked = true
	}
	found.Secrets, found.Helper, found.Whole = secrets, helper, s.options.WholeStories
	s.tally.add(found, cause)
	return nil
}

// examineShrunk returns the finding in the shrunk world, or nil. That world's
// own undisturbed runs are made first, as in a replay, unless they are a command's and so dear.
func (s *search) examineShrunk(ctx context.Context, k *shrinking, manner schedule.Manner, external bool) *evidence {
	small := k.arena
	if !external || small.undisturbed.Woken {
		var err error
		if small, err = s.prepare(ctx, s.workers[0], k.World, k.arena.generated); err != nil {
			return nil
		}
		small.anyOrder.Store(k.arena.anyOrder.Load())
	}
	found, _ := s.examine(ctx, small, k.Schedule, manner, k.seen)
	return found
}

// anyOrderRepeats is how often a schedule and its controls are run if the subject goes in any order.
const anyOrderRepeats = 24

// examine runs the schedule and its controls twice more. It returns nil if the
// finding was only something that varies by itself, or does not show each time.
func (s *search) examine(ctx context.Context, a *arena, plan model.Schedule, manner schedule.Manner, seen sighting) (*evidence, error) {
	cause := seen.cause
	runs, err := s.repeat(ctx, a, schedule.Plan{Schedule: plan, Manner: manner}, 2)
	if err != nil {
		return nil, err
	}
	source := &controlSource{search: s, ctx: ctx, worker: s.workers[0], arena: a, mask: a.mask}
	if err := source.drawAhead(runs[0]); err != nil {
		return nil, err
	}
	var before []*diagnose.Finding
	for _, run := range runs {
		f, err := source.find(run, seen)
		if err != nil {
			return nil, err
		}
		before = append(before, f)
	}
	mask, err := s.widen(ctx, a, runs, source.known, cause)
	if err != nil {
		return nil, err
	}
	source.mask = mask
	if a.anyOrder.Load() && runs[0].Last(func(s *model.Step) bool { return s.External }) == nil {
		source.repeats = anyOrderRepeats
		more, err := s.repeat(ctx, a, schedule.Plan{Schedule: plan, Manner: manner}, anyOrderRepeats)
		if err != nil {
			return nil, err
		}
		runs = append(runs, more...)
	}
	var shown []*evidence
	for _, run := range runs {
		f, err := source.find(run, seen)
		if err != nil {
			return nil, err
		}
		if f != nil {
			shown = append(shown, &evidence{arena: a.like(a.world, mask), manner: manner, Evidence: diagnose.Evidence{Run: run.Through(mask), Finding: f}})
		}
		if len(shown) == 2 {
			// Whatever is tried next on this case has the same controls.
			for _, control := range source.drawn {
				shown[0].arena.controls.add(control.key(), control)
			}
			return shown[0], s.addControl(source, shown[0], seen)
		}
	}
	explained := before[0] != nil || before[1] != nil || a.widened || source.repeats > 0
	if len(shown) == 0 && !explained && !a.borrowed {
		// A value that changes slowly, as one made from the clock, is alike in runs that follow each other.
		now, err := s.repeat(ctx, a, schedule.Plan{Manner: a.manner}, 1)
		if err != nil {
			return nil, err
		}
		mask = mask.Learn(a.undisturbed.History, now[0].History)
		explained = len(mask.Masked()) > len(a.mask.Masked())
	}
	switch {
	case len(shown) == 0 && explained:
		// Later schedules need not be looked into for the same values.
		a.mask, a.widened = mask, true
		a.controls.clear()
		s.tally.noteMask(mask)
	default:
		s.tally.flaky[cause] = diagnose.Trouble(runs[0].History, fmt.Sprintf(
			"a finding (%s) would not replay, so the subject does not act the same each time: it showed %s, and %s", cause.Kind, plan, variation(a.mask, runs)))
	}
	return nil, nil
}

func (s *search) repeat(ctx context.Context, a *arena, plan schedule.Plan, n int) ([]*schedule.Run, error) {
	runs := make([]*schedule.Run, n)
	err := s.each(n, func(w *schedule.Worker, i int) (err error) {
		if runs[i], err = s.run(ctx, w, a.world, plan); err == nil {
			a.noteOrder(runs[i])
		}
		return err
	})
	return runs, err
}

// widen returns the arena's mask with what differs between two runs of the schedule, and of each control.
func (s *search) widen(ctx context.Context, a *arena, runs []*schedule.Run, controls []*drawnControl, cause diagnose.Cause) (model.Mask, error) {
	again := make([]*schedule.Run, len(controls))
	err := s.each(len(controls), func(w *schedule.Worker, i int) (err error) {
		again[i], err = s.run(ctx, w, a.world, controls[i].runnable())
		return err
	})
	if err != nil {
		return a.mask, err
	}
	mask := a.mask.Learn(runs[0].History, runs[1].History)
	for i, control := range controls {
		mask = mask.Learn(control.History, again[i].History)
	}
	// A small map often gives the same order twice, and work left undone is what another order explains.
	cheap := s.clock.perRun() < 50*time.Millisecond && !s.scenario.VirtualTime
	if cause.Kind == reports.Unfinished && cheap && !a.anyOrder.Load() {
		_, err = s.repeat(ctx, a, schedule.Plan{Manner: a.manner}, anyOrderRepeats/2)
	}
	return mask, err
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
