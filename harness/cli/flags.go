package cli

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/internal/search"
	"github.com/racer/racer/reports"
)

// choice is a flag that takes one of a few words.
type choice struct {
	value *string
	words []string
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return strings.Join(c.words, "|") }

func (c choice) Set(word string) error {
	if !slices.Contains(c.words, word) {
		return fmt.Errorf("want one of %s", strings.Join(c.words, ", "))
	}
	*c.value = word
	return nil
}

func addChoice(cmd *cobra.Command, value *string, name, usage string, words ...string) {
	cmd.Flags().Var(choice{value, words}, name, usage)
	// This fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}

// serverFlags say where and how widely scenarios run.
type serverFlags struct {
	backend           string
	workers           int
	confirm, allSteps bool
	failOn            failOn
}

func (f *serverFlags) addTo(cmd *cobra.Command, defaultBackend harness.Backend) {
	f.backend = string(defaultBackend)
	addChoice(cmd, &f.backend, "backend", "the API server: in memory, or a real kube-apiserver and etcd", string(harness.Fake), string(harness.Envtest))
	cmd.Flags().IntVar(&f.workers, "workers", 0, "run up to `N` schedules at once on the fake (default: the number of cores; for commands, as many as keep those busy)")
	cmd.Flags().BoolVar(&f.confirm, "confirm", false, "replay each finding on envtest, and mark it confirmed or not")
	cmd.Flags().BoolVar(&f.allSteps, "all-steps", false, "leave no step out of a story")
	cmd.Flags().Var(&f.failOn, "fail-on", fmt.Sprintf("the least `RANK` that fails: the most that a finding takes %v, the least that it loses %v, or both with a comma", reports.AllTakes(), reports.AllLosses()))
}

// failOn is the flag that sets the least finding that fails.
type failOn struct {
	takes reports.Takes
	loses reports.Loses
}

func (f *failOn) String() string { return strings.Trim(string(f.takes)+","+string(f.loses), ",") }
func (f *failOn) Type() string   { return "rank" }

func (f *failOn) Set(text string) error {
	for word := range strings.SplitSeq(text, ",") {
		switch {
		case slices.Contains(reports.AllTakes(), reports.Takes(word)):
			f.takes = reports.Takes(word)
		case slices.Contains(reports.AllLosses(), reports.Loses(word)):
			f.loses = reports.Loses(word)
		default:
			return fmt.Errorf("want one of %v, one of %v, or one of each with a comma", reports.AllTakes(), reports.AllLosses())
		}
	}
	return nil
}

// maxWorkers keeps a slip of the finger from starting a million API servers.
const maxWorkers = 1024

func (f *serverFlags) check(flags *pflag.FlagSet) error {
	if flags.Changed("workers") && (f.workers < 1 || f.workers > maxWorkers) {
		return fmt.Errorf("--workers %d: want 1 to %d", f.workers, maxWorkers)
	}
	if f.backend == string(harness.Envtest) || f.confirm {
		return findControlPlane()
	}
	return nil
}

// Commands spend most of their time idle. These are bounds: a search runs as many as keep the cores busy.
const commandsPerCore, mostCommands = 16, 128

func (f *serverFlags) options(t *target) []harness.Option {
	workers := runtime.GOMAXPROCS(0)
	switch {
	case f.workers > 0:
		workers = f.workers
	case t.isCommand:
		workers = min(workers*commandsPerCore, mostCommands)
	}
	options := []harness.Option{harness.WithBackend(harness.Backend(f.backend)), harness.WithWorkers(workers), harness.WithFailOn(f.failOn.takes, f.failOn.loses)}
	if f.allSteps {
		options = append(options, harness.WithAllSteps())
	}
	if f.confirm {
		options = append(options, harness.WithConfirm())
	}
	return append(options, t.options...)
}

// budgetFlags bound a search.
type budgetFlags struct {
	depth, runs int
	duration    time.Duration
	seed        int64
	exhaustive  bool
}

func (f *budgetFlags) addTo(cmd *cobra.Command, depth int, seed int64, seedUsage string) {
	flags := cmd.Flags()
	flags.IntVar(&f.depth, "depth", depth, "try every schedule of up to `N` moves, and none longer")
	flags.IntVar(&f.runs, "runs", 0, "stop each scenario after `N` schedules")
	flags.DurationVar(&f.duration, "duration", 0, "share this much time, such as 30s or 2h, among all the scenarios")
	flags.BoolVar(&f.exhaustive, "exhaustive", false, "try each one-move schedule by itself, with none standing in for others")
	flags.Int64Var(&f.seed, "seed", seed, seedUsage)
}

func (f *budgetFlags) check(flags *pflag.FlagSet) error {
	switch {
	case flags.Changed("depth") && (f.depth < 1 || f.depth > search.MaxDepth):
		return fmt.Errorf("--depth %d: want 1 to %d", f.depth, search.MaxDepth)
	case flags.Changed("runs") && f.runs < 1:
		return fmt.Errorf("--runs %d: want 1 or more", f.runs)
	case flags.Changed("duration") && f.duration <= 0:
		return errors.New("--duration must be more than zero")
	}
	return nil
}

// switches are the flags that turn a family of moves on or off, whatever the scenario says.
var switches = []struct {
	name, usage string
	set         func(scenario *harness.Scenario, on bool)
}{
	{"stale-reads", "let cached reads lag (default: on for managers and reconcilers only)", func(s *harness.Scenario, on bool) {
		s.StaleReads = harness.Off
		if on {
			s.StaleReads = harness.On
		}
	}},
	{"faults", "let any call fail, lose its reply, or be where the subject crashes (default: on for controllers)", func(s *harness.Scenario, on bool) { s.Faults, s.NoFaults = on, !on }},
	{"collector", "run the garbage collector after each attempt (default: on for controllers)", func(s *harness.Scenario, on bool) {
		s.GarbageCollector, s.NoGarbageCollector, s.CollectorInGaps = on, !on, on && s.CollectorInGaps
	}},
	{"collector-in-gaps", "run the garbage collector, and let its steps fall in any gap", func(s *harness.Scenario, on bool) {
		s.GarbageCollector, s.CollectorInGaps = s.GarbageCollector || s.CollectorInGaps, on
		s.NoGarbageCollector = s.NoGarbageCollector && !on
	}},
	{"workloads", "let Deployments roll out and Jobs complete after each attempt, even if the subject does not wait (default: on for controllers)", func(s *harness.Scenario, on bool) { s.Workloads, s.NoWorkloads = on, !on }},
}

func addSwitches(cmd *cobra.Command) {
	cmd.Flags().Int("instances", 1, "race `N` copies of the subject against each other")
	for _, s := range switches {
		cmd.Flags().Bool(s.name, false, s.usage)
	}
}

func applySwitches(flags *pflag.FlagSet, scenario *harness.Scenario) {
	if instances, err := flags.GetInt("instances"); err == nil && flags.Changed("instances") {
		scenario.Instances = instances
	}
	for _, s := range switches {
		if on, err := flags.GetBool(s.name); err == nil && flags.Changed(s.name) {
			s.set(scenario, on)
		}
	}
}

// flagWords spells the flags that were set and that pass the filter, for a command to print.
func flagWords(flags *pflag.FlagSet, wanted func(name string) bool) []string {
	var words []string
	flags.VisitAll(func(flag *pflag.Flag) {
		if !flag.Changed || !wanted(flag.Name) {
			return
		}
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			switch flag.NoOptDefVal {
			case "":
				words = append(words, "--"+flag.Name, value)
			case value:
				words = append(words, "--"+flag.Name)
			default:
				words = append(words, "--"+flag.Name+"="+value)
			}
		}
	})
	return words
}
