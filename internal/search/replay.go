package search

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/runner"
	"github.com/racer/racer/internal/story"
	"github.com/racer/racer/reports"
)

// Replay runs a stored case with the scenario's subject.
func Replay(ctx context.Context, scenario *Spec, stored *reports.Case) (*reports.Result, error) {
	spec := *scenario
	premise, err := adoptCase(&spec, stored)
	if err != nil {
		return nil, fmt.Errorf("the trace's case: %w", err)
	}
	spec.Plain = nil
	return within(ctx, &spec, Options{}, func(s *search, ctx context.Context) error {
		s.asIs = true
		w := s.workers[0]
		if premise.Given, err = w.Cluster.Scoped(ctx, premise.Given); err != nil {
			return err
		}
		a, err := s.prepare(ctx, w, premise, false)
		if err != nil {
			return err
		}
		if reason := a.unfit(); reason != "" && len(stored.Schedule) > 0 {
			s.tally.trouble("in the trace's world, " + reason)
			return nil
		}
		t, run, err := s.try(ctx, w, a, stored.Schedule)
		if err != nil {
			return err
		}
		if t.unplayed != nil {
			s.tally.trouble(story.Trouble(run.History, "the trace no longer applies: "+t.unplayed.Error()))
		}
		if len(stored.Schedule) == 0 {
			if s.tally.Schedules = 1; len(t.causes) == 0 && a.unfit() != "" {
				s.tally.trouble("in the trace's world, " + a.unfit())
			}
		}
		return s.fold(ctx, t)
	})
}

// adoptCase gives the spec the CRDs and switches that the case needs, and returns its premise.
func adoptCase(spec *Spec, stored *reports.Case) (runner.Premise, error) {
	premise := runner.Premise{Own: stored.Own, Input: stored.Input}
	if rivalMoves := len(runner.RivalMoves(stored.Schedule)); rivalMoves > MaxDepth {
		return premise, fmt.Errorf("it has %d moves of the rival, and the limit is %d", rivalMoves, MaxDepth)
	}
	for i, data := range stored.Given {
		o, err := kube.Decode(data)
		if err != nil {
			return premise, fmt.Errorf("given object %d: %w", i+1, err)
		}
		premise.Given = append(premise.Given, o)
	}
	for i, data := range stored.CRDs {
		crd := &backend.CRD{}
		if err := json.Unmarshal(data, crd); err != nil {
			return premise, fmt.Errorf("CRD %d: %w", i+1, err)
		}
		// The scenario's own CRD is the one that its subject is written for today.
		if named := func(known *backend.CRD) bool { return known.Name == crd.Name }; !slices.ContainsFunc(spec.CRDs, named) {
			spec.CRDs = append(slices.Clip(spec.CRDs), crd)
			spec.Implied = slices.DeleteFunc(slices.Clone(spec.Implied), named)
		}
	}
	has := func(kind reports.MoveKind) bool {
		return slices.ContainsFunc(stored.Schedule, func(event reports.Event) bool { return event.Move.Kind == kind })
	}
	spec.Run.Collector = spec.Run.Collector || stored.Collector || has(reports.MoveCollect)
	spec.Run.Stale = spec.Run.Stale || has(reports.MoveStaleRead)
	spec.Rules.Faults = spec.Rules.Faults || stored.Faults
	spec.Rules.ProtectStrangers = spec.Rules.ProtectStrangers || stored.ProtectStrangers
	return premise, nil
}
