package explore

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/diagnose"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/reports"
)

// Replay runs a stored case with the scenario's subject.
func Replay(ctx context.Context, scenario *model.Scenario, stored *reports.Case, options Options) (*reports.Result, error) {
	own, plan := *scenario, model.ScheduleOf(stored.Schedule)
	world, err := adoptCase(&own, stored, plan)
	if err != nil {
		return nil, fmt.Errorf("the trace's case: %w", err)
	}
	own.Plain = nil
	return within(ctx, &own, Options{Workers: options.Workers, WholeStories: options.WholeStories, FailOnTakes: options.FailOnTakes, FailOnLoses: options.FailOnLoses}, func(s *search, ctx context.Context) error {
		s.asIs = true
		a, err := s.prepare(ctx, world, false)
		if err != nil {
			return err
		}
		if err := s.refuseUnknownKinds(); err != nil {
			return err
		}
		s.tally.noteArena(a)
		if reason := a.unfit(); reason != "" && len(stored.Schedule) > 0 {
			s.tally.trouble("in the trace's world, " + reason)
			return nil
		}
		if err := s.hireFor(ctx, a); err != nil {
			return err
		}
		t, run, err := s.try(s.sourceFor(ctx, a), plan)
		for tries := 1; err == nil && a.anyOrder.Load() && len(t.found) == 0 && tries < anyOrderRepeats; tries++ {
			t, run, err = s.try(s.sourceFor(ctx, a), plan)
		}
		if err != nil {
			return err
		}
		if t.unplayed != nil {
			s.tally.trouble(diagnose.Trouble(run.History, "the trace no longer applies: "+t.unplayed.Error()))
		}
		if len(stored.Schedule) == 0 {
			s.tally.Schedules = 1
			if len(t.found) == 0 && a.unfit() != "" {
				s.tally.trouble("in the trace's world, " + a.unfit())
			}
		}
		return s.fold(ctx, t)
	})
}

// adoptCase gives the scenario the CRDs and switches that the case needs, and returns its world.
func adoptCase(scenario *model.Scenario, stored *reports.Case, plan model.Schedule) (model.World, error) {
	world := model.World{Own: stored.Own, Input: stored.Input}
	if rivalMoves := len(plan.RivalMoves()); rivalMoves > MaxDepth {
		return world, fmt.Errorf("it has %d moves of the rival, and the limit is %d", rivalMoves, MaxDepth)
	}
	for i, data := range stored.Given {
		o, err := kube.Decode(data)
		if err != nil {
			return world, fmt.Errorf("given object %d: %w", i+1, err)
		}
		world.Given = append(world.Given, o)
	}
	for i, data := range stored.CRDs {
		crd := &backend.CRD{}
		if err := json.Unmarshal(data, crd); err != nil {
			return world, fmt.Errorf("CRD %d: %w", i+1, err)
		}
		// The scenario's own CRD is the one that its subject is written for today.
		if named := func(known *backend.CRD) bool { return known.Name == crd.Name }; !slices.ContainsFunc(scenario.CRDs, named) {
			scenario.CRDs = append(slices.Clip(scenario.CRDs), crd)
			scenario.Implied = slices.DeleteFunc(slices.Clone(scenario.Implied), named)
		}
	}
	scenario.Collector = scenario.Collector || stored.Collector || plan.Has(reports.MoveCollect)
	scenario.StaleReads = scenario.StaleReads || plan.Has(reports.MoveStaleRead)
	scenario.Workloads = scenario.Workloads || stored.Workloads
	scenario.Faults = scenario.Faults || stored.Faults
	scenario.ProtectStrangers = scenario.ProtectStrangers || stored.ProtectStrangers
	return world, nil
}
