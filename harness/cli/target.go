package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/explain"
	"github.com/racer/racer/internal/input/manifest"
	"github.com/racer/racer/internal/input/scenariofile"
	"github.com/racer/racer/internal/kube"
)

// target is a scenario to run, and the words that name it on a command line.
type target struct {
	harness.Scenario
	isCommand bool
	// inSearch ends a run, fuzz or exec command, and inReplay a replay command.
	inSearch, inReplay []string
	// worldWords are the flags that make its world, where a replay finds the values of Secrets.
	worldWords []string
	// secrets are those that running it has shown.
	secrets explain.Secrets
	// file is the path of its scenario file, if it has one.
	file   string
	origin origin
	// given are its given objects, if files hold them.
	given []manifest.Object

	// These are for a project. After a search, instead returns the target that must take its place, if any.
	options []harness.Option
	whole   bool
	instead func(context.Context) (*target, error)
}

// explain adds the file and line to an error about a given object.
func (t *target) explain(err error) error {
	if refused, ok := errors.AsType[*backend.GivenError](err); ok {
		for _, o := range t.given {
			ref := kube.RefOf(o.Unstructured)
			if refused.Ref.Namespace == "" || ref.Namespace == "" && refused.Ref.Namespace == metav1.NamespaceDefault {
				ref.Namespace = refused.Ref.Namespace
			}
			if ref == refused.Ref {
				return fmt.Errorf("%s: %w", o.Origin, refused)
			}
		}
	}
	return err
}

func fileTarget(path string) (target, error) {
	file, err := scenariofile.Load(path)
	if err != nil {
		return target{}, err
	}
	scenario, err := file.Scenario(nil)
	if err != nil {
		return target{}, err
	}
	words := []string{asArgument(path)}
	return target{Scenario: scenarioOf(scenario), isCommand: true, inSearch: words, inReplay: words, file: path, origin: origin{path: path}, given: scenario.Given}, nil
}

func folderTargets(folder string) ([]target, error) {
	paths, err := scenariofile.InFolder(folder)
	if err != nil {
		return nil, err
	}
	targets := make([]target, len(paths))
	for i, path := range paths {
		if targets[i], err = fileTarget(path); err != nil {
			return nil, err
		}
	}
	return targets, nil
}

// asArgument keeps a path from being taken for a flag.
func asArgument(path string) string {
	if strings.HasPrefix(path, "-") {
		return "./" + path
	}
	return path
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
			i := slices.IndexFunc(targets, func(other target) bool { return other.Name == t.Name })
			if i < 0 {
				targets = append(targets, t)
			} else if first := targets[i].file; first != t.file && !sameFile(first, t.file) {
				return nil, fmt.Errorf("%s and %s both have a scenario named %q: give one another \"name\"",
					cmp.Or(first, "the catalog"), cmp.Or(t.file, "the catalog"), t.Name)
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
		// The catalog passes, so to run it in place of the user's own files would hide their findings.
		if paths, _ := scenariofile.InFolder(arg); !isFolder(arg) || len(paths) == 0 {
			return named, nil
		}
	}
	if isFolder(arg) {
		return folderTargets(arg)
	}
	if _, err := os.Stat(arg); err == nil || manifest.HasExtension(arg) {
		t, err := fileTarget(arg)
		return []target{t}, err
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
