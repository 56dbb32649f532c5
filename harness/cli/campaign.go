package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/internal/search"
	"github.com/racer/racer/reports"
)

// campaign is the search of some scenarios, one after another: what run, exec and fuzz share.
type campaign struct {
	*app
	cmd     *cobra.Command
	server  serverFlags
	budget  budgetFlags
	output  output
	shard   *reports.Shard
	fuzzing bool
}

func (a *app) newCampaign(cmd *cobra.Command, fuzzing bool) *campaign {
	c := &campaign{app: a, cmd: cmd, fuzzing: fuzzing}
	c.server.addTo(cmd, harness.Fake)
	c.output.addTo(cmd, "save a trace of each finding, and the JSON report, in `DIR`")
	if fuzzing {
		c.budget.addTo(cmd, 0, 0, "seed the worlds and schedules with `N` (default: a new one, or 1 with --shard)")
	} else {
		c.budget.addTo(cmd, 1, 1, "seed the generated worlds with `N`")
	}
	cmd.Flags().String("shard", "", "run part `I/N` of the search, counting from 0; with N alone, I is $"+indexVariable)
	addSwitches(cmd)
	return c
}

func (c *campaign) check() (err error) {
	flags := c.cmd.Flags()
	if err := cmp.Or(c.budget.check(flags), c.server.check(flags)); err != nil {
		return err
	}
	if shard := flags.Lookup("shard"); shard.Changed {
		if c.shard, err = parseShard(shard.Value.String()); err != nil {
			return fmt.Errorf("--shard %q: %w", shard.Value, err)
		}
	}
	return c.output.prepare(flags)
}

// run searches the targets and reports. They are named unless they are the whole catalog.
func (c *campaign) run(ctx context.Context, targets []target, named bool) {
	report := &reports.Report{Version: reports.Version}
	var refusals []error
	progress := c.startProgress(len(targets))
	deadline := time.Now().Add(c.budget.duration)
	for i := range targets {
		t := &targets[i]
		applySwitches(c.cmd.Flags(), &t.Scenario)
		var share time.Duration
		if c.budget.duration > 0 {
			share = max(time.Until(deadline)/time.Duration(len(targets)-i), time.Millisecond)
		}
		progress.begin(t.Name)
		result, err := c.search(search.SharingSecrets(ctx, &t.secrets), t, share, len(targets) > 1, progress.update)
		for err == nil && t.instead != nil {
			var other *target
			if other, err = t.instead(ctx); other == nil || err != nil {
				break
			}
			*t = *other
			applySwitches(c.cmd.Flags(), &t.Scenario)
			result, err = c.search(search.SharingSecrets(ctx, &t.secrets), t, share, false, progress.update)
		}
		if err != nil {
			refusals = append(refusals, err)
			result = c.noVerdict(t, t.secrets.Hide(err.Error())[0])
		}
		t.label(result, c.output.folder)
		progress.end(result)
		report.Scenarios = append(report.Scenarios, result)
	}
	progress.close()

	if len(refusals) < len(targets) {
		c.deliver(report, targets, named)
	}
	for _, err := range refusals {
		c.complain(err)
		c.status = badInput
	}
}

// search explores one target. If shared, its time is a share of the campaign's.
func (c *campaign) search(ctx context.Context, t *target, share time.Duration, shared bool, progress func(harness.Status)) (*reports.Result, error) {
	if ctx.Err() != nil {
		return c.noVerdict(t, "interrupted before its turn"), nil //nolint:nilerr // Ctrl-C leaves a whole report.
	}
	options := append(c.server.options(t), harness.WithSeed(c.budget.seed), harness.WithRuns(c.budget.runs), harness.WithStatus(progress))
	if c.budget.exhaustive {
		options = append(options, harness.WithExhaustive())
	}
	if c.shard != nil {
		options = append(options, harness.WithShard(c.shard.Index, c.shard.Count))
	}
	if c.fuzzing {
		options = append(options, harness.WithFuzzing())
	}
	result, err := harness.Explore(ctx, t.Scenario, append(options, harness.WithDepth(c.budget.depth), harness.WithDuration(share))...)
	if err == nil && starved(result) && shared && share > 0 && ctx.Err() == nil {
		// Having many neighbours must not cost a scenario its verdict.
		result, err = harness.Explore(ctx, t.Scenario, append(options, harness.WithDepth(1))...)
	}
	if err != nil {
		return nil, t.explain(err)
	}
	if starved(result) && result.Reason == "" {
		result.Reason = "the budget ran out before the expected findings could be ruled out"
		if result.Verdict == reports.Clean {
			result.Verdict = reports.Inconclusive
		}
	}
	if result.Verdict == reports.NotRun {
		result.Shard = c.shard
	}
	return result, nil
}

// starved reports whether the budget ended the one-move search too early for a verdict.
func starved(result *reports.Result) bool {
	return result.Coverage.Left > 0 && len(result.Unexpected()) == 0 && (result.Schedules == 0 || len(result.Missing()) > 0)
}

func (c *campaign) noVerdict(t *target, reason string) *reports.Result {
	return &reports.Result{
		Name: t.Name, Backend: cmp.Or(string(t.Backend), c.server.backend), Verdict: reports.Inconclusive, Reason: reason, Shard: c.shard,
	}
}

func (c *campaign) deliver(report *reports.Report, targets []target, named bool) {
	trouble := c.output.applyBaseline(c.app, report)
	for i, result := range report.Scenarios {
		// The search knew nothing of the baseline, and took any finding for its verdict.
		if mustEnd := targets[i].whole || c.budget.duration > 0 && !c.fuzzing; mustEnd && result.Coverage.Left > 0 && result.Reason == "" && len(result.Unexpected()) == 0 &&
			slices.ContainsFunc(result.Findings, func(f reports.Finding) bool { return f.Baselined }) {
			result.Reason = "the budget ran out before the search had ended, and it found nothing new. A part of a search is no pass"
		}
		for j := range result.Findings {
			result.Findings[j].Replay = targets[i].withoutSecrets(c.commandToGetTrace(&targets[i], result))
		}
		trouble = append(trouble, c.output.saveTraces(result, &targets[i])...)
	}
	trouble = append(trouble, c.output.saveReport(c.app, report, c.shard)...)
	c.conclude(&c.output, report, named, trouble)
}

// commandToGetTrace returns a command that repeats the search of one target and saves its traces.
func (c *campaign) commandToGetTrace(t *target, result *reports.Result) []string {
	leftOut := []string{"format", "out", "baseline", "write-baseline", "confirm", "duration", "runs", "shard"}
	var budget []string
	if c.fuzzing {
		leftOut = append(leftOut, "seed")
		budget = []string{"--seed", strconv.FormatInt(c.budget.seed, 10)}
	}
	if c.fuzzing || result.Coverage.Left > 0 {
		budget = append(budget, "--runs", strconv.Itoa(max(1, result.Schedules)))
	}
	if c.shard != nil {
		budget = append(budget, "--shard", shardText(c.shard))
	}
	kept := flagWords(c.cmd.Flags(), func(name string) bool { return !slices.Contains(leftOut, name) })
	return slices.Concat(invocation(), []string{c.cmd.Name()}, kept, budget, []string{"--out", "racer-out"}, t.inSearch)
}
