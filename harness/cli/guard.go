package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/internal/controlplane"
	"github.com/racer/racer/reports"
)

func (a *app) guardCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "guard FILE...",
		Short: "Show who can delete an object that admission policies protect",
		Long: `Install policies, CRDs and sample objects on a real API server that racer starts,
try every way to delete each protected object as each user, and print the table.
FILE is a file or folder of manifests, or - for standard input.
With --expect, a cell that differs from the file is a finding.`,
		Example: "  helm template demo ./chart --include-crds | " + programName() + " guard - samples.yaml --user janitor --user on-call,ops",
	}
	flags := addGuardFlags(cmd)
	var out output
	out.addTo(cmd, "save the JSON report in `DIR`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return usageError(cmd, errors.New("name the manifests of a policy and its sample objects, or - for standard input"))
		}
		if err := out.prepare(cmd.Flags()); err != nil {
			return err
		}
		plan, err := flags.plan(cmd, args, a.stdin)
		if err != nil {
			return err
		}
		report := &reports.Report{Version: reports.Version}
		for _, s := range plan.surveys {
			a.say("Trying each way to delete %s as %s", s.object, counted(len(s.guard.Users), "user"))
			result, err := s.run(cmd.Context())
			if err != nil {
				return err
			}
			result.Name, result.Notes = flags.name+" "+s.object, append(result.Notes, plan.world.Notes...)
			result.Origin = origin{path: ".", words: args}.digest(out.folder)
			if result.Search != nil {
				result.Search.Source = origin{path: ".", words: args}.digest(".")
			}
			for i := range result.Findings {
				result.Findings[i].Replay = commandToGuardAgain(cmd, args)
			}
			report.Scenarios = append(report.Scenarios, result)
		}
		trouble := slices.Concat(out.applyBaseline(a, report), out.saveReport(a, report, nil))
		if flags.newExpected != "" {
			trouble = append(trouble, plan.record(a, flags.newExpected, report)...)
		}
		if out.format == "text" && !plan.judges() && !slices.ContainsFunc(report.Scenarios, hasNoTable) {
			out.write = plan.writeTables
		}
		a.conclude(&out, report, true, trouble)
		return nil
	}
	return cmd
}

func commandToGuardAgain(cmd *cobra.Command, args []string) []string {
	leftOut := []string{"format", "out", "baseline", "write-baseline", "write-expect"}
	words := slices.Concat(invocation(), []string{"guard"}, flagWords(cmd.Flags(), func(name string) bool { return !slices.Contains(leftOut, name) }))
	for _, path := range args {
		if path != "-" {
			path = asArgument(path)
		}
		words = append(words, path)
	}
	return words
}

func hasNoTable(result *reports.Result) bool { return result.DeletionTable == nil }

// writeTables leaves out the verdict, since "clean" would mislead where nothing was judged.
func (p *guardPlan) writeTables(report *reports.Report, w io.Writer, _ reports.TextOptions) error {
	text := ""
	for _, result := range report.Scenarios {
		text += result.DeletionTable.String() + "\n\n"
	}
	for _, note := range p.world.Notes {
		text += "Note: " + note + "\n"
	}
	_, err := fmt.Fprintln(w, inert(text))
	return err
}

// run returns the object's table, judged if any outcome is wanted.
func (s *survey) run(ctx context.Context) (*reports.Result, error) {
	result, err := s.judge(ctx)
	switch {
	case errors.Is(err, controlplane.ErrMissing):
		result = &reports.Result{Verdict: reports.NotRun, Reason: err.Error()}
	case err != nil && ctx.Err() != nil:
		result = &reports.Result{Verdict: reports.Inconclusive, Reason: "it was stopped before the table was complete"}
	case err != nil:
		t := target{given: s.given}
		return nil, fmt.Errorf("%s: %w", s.object, t.explain(err))
	}
	if result.Verdict == reports.NotRun && findControlPlane() == nil {
		result.Notes = append(result.Notes, "the paths delete, collection, break-glass and crd need no kube-controller-manager: choose them with --path")
	}
	result.Backend = cmp.Or(result.Backend, string(harness.Envtest))
	return result, nil
}

func (s *survey) judge(ctx context.Context) (*reports.Result, error) {
	if len(s.wants) > 0 {
		return harness.Explore(ctx, s.guard.Scenario(s.wants...))
	}
	table, err := s.guard.Table(ctx)
	if err != nil {
		return nil, err
	}
	stored := &reports.DeletionTable{Object: table.Object}
	for _, d := range table.Deletions {
		stored.Deletions = append(stored.Deletions, reports.Deletion{User: d.User, Path: string(d.Path), Outcome: string(d.Outcome), Reason: d.Reason})
	}
	return &reports.Result{
		Verdict: reports.Clean, Schedules: len(stored.Deletions), DeletionTable: stored,
		Notes: []string{stored.String(), "no outcome was expected, so this table could not fail: see --expect"},
	}, nil
}
