package search

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/racer/racer/internal/history"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/runner"
	"github.com/racer/racer/internal/story"
	"github.com/racer/racer/internal/verdict"
	"github.com/racer/racer/reports"
)

// fold adds a trial to the result, and looks into each cause that is new.
func (s *search) fold(ctx context.Context, t *trial) error {
	confirmed := t.causes[:0:0]
	for _, cause := range t.causes {
		if _, known := s.tally.byCause[cause]; !known {
			if err := s.investigate(ctx, t.arena, t.schedule, cause); err != nil {
				return err
			}
		}
		if i, known := s.tally.byCause[cause]; known {
			s.tally.Findings[i].Schedules++
			confirmed = append(confirmed, cause)
		}
	}
	t.causes = confirmed
	s.tally.count(t)
	return nil
}

// evidence is a finding that has been seen again, with all that its story needs.
type evidence struct {
	story.Evidence
	arena *arena
	// mask also hides what varies in this schedule and its controls.
	mask history.Mask
}

func (s *search) investigate(ctx context.Context, a *arena, schedule []reports.Event, cause string) error {
	// An interrupt cuts the shrinking short, and must not lose the finding.
	steady := context.WithoutCancel(ctx)
	k := shrinker{search: s, ctx: ctx, arena: a, schedule: schedule, cause: cause}
	if !s.asIs {
		k.dropEvents()
	}
	found, err := s.examine(steady, a, k.schedule, cause)
	if found == nil || err != nil {
		return err
	}
	// A check of the scenario's may count on any hand-made object.
	if !s.asIs && (a.generated || found.Finding.Basis != verdict.ByCheck) {
		k.arena = newArena(a.world, found.mask, a.generated)
		k.ending = a.undisturbed.Ending
		// A command is too slow for it, and whoever wrote a world by hand wants to recognise it.
		external := found.Run.Last(func(step *history.Step) bool { return step.External }) != nil
		k.byField = !external && (a.generated || s.options.openEnded())
		if smaller := s.shrunk(steady, &k); smaller != nil {
			found = smaller
		}
	}
	if found.Guard, err = s.weakestGuard(ctx, found, cause); err != nil {
		found.Unchecked = true
	}
	s.report(found, cause)
	return nil
}

// shrunk returns the finding in the smallest world that shows it from scratch, or nil.
func (s *search) shrunk(ctx context.Context, k *shrinker) *evidence {
	if !k.shrinkWorld() {
		return nil
	}
	a, err := s.prepare(ctx, s.workers[0], k.arena.world.Premise, k.arena.generated)
	if err != nil {
		return nil
	}
	found, _ := s.examine(ctx, a, k.schedule, k.cause)
	return found
}

// examine runs the schedule and its controls twice more. It returns nil if the
// finding was only a value that varies by itself, or does not show each time.
func (s *search) examine(ctx context.Context, a *arena, schedule []reports.Event, cause string) (*evidence, error) {
	// No finding rests on a shortcut.
	w, literal := s.workers[0], newArena(a.world.Literal(), a.mask, a.generated)
	var runs [2]*runner.Run
	for i := range runs {
		var err error
		if runs[i], err = w.Race(ctx, literal.world, schedule, nil); err != nil {
			return nil, err
		}
	}
	source := &controlSource{search: s, ctx: ctx, worker: w, arena: literal, mask: a.mask}
	before, err := source.find(runs[0], cause)
	if err != nil {
		return nil, err
	}
	mask := a.mask.Learn(runs[0].History, runs[1].History)
	for _, drawn := range source.drawn {
		again, err := w.Control(ctx, literal.world, drawn.Serial)
		if err != nil {
			return nil, err
		}
		mask = mask.Learn(drawn.History, again.History)
	}
	source.mask, source.known, source.drawn = mask, source.drawn, nil
	var findings [2]*verdict.Finding
	for i, run := range runs {
		if findings[i], err = source.find(run, cause); err != nil {
			return nil, err
		}
	}
	switch {
	case findings[0] != nil && findings[1] != nil:
		found := &evidence{arena: literal, mask: mask, Evidence: story.Evidence{Run: runs[0].Through(mask), Finding: findings[0]}}
		return found, s.addControl(source, found, cause)
	case findings[0] == nil && findings[1] == nil && (before != nil || a.widened):
		// Later schedules need not be looked into for the same values.
		a.mask, a.widened = mask, true
		a.controls.Clear()
	default:
		s.tally.flaky[cause] = fmt.Sprintf("a finding would not replay, so the subject does not act the same each time: it showed %s", describe(schedule))
	}
	return nil, nil
}

// find judges the run and returns its finding with that cause, or nil.
func (c *controlSource) find(run *runner.Run, cause string) (*verdict.Finding, error) {
	if run.Unplayed != nil || run.Ending >= history.Panicked {
		return nil, nil //nolint:nilerr // A schedule that cannot be played shows nothing.
	}
	judgement, err := c.judge(run)
	for i := range judgement.Findings {
		if f := &judgement.Findings[i]; c.troubled == nil && c.search.causeOf(run.History, f) == cause {
			return f, err
		}
	}
	return nil, err
}

// addControl gives the finding a control to stand beside it, and says whether that shows it too.
func (s *search) addControl(source *controlSource, found *evidence, cause string) error {
	f := found.Finding
	if found.NoRace = len(found.Run.Schedule) == 0; found.NoRace || len(source.drawn) == 0 {
		return nil
	}
	if f.Control == nil {
		f.Control = source.drawn[0].Control
	}
	if f.Kind == reports.BrokeContract || f.Kind == reports.NeverSettles {
		serial, err := source.find(&runner.Run{History: f.Control.History}, cause)
		found.NoRace = serial != nil
		return err
	}
	return nil
}

var guards = []reports.Guard{reports.GuardUID, reports.GuardPatchTest, reports.GuardResourceVersion}

// weakestGuard runs the schedule with each guard added to the damaging call, and returns the first that helps.
func (s *search) weakestGuard(ctx context.Context, found *evidence, cause string) (reports.Guard, error) {
	damaging, deciding := found.Finding.Step, found.Deciding()
	if !found.Guardable() {
		return "", nil
	}
	w := s.workers[0]
	for _, kind := range guards {
		guard := &runner.Guard{Kind: kind, Damaging: damaging.Gap, Deciding: deciding.Gap}
		run, err := w.Race(ctx, found.arena.world, found.Run.Schedule, guard)
		if err != nil {
			return "", err
		}
		if !guard.Applied || run.Unplayed != nil || run.Ending > history.Failed {
			continue
		}
		source := &controlSource{search: s, ctx: ctx, worker: w, arena: found.arena, mask: found.mask}
		judgement, err := source.judge(run)
		if err != nil {
			return "", err
		}
		// Code that has never had a 409 from this call may well fail on it, or break a check by doing so.
		harmful := func(f verdict.Finding) bool {
			return s.causeOf(run.History, &f) == cause || f.Basis != verdict.ByEnding && f.Kind != reports.BrokeContract
		}
		if !slices.ContainsFunc(judgement.Findings, harmful) {
			return kind, nil
		}
	}
	return "", nil
}

func (s *search) report(found *evidence, cause string) {
	finding := story.Tell(&found.Evidence)
	finding.Allowed = s.allowance(found.Run.History, found.Finding)
	for id, n := finding.ID, 2; slices.ContainsFunc(s.tally.Findings, func(f reports.Finding) bool { return f.ID == finding.ID }); n++ {
		finding.ID = fmt.Sprintf("%s #%d", id, n)
	}
	world := found.arena.world
	finding.Case = &reports.Case{
		CRDs: encodeAll(s.spec.CRDs), Given: encodeAll(world.Given), Input: world.Input,
		Schedule:  append([]reports.Event{}, found.Run.Schedule...),
		Collector: s.spec.Run.Collector, Faults: s.spec.Rules.Faults, ProtectStrangers: s.spec.Rules.ProtectStrangers,
	}
	for _, o := range world.Given {
		if ref := kube.RefOf(o); slices.Contains(world.Own, ref) {
			finding.Case.Own = append(finding.Case.Own, ref)
		}
	}
	s.tally.byCause[cause] = len(s.tally.Findings)
	s.tally.Findings = append(s.tally.Findings, finding)
}

func encodeAll[T any](values []T) []json.RawMessage {
	encoded := make([]json.RawMessage, len(values))
	for i, value := range values {
		encoded[i] = kube.JSON(value)
	}
	return encoded
}
