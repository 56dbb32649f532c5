package cli

import (
	"cmp"
	"context"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/internal/input/scenariofile"
	"github.com/racer/racer/internal/subject/process"
)

// scenarioOf converts what a scenario file, or the flags of exec, describe.
func scenarioOf(from *scenariofile.Scenario) harness.Scenario {
	f := &from.File
	on := func(setting *bool) bool { return *cmp.Or(setting, new(f.HasController())) }
	s := harness.Scenario{
		Name: f.Name, Description: f.Description, OnlyMoves: f.OnlyMoves,
		SubjectOnly: selectorsOf(f.SubjectOnly), Ignore: selectorsOf(f.Ignore),
		Protect: selectorsOf(f.Protect), ProtectStrangers: f.ProtectStrangers, Own: selectorsOf(f.Own),
		Expect: f.Expect, ExpectDeeper: f.ExpectDeeper,
		Faults: on(f.Faults), GarbageCollector: on(f.Collector), CollectorInGaps: f.CollectorInGaps,
		Backend: harness.Backend(f.Backend), Attempts: *f.Attempts, Timeout: from.Timeout, MaxCalls: *f.MaxCalls,
		Workloads: on(f.Workloads), RaceToolRecords: f.RaceHelmRecords, Instances: *cmp.Or(f.Instances, new(0)), Subject: subjectOf(from.Subject),
	}
	for i, peer := range from.Peers {
		s.Peers = append(s.Peers, harness.Peer{Name: f.Peers[i].Name, Subject: subjectOf(peer)})
	}
	if from.Change != nil {
		s.Change = func(ctx context.Context, env *harness.Env) error { return from.Change.RunSetup(ctx, env.Config) }
	}
	if from.Setup != nil {
		s.Setup = func(ctx context.Context, env *harness.Env) error { return from.Setup.RunSetup(ctx, env.Config) }
	}
	if f.StaleReads {
		s.StaleReads = harness.On
	}
	for _, o := range from.Given {
		s.Given = append(s.Given, o.Unstructured)
	}
	for _, move := range from.Moves {
		s.Moves = append(s.Moves, harness.Move{Name: move.Name, Do: func(ctx context.Context, env *harness.Env) error { return move.Do(ctx, env.Client) }})
	}
	for _, allowance := range f.Allow {
		s.Allow = append(s.Allow, harness.Allowance{Kind: allowance.Kind, On: harness.Selector(allowance.Objects), Reason: allowance.Reason})
	}
	return s
}

func selectorsOf(from []scenariofile.Selector) []harness.Selector {
	var selectors []harness.Selector
	for _, selector := range from {
		selectors = append(selectors, harness.Selector(selector))
	}
	return selectors
}

func subjectOf(command *process.Command) func(context.Context, *harness.Env) error {
	return func(ctx context.Context, env *harness.Env) error {
		output, err := command.Run(ctx, env.Config)
		env.Record(output...)
		return err
	}
}
