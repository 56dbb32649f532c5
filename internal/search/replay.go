package search

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/explain"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/runner"
	"github.com/racer/racer/internal/terms"
	"github.com/racer/racer/reports"
)

// These start the reason of a replay that the subject has outgrown.
const (
	outdatedTrace = "the trace no longer applies: "
	unfitTrace    = "in the trace's world, "
)

// Replay runs a stored case with the scenario's subject.
func Replay(ctx context.Context, scenario *model.Scenario, stored *reports.Case, options Options) (*reports.Result, error) {
	own := *scenario
	world, plan, err := openCase(ctx, &own, stored)
	if err != nil {
		return nil, err
	}
	own.Plain = nil
	options = Options{Workers: options.Workers, Launcher: options.Launcher, Depth: depthOf(stored), WholeStories: options.WholeStories, FailOnTakes: options.FailOnTakes, FailOnLoses: options.FailOnLoses}
	return within(ctx, &own, options, func(s *search, ctx context.Context) error {
		s.asIs = true
		w, err := s.prepare(ctx, world, false, runner.Undisturbed)
		if err != nil {
			return err
		}
		if err := s.refuseUnknownKinds(); err != nil {
			return err
		}
		s.tally.noteWorld(w)
		if reason := w.unfit(); reason != "" && len(stored.Schedule) > 0 {
			s.tally.trouble(unfitTrace + reason)
			return nil
		}
		if err := s.growFor(ctx, w); err != nil {
			return err
		}
		t, run, err := s.try(s.sourceFor(ctx, w), plan)
		for tries := 1; err == nil && (w.anyOrder.Load() || w.chooses.Load()) && len(t.found) == 0 && tries < anyOrderRepeats; tries++ {
			t, run, err = s.try(s.sourceFor(ctx, w), plan)
		}
		if err != nil {
			return err
		}
		if t.unplayed != nil {
			s.tally.trouble(explain.Trouble(run.History, outdatedTrace+t.unplayed.Error()))
		}
		if len(stored.Schedule) == 0 {
			s.tally.Schedules = 1
			if len(t.found) == 0 && w.unfit() != "" {
				s.tally.trouble(unfitTrace + w.unfit())
			}
		}
		return s.fold(ctx, t)
	})
}

// openCase returns the world and the schedule of a case, with the values of Secrets back in them.
func openCase(ctx context.Context, scenario *model.Scenario, stored *reports.Case) (model.World, model.Schedule, error) {
	if i := slices.IndexFunc(scenario.Others, func(w model.World) bool { return w.Name == stored.World }); i >= 0 {
		scenario.Plain = &scenario.Others[i]
	}
	scenario.Others = nil
	var whole *model.World
	if len(stored.Secrets) > 0 {
		source, err := worldOf(ctx, scenario, stored.WorldSeed)
		if err == nil {
			stored, err = explain.Restore(*stored, source)
		}
		if err != nil {
			return model.World{}, nil, fmt.Errorf("a trace holds no Secret values and %w, but %w", ErrNeedsSecrets, err)
		}
		whole = &source
	}
	plan := scheduleOf(stored.Schedule)
	world, err := adoptCase(scenario, stored, plan)
	if err != nil {
		return world, nil, fmt.Errorf("the trace's case: %w", err)
	}
	world.Seed, world.Whole = stored.WorldSeed, cmp.Or(whole, new(world))
	return world, plan, nil
}

// adoptCase gives the scenario the CRDs and switches that the case needs, and returns its world.
func adoptCase(scenario *model.Scenario, stored *reports.Case, plan model.Schedule) (model.World, error) {
	world := model.World{Own: stored.Own, Input: stored.Input, Name: stored.World, Steps: stored.Steps}
	if len(world.Steps) == 0 && scenario.Plain != nil && !scenario.RacesStart {
		// Older traces do not name the Change.
		world.Steps = scenario.Plain.Steps
	}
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
	scenario.Collector = scenario.Collector || stored.Collector || plan.Has(terms.MoveCollect)
	scenario.StaleReads = scenario.StaleReads || plan.Has(terms.MoveStaleRead)
	scenario.Workloads = scenario.Workloads || stored.Workloads
	scenario.Faults = scenario.Faults || stored.Faults
	scenario.ProtectStrangers = scenario.ProtectStrangers || stored.ProtectStrangers
	return world, nil
}
