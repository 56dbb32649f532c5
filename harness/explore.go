package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/racer/racer/internal/controlplane"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/search"
	"github.com/racer/racer/internal/subject"
	"github.com/racer/racer/reports"
)

// Explore searches the scenario for races and returns what it found. An error
// means that the scenario or an option is not valid, or that the backend cannot
// start. If the context ends, the result holds what was found until then.
func Explore(ctx context.Context, scenario Scenario, options ...Option) (*reports.Result, error) {
	return scenario.once("", options, func(options []Option) (*reports.Result, error) { return exploreOnce(ctx, scenario, options) })
}

func exploreOnce(ctx context.Context, scenario Scenario, options []Option) (*reports.Result, error) {
	result, err := scenario.run(ctx, options, func(spec *model.Scenario, settings *settings) (*reports.Result, error) {
		result, err := search.Explore(ctx, spec, settings.Options)
		if err == nil {
			result.Search = searchOf(spec, settings)
		}
		return result, err
	})
	if err != nil || scenario.instead != nil {
		return result, err
	}
	result.Expected, result.ExpectedDeeper = scenario.Expect, scenario.ExpectDeeper
	return result, nil
}

// Replay runs the world and schedule of a trace with the scenario's subject,
// moves and checks, and with the values that the scenario's Secrets have now. It is clean if the subject has been mended.
//
// If the subject no longer makes the calls that the trace names, the result is that of a search as
// deep as the trace, and a note says whether the trace can go. It is inconclusive unless that search is whole.
func Replay(ctx context.Context, scenario Scenario, trace *reports.Trace, options ...Option) (*reports.Result, error) {
	return scenario.once("", options, func(options []Option) (*reports.Result, error) { return replayOnce(ctx, scenario, trace, options) })
}

func replayOnce(ctx context.Context, scenario Scenario, trace *reports.Trace, options []Option) (*reports.Result, error) {
	if trace == nil {
		return nil, errors.New("there is no trace to replay")
	}
	if scenario.Name == "" {
		scenario.Name = trace.Scenario
	}
	scenario.Instances = max(scenario.Instances, trace.Case.Instances)
	// What is on only by default would move the gaps of a trace that was made without it.
	scenario.NoWorkloads = !scenario.Workloads
	scenario.NoGarbageCollector = !scenario.GarbageCollector && !scenario.CollectorInGaps
	result, err := scenario.run(ctx, options, func(spec *model.Scenario, settings *settings) (*reports.Result, error) {
		return replay(ctx, spec, trace, settings)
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

func replay(ctx context.Context, spec *model.Scenario, trace *reports.Trace, settings *settings) (*reports.Result, error) {
	result, err := search.Replay(ctx, spec, &trace.Case, settings.Options)
	switch {
	case err != nil:
		return nil, err
	case search.Outdated(result):
		if result, err = search.SearchInstead(ctx, spec, trace, result, settings.Options); err != nil {
			return nil, err
		}
	default:
		settings.replayed = &trace.Case
	}
	if trace.Version < reports.TraceVersion && search.ShowsSecrets(&trace.Case) {
		result.Notes = append(result.Notes, oldSecretsNote)
	}
	result.Search = searchOf(spec, settings)
	result.Search.OneCase = true
	return result, nil
}

const oldSecretsNote = "The trace is of an older racer, and holds the values of Secrets. If they are real, change them, and delete the file."

// searchOf says what a baseline must know of a search, to tell which of its entries that could have shown.
func searchOf(spec *model.Scenario, settings *settings) *reports.Search {
	made := &reports.Search{
		Depth: max(1, settings.Depth), OnlyMoves: spec.OnlyMoves,
		Budgeted: settings.Runs > 0 || settings.Duration > 0, OneCase: settings.single(),
	}
	if made.Budgeted && settings.Depth == 0 || settings.Picks != nil {
		made.Depth = search.MaxDepth
	}
	for name, on := range map[string]bool{
		"faults": spec.Faults, "stale-reads": spec.StaleReads, "collector": spec.Collector, "collector-in-gaps": spec.CollectorInGaps,
		"workloads": spec.Workloads, "protect-strangers": spec.ProtectStrangers, "exhaustive": settings.Exhaustive,
	} {
		if on {
			made.Switches = append(made.Switches, name)
		}
	}
	for _, other := range spec.Subjects[1:] {
		made.Switches = append(made.Switches, "with "+other.Name)
	}
	slices.Sort(made.Switches)
	return made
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
				result.Name, result.Expected, result.Search = s.Name, s.Expect, &reports.Search{}
			}
			return err
		}
		settings.Known = func(f reports.Finding) bool {
			alone := &reports.Result{Name: s.Name, Findings: []reports.Finding{f}}
			baseline.Apply(alone)
			return alone.Findings[0].Baselined
		}
		spec, err := s.compile(settings)
		if err != nil {
			return err
		}
		if settings.worldSeed != nil {
			spec.Plain.Seed = settings.worldSeed
		}
		if result, err = work(spec, settings); err == nil && settings.confirm {
			confirm(ctx, spec, result, settings)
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

// confirm replays each finding on a real server, from its own case unless it comes of replaying one.
func confirm(ctx context.Context, spec *model.Scenario, result *reports.Result, settings *settings) {
	onEnvtest := *spec
	onEnvtest.Backend = string(Envtest)
	for i := range result.Findings {
		finding := &result.Findings[i]
		finding.Confirmation = &reports.Confirmation{Confirmed: true}
		if result.Backend == string(Envtest) {
			continue
		}
		if settings.Progress != nil {
			settings.Progress(search.Status{Schedules: result.Schedules, Findings: len(result.Findings), Replaying: finding.ID})
		}
		again, err := search.Replay(ctx, &onEnvtest, cmp.Or(settings.replayed, finding.Case), search.Options{Launcher: settings.Launcher})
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
