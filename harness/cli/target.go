package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/racer/racer/harness"
)

// target is a scenario to run, and the words that name it on a command line.
type target struct {
	harness.Scenario
	// inSearch ends a run, fuzz or exec command, and inReplay a replay command.
	inSearch, inReplay []string
}

func catalogTarget(scenario harness.Scenario) target {
	return target{Scenario: scenario, inSearch: []string{scenario.Name}}
}

// targets returns what the arguments name, once each. No argument names the whole catalog.
func (a *app) targets(args []string) ([]target, error) {
	var targets []target
	if len(args) == 0 {
		for _, scenario := range a.catalog {
			targets = append(targets, catalogTarget(scenario))
		}
		if len(targets) == 0 {
			return nil, errors.New("this program has no scenarios of its own: name a scenario file")
		}
	}
	for _, arg := range args {
		named, err := a.resolve(arg)
		if err != nil {
			return nil, err
		}
		for _, t := range named {
			if !slices.ContainsFunc(targets, func(other target) bool { return other.Name == t.Name }) {
				targets = append(targets, t)
			}
		}
	}
	return targets, nil
}

func (a *app) resolve(arg string) ([]target, error) {
	if arg == "" {
		return nil, errors.New("the name of a scenario is empty")
	}
	if named := a.matching(arg); len(named) > 0 {
		return named, nil
	}
	return nil, fmt.Errorf("no scenario's name starts with %q, and there is no such file; '%s list' shows the names", arg, programName())
}

// matching returns the scenarios whose names start with the prefix. A whole name picks no longer sibling.
func (a *app) matching(prefix string) []target {
	exact := slices.ContainsFunc(a.catalog, func(s harness.Scenario) bool { return s.Name == prefix })
	var targets []target
	for _, scenario := range a.catalog {
		if rest, ok := strings.CutPrefix(scenario.Name, prefix); ok && (!exact || rest == "" || rest[0] == '/') {
			targets = append(targets, catalogTarget(scenario))
		}
	}
	return targets
}

// completeTargets offers the catalog's names, or files where none fits.
func (a *app) completeTargets(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var names []cobra.Completion
	for _, scenario := range a.catalog {
		if strings.HasPrefix(scenario.Name, typed) {
			names = append(names, cobra.CompletionWithDesc(scenario.Name, oneLine(scenario.Description)))
		}
	}
	return names, cobra.ShellCompDirectiveDefault
}
