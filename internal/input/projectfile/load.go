package projectfile

import (
	"cmp"
	"errors"
	"io/fs"
	"math"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/racer/racer/internal/input/form"
	"github.com/racer/racer/internal/input/manifest"
	"github.com/racer/racer/internal/input/scenariofile"
)

// Load reads the racer.yaml of a folder, and no other file. Where there is none, it returns an empty one.
func Load(dir string) (*File, error) {
	path := filepath.Join(dir, scenariofile.ProjectFile)
	data, err := manifest.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return &File{}, nil
	} else if err != nil {
		return nil, err
	}
	source, err := form.Parse(path, data, scenariofile.ProjectFile)
	if err != nil {
		return nil, err
	}
	if isScenario(source) {
		return &File{ForRun: true}, nil
	}
	f := &File{source: source}
	if err := source.Decode(Version, f); err != nil {
		return nil, err
	}
	return f, f.check()
}

// isScenario is true of a file with a command and a key that only a scenario has.
func isScenario(source *form.Source) bool {
	own := form.KeysOf(reflect.TypeFor[File]())
	for key := range form.KeysOf(reflect.TypeFor[scenariofile.File]()) {
		if own[key] == nil && source.Fields[key] != nil {
			return !scenariofile.IsProjectFile(source.Path, source.Fields)
		}
	}
	return false
}

func (f *File) check() error {
	if f.Main != "" && len(f.Command) > 0 {
		return f.Errorf(form.Place{"command"}, `give "main" or "command", not both`)
	}
	for i, pair := range f.Helm.Set {
		if !strings.Contains(pair, "=") {
			return f.Errorf(form.Place{"helm", "set"}.Index(i), "want the form key=value")
		}
	}
	for i, answer := range f.Exec {
		at := form.Place{"exec"}.Index(i)
		if _, err := regexp.Compile(answer.Match); err != nil {
			return f.Errorf(at.Key("match"), "%w", err)
		}
		if answer.ExitCode < 0 || answer.ExitCode > 255 {
			return f.Errorf(at.Key("exitCode"), "want 0 to 255")
		}
	}
	for i, response := range f.HTTP {
		at := form.Place{"http"}.Index(i)
		if _, err := regexp.Compile(response.Match); err != nil {
			return f.Errorf(at.Key("match"), "%w", err)
		}
		if response.Status != 0 && (response.Status < 200 || response.Status > 599) {
			return f.Errorf(at.Key("status"), "want 200 to 599")
		}
	}
	if f.Pause != "" && f.LongestPause() <= 0 {
		return f.Errorf(form.Place{"pause"}, "%q is not a length of time such as 5s", f.Pause)
	}
	if err := f.checkStandIn(); err != nil {
		return err
	}
	named := map[string]bool{}
	for i, step := range f.Steps {
		at, actions := form.Place{"steps"}.Index(i), 0
		for _, set := range []bool{step.Patch != nil, step.Create != nil, step.Delete != nil} {
			if set {
				actions++
			}
		}
		switch target := cmp.Or(step.Target, step.Delete); {
		case step.Name == "":
			return f.Errorf(at, `"name" is missing`)
		case named[step.Name]:
			return f.Errorf(at, "two steps are named %q", step.Name)
		case actions != 1 || (step.Target == nil) != (step.Patch == nil):
			return f.Errorf(at, `a step has one of: "target" and "patch"; "create"; "delete"`)
		case target != nil && (target.Kind == "" || target.Name == ""):
			return f.Errorf(at, `its object needs a "kind" and a "name"`)
		}
		named[step.Name] = true
	}
	return nil
}

func (f *File) checkStandIn() error {
	at := form.Place{"standIn"}
	if f.StandIn == nil {
		return nil
	}
	if len(f.StandIn.Command) == 0 || len(f.StandIn.Ports) == 0 {
		return f.Errorf(at, `it needs a "command" and "ports"`)
	}
	for i, port := range f.StandIn.Ports {
		if port < 1 || port > math.MaxUint16 || slices.Contains(f.StandIn.Ports[:i], port) {
			return f.Errorf(at.Key("ports").Index(i), "want a port from 1 to %d, and each only once", math.MaxUint16)
		}
	}
	return nil
}
