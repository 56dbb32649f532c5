package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/racer/racer/internal/input/scenariofile"
	"github.com/racer/racer/internal/subject/process"
)

func (a *app) execCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "exec [--given PATH]... [--setup SHELL-COMMAND] -- COMMAND...",
		Short: "Race any program, such as kubectl, helm or a script",
		Long: `Run a command many times against a private API server, with a rival in each gap
between its calls. It gets a KUBECONFIG of its own and an empty standard input.
Exit status 0 is success; any other earns another attempt.`,
		Example: "  " + programName() + " exec --setup 'kubectl apply -f old/' -- kubectl apply -f new/ --prune -l app=demo",
	}
	c, subject := a.newCampaign(cmd, false), addCommandFlags(cmd)
	name := cmd.Flags().String("name", "", "the scenario's `NAME` in reports and baselines (default: the command's first words)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) == 0:
			return usageError(cmd, errors.New("give a command after --"))
		case cmd.ArgsLenAtDash() < 0:
			return usageError(cmd, errors.New("put -- before the command"))
		case cmd.ArgsLenAtDash() > 0:
			return usageError(cmd, fmt.Errorf("%q stands before --: each path needs its own --given, and a set-up goes in quotes", args[0]))
		}
		if err := c.check(); err != nil {
			return err
		}
		file := &scenariofile.File{Name: cmp.Or(*name, nameOfCommand(args)), Command: args}
		t, err := subject.target(file, a.stdin)
		if err != nil {
			return err
		}
		// A name of the user's choosing says that it is the same scenario, however the command changes.
		t.origin = origin{words: []string{*name}}
		if *name == "" {
			t.origin = commandOrigin(file, &t)
		}
		c.run(cmd.Context(), []target{t}, true)
		return nil
	}
	return cmd
}

// commandOrigin holds all that makes one command's scenario differ from another's, and none of its limits.
func commandOrigin(file *scenariofile.File, t *target) origin {
	words := slices.Concat(file.Command, []string{"--setup"}, file.Setup, file.Change, []string{fmt.Sprint(t.Protect, t.Own, t.Ignore, t.ProtectStrangers)})
	for _, given := range file.Given {
		words = append(words, given.Path)
		if given.Path == "-" {
			for _, o := range t.given {
				words = append(words, o.GetKind(), o.GetNamespace(), o.GetName())
			}
		}
	}
	return origin{path: ".", words: words}
}

var subcommandOrScript = regexp.MustCompile(`^([a-z][a-z-]*|[\w./-]*\w\.[a-z]+)$`)

// nameOfCommand gives names such as "kubectl apply" and "bash prune.sh".
func nameOfCommand(words []string) string {
	name := filepath.Base(words[0])
	if len(words) > 1 && !strings.HasPrefix(words[1], "-") && subcommandOrScript.MatchString(words[1]) {
		name += " " + filepath.Base(words[1])
	}
	return name
}

// inOrder returns a command that runs the lines until one fails.
func inOrder(lines []string) scenariofile.Words {
	if len(lines) == 0 {
		return nil
	}
	return slices.Concat(process.Shell(`for line; do sh -c "$line" || exit; done`), []string{"setup"}, lines)
}

// commandFlags say how a command is run and judged. A replay needs them as much as exec does.
type commandFlags struct {
	set                                           *pflag.FlagSet
	protectStrangers, raceHelmRecords, untilQuiet bool
	given, setups, own, protect, ignore, changes  []string
	timeout                                       time.Duration
	attempts, maxCalls                            int
}

func addCommandFlags(cmd *cobra.Command) *commandFlags {
	f := &commandFlags{set: pflag.NewFlagSet("command", pflag.ContinueOnError)}
	f.set.StringArrayVar(&f.given, "given", nil, "start with the objects in `PATH`: a file, a folder, or - for standard input")
	f.set.StringArrayVar(&f.setups, "setup", nil, "run `SHELL-COMMAND` once, unraced; what it leaves counts as given")
	f.set.BoolVar(&f.protectStrangers, "protect-strangers", false, "the command must not change or delete what it, or its set-up, did not create")
	f.set.StringArrayVar(&f.own, "own", nil, "count these given `OBJECTS` as the command's own: labels such as app=demo, or KIND[/NAMESPACE]/NAME")
	f.set.StringArrayVar(&f.protect, "protect", nil, "the command must not change or delete these `OBJECTS`")
	f.set.StringArrayVar(&f.ignore, "ignore", nil, "neither race nor judge these `OBJECTS`")
	f.set.BoolVar(&f.raceHelmRecords, "race-helm-records", false, "do not ignore helm's and kapp's own records")
	f.set.BoolVar(&f.untilQuiet, "until-quiet", false, "the command is a controller, which does not exit: stop it once it is quiet")
	f.set.StringArrayVar(&f.changes, "change", nil, "let the command settle unraced, then run `SHELL-COMMAND`, and race what follows")
	f.set.DurationVar(&f.timeout, "timeout", scenariofile.DefaultTimeout, "the time for one attempt of the command")
	f.set.IntVar(&f.attempts, "attempts", scenariofile.DefaultAttempts, "run a failing command up to `N` times")
	f.set.IntVar(&f.maxCalls, "max-calls", scenariofile.DefaultMaxCalls, "end a run after `N` API calls")
	cmd.Flags().AddFlagSet(f.set)
	return f
}

// words spells those of the flags that were set.
func (f *commandFlags) words() []string {
	return flagWords(f.set, func(string) bool { return true })
}

// target completes the file with the flags.
func (f *commandFlags) target(file *scenariofile.File, stdin io.Reader) (target, error) {
	file.ProtectStrangers, file.RaceHelmRecords = f.protectStrangers, f.raceHelmRecords
	file.UntilQuiet, file.Setup, file.Change = f.untilQuiet, inOrder(f.setups), inOrder(f.changes)
	for _, path := range f.given {
		file.Given = append(file.Given, scenariofile.Manifest{Path: path})
	}
	file.Timeout, file.Attempts, file.MaxCalls = f.timeout.String(), &f.attempts, &f.maxCalls
	for _, group := range []struct {
		flag string
		from []string
		into *[]scenariofile.Selector
	}{{"own", f.own, &file.Own}, {"protect", f.protect, &file.Protect}, {"ignore", f.ignore, &file.Ignore}} {
		for _, text := range group.from {
			selector, err := scenariofile.ParseSelector(text)
			if err != nil {
				return target{}, fmt.Errorf("--%s %q: %w", group.flag, text, err)
			}
			*group.into = append(*group.into, selector)
		}
	}
	scenario, err := file.Scenario(stdin)
	if err != nil {
		return target{}, err
	}
	tail := append([]string{"--"}, file.Command...)
	makesWorld := func(name string) bool { return name == "given" || name == "setup" }
	return target{
		Scenario: scenarioOf(scenario), isCommand: true, given: scenario.Given, inSearch: tail, worldWords: flagWords(f.set, makesWorld),
		inReplay: append(flagWords(f.set, func(name string) bool { return !makesWorld(name) }), tail...),
	}, nil
}
