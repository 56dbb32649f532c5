package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/internal/input/scenariofile"
	"github.com/racer/racer/internal/search"
	"github.com/racer/racer/reports"
)

func (a *app) replayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay TRACE [FILE | FOLDER | -- COMMAND...]",
		Short: "Run the world and schedule of a trace again",
		Long: `Run the world and schedule of a trace again, on the trace's backend unless
--backend names another. It is clean once the subject has been mended. If
the fix has removed a call that the trace names, a search takes its place.

A trace holds no Secret values. It takes them from the scenario or, for a command
after --, from --given and --setup.

A trace alone never makes racer run a command. For the trace of a command, name
its scenario file, or give the command after --. For a trace of check, name the
project's folder.`,
	}
	var (
		server serverFlags
		out    output
	)
	server.addTo(cmd, "")
	out.addTo(cmd, "save a trace of each finding in `DIR`")
	subject, project := addCommandFlags(cmd), addProjectFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 || cmd.ArgsLenAtDash() == 0 {
			return usageError(cmd, errors.New("name a trace to replay; --out saves them"))
		}
		trace, err := reports.LoadTrace(args[0])
		if err != nil {
			return err
		}
		server.backend = cmp.Or(server.backend, trace.Backend, string(harness.Fake))
		if err := cmp.Or(server.check(cmd.Flags()), out.prepare(cmd.Flags())); err != nil {
			return err
		}
		t, err := a.replayTarget(cmd, args[1:], trace, subject, project)
		if err != nil {
			return err
		}
		result, err := harness.Replay(search.SharingSecrets(cmd.Context(), &t.secrets), t.Scenario, trace, server.options(&t)...)
		if errors.Is(err, search.ErrNeedsSecrets) && cmd.ArgsLenAtDash() > 0 {
			err = fmt.Errorf("%w\nPass the same --given and --setup as to exec.", err) //nolint:staticcheck // It ends in a sentence.
		}
		if err != nil {
			return fmt.Errorf("replaying %s: %w", args[0], err)
		}
		result.Origin = trace.Origin
		for i := range result.Findings {
			result.Findings[i].Replay = t.replayWords(args[0], trace)
		}
		report := &reports.Report{Version: reports.Version, Scenarios: []*reports.Result{result}}
		trouble := out.applyBaseline(a, report)
		trouble = append(trouble, out.saveTraces(result, &t)...)
		a.conclude(&out, report, true, trouble)
		return nil
	}
	return cmd
}

// replayTarget finds the subject, given the arguments after the trace.
func (a *app) replayTarget(cmd *cobra.Command, args []string, trace *reports.Trace, subject *commandFlags, project *projectFlags) (target, error) {
	switch dash := cmd.ArgsLenAtDash(); {
	case dash == 1 && len(args) > 0:
		return subject.target(&scenariofile.File{Name: trace.Scenario, Command: args}, a.stdin)
	case dash > 0 || len(args) > 1:
		return target{}, usageError(cmd, errors.New("after the trace comes one scenario file, a project's folder, or -- and a command"))
	case len(subject.words()) > 0:
		return target{}, usageError(cmd, fmt.Errorf("%s is for a command after --", subject.words()[0]))
	case len(args) == 1 && isFolder(args[0]):
		return a.projectTarget(cmd.Context(), args[0], project)
	case len(args) == 1:
		return fileTarget(args[0])
	}
	i := slices.IndexFunc(a.catalog, func(s harness.Scenario) bool { return s.Name == trace.Scenario })
	if i < 0 {
		return target{}, fmt.Errorf("the trace is of %q, which is no scenario of this program. "+
			"A trace alone never runs a command: name its scenario file or its project's folder, or give the command after --", trace.Scenario)
	}
	return catalogTarget(a.catalog[i]), nil
}

func (t *target) replayWords(path string, trace *reports.Trace) []string {
	words := slices.Concat(invocation(), []string{"replay", asArgument(path)})
	if len(trace.Case.Secrets) > 0 {
		words = append(words, t.worldWords...)
	}
	return t.withoutSecrets(append(words, t.inReplay...))
}
