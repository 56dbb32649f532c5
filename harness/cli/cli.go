// Package cli is racer's command line. A project gets a racer binary with its
// own scenarios by calling [Main] from a main package.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/internal/controlplane"
	"github.com/racer/racer/internal/sandbox"
	"github.com/racer/racer/internal/subject"
)

// Main runs the command line with the scenarios as its catalog, and exits. Each needs a name of its own.
//
// Unless --workers says otherwise, a scenario runs on all cores at once, so its
// functions must be safe for concurrent use. One with a Reset hook keeps state
// outside the cluster, and gets one worker.
func Main(scenarios ...harness.Scenario) {
	sandbox.Init()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// The first signal ends the search in good order, and a second ends the process.
	context.AfterFunc(ctx, stop)
	a := &app{catalog: scenarios, stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	status := a.execute(ctx, os.Args[1:])
	controlplane.StopShared()
	os.Exit(int(status))
}

// app is one run of the command line.
type app struct {
	catalog               []harness.Scenario
	stdin, stdout, stderr *os.File
	// status is the exit status if no error ends the command.
	status status
}

func (a *app) execute(ctx context.Context, args []string) status {
	root := a.rootCommand()
	root.SetArgs(args)
	err := checkNames(a.catalog)
	if err == nil {
		err = subject.Shielded(func() error { return root.ExecuteContext(ctx) })
	}
	if err != nil {
		a.complain(err)
		return badInput
	}
	return a.status
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   programName(),
		Short: "Find the races in code that writes to Kubernetes",
		Long: `racer puts a rival writer into every gap between the API calls of code that
writes to Kubernetes, and prints the smallest story in which work is destroyed.
It only ever talks to an API server that it has started itself.

Exit status: 0 as expected, 1 an unexpected verdict, 2 bad usage or input, 3 inconclusive.`,
		Version:       versionText(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(usageError)
	root.AddCommand(a.checkCommand(), a.listCommand(), a.runCommand(), a.execCommand(), a.fuzzCommand(), a.guardCommand(), a.replayCommand(), a.reportCommand(), a.doctorCommand())
	return root
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nSee '%s --help'.", err, cmd.CommandPath()) //nolint:staticcheck // It ends in a sentence.
}

func checkNames(catalog []harness.Scenario) error {
	seen := map[string]bool{}
	for _, scenario := range catalog {
		if scenario.Name == "" {
			return errors.New("a scenario of this program has no Name")
		}
		if seen[scenario.Name] {
			return fmt.Errorf("two scenarios are named %q", scenario.Name)
		}
		seen[scenario.Name] = true
	}
	return nil
}
