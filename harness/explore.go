package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/racer/racer/internal/controlplane"
	"github.com/racer/racer/internal/explore"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/subject"
	"github.com/racer/racer/reports"
)

// Explore searches the scenario for races and returns what it found. An error
// means that the scenario or an option is not valid, or that the backend cannot
// start. If the context ends, the result holds what was found until then.
func Explore(ctx context.Context, scenario Scenario, options ...Option) (*reports.Result, error) {
	result, err := scenario.run(ctx, options, func(spec *model.Scenario, settings *settings) (*reports.Result, error) {
		return explore.Explore(ctx, spec, settings.Options)
	})
	if err != nil || scenario.instead != nil {
		return result, err
	}
	result.Expected, result.ExpectedDeeper = scenario.Expect, scenario.ExpectDeeper
	return result, nil
}

// Replay runs the world and schedule of a trace with the scenario's subject,
// moves and checks. It is clean if the subject has been mended, and
// inconclusive if the subject no longer makes the calls that the trace names.
func Replay(ctx context.Context, scenario Scenario, trace *reports.Trace, options ...Option) (*reports.Result, error) {
	if trace == nil {
		return nil, errors.New("there is no trace to replay")
	}
	if scenario.Name == "" {
		scenario.Name = trace.Scenario
	}
	scenario.Instances = max(scenario.Instances, trace.Case.Instances)
	result, err := scenario.run(ctx, options, func(spec *model.Scenario, settings *settings) (*reports.Result, error) {
		return explore.Replay(ctx, spec, &trace.Case, settings.Options)
	})
	if err != nil || scenario.instead != nil {
		return result, err
	}
	result.ExpectedDeeper = slices.Concat(scenario.Expect, scenario.ExpectDeeper)
	if slices.Contains(result.ExpectedDeeper, trace.Finding.Kind) && trace.Finding.Allowed == "" {
		result.Expected = []reports.Kind{trace.Finding.Kind}
	}
	return result, nil
}

// run does what Explore and Replay share.
func (s *Scenario) run(ctx context.Context, options []Option, work func(*model.Scenario, *settings) (*reports.Result, error)) (result *reports.Result, err error) {
	settings, err := newSettings(options)
	if err != nil {
		return nil, err
	}
	var baseline *reports.Baseline
	if settings.baseline != "" {
		if baseline, err = reports.LoadBaseline(settings.baseline); err != nil {
			return nil, err
		}
	}
	err = subject.Shielded(func() (err error) {
		if s.instead != nil {
			if result, err = s.instead(ctx); err == nil {
				result.Name, result.Expected = s.Name, s.Expect
			}
			return err
		}
		spec, err := s.compile(settings)
		if err != nil {
			return err
		}
		if result, err = work(spec, settings); err == nil && settings.confirm {
			confirm(ctx, spec, result)
		}
		return err
	})
	switch {
	case s.Backend == Envtest && errors.Is(err, controlplane.ErrMissing):
		return &reports.Result{Name: s.Name, Backend: string(Envtest), Verdict: reports.NotRun, Reason: err.Error(), Findings: []reports.Finding{}}, nil
	case err != nil && s.Name == "":
		return nil, fmt.Errorf("scenario: %w", err)
	case err != nil:
		return nil, fmt.Errorf("scenario %s: %w", s.Name, err)
	}
	baseline.Apply(result)
	return result, nil
}

// confirm replays each finding on a real server.
func confirm(ctx context.Context, spec *model.Scenario, result *reports.Result) {
	onEnvtest := *spec
	onEnvtest.Backend = string(Envtest)
	for i := range result.Findings {
		finding := &result.Findings[i]
		finding.Confirmation = &reports.Confirmation{Confirmed: true}
		if result.Backend == string(Envtest) {
			continue
		}
		again, err := explore.Replay(ctx, &onEnvtest, finding.Case, explore.Options{})
		switch {
		case err != nil:
			finding.Confirmation = &reports.Confirmation{Reason: err.Error()}
		case slices.ContainsFunc(again.Findings, func(f reports.Finding) bool { return f.Kind == finding.Kind }):
		case again.Reason != "":
			finding.Confirmation = &reports.Confirmation{Reason: again.Reason}
		default:
			finding.Confirmation = &reports.Confirmation{Reason: "the same schedule does not show it on a real API server"}
		}
	}
}
