package scenariofile

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/racer/racer/internal/input/form"
	"github.com/racer/racer/internal/input/manifest"
)

// Load reads a scenario file, and checks its keys and their types. It reads no other file.
func Load(path string) (*File, error) {
	data, err := manifest.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parse(path, data)
}

func parse(path string, data []byte) (*File, error) {
	source, err := form.Parse(path, data, "a scenario file")
	if err != nil {
		return nil, err
	}
	f := &File{source: source}
	if err := checkKindOfFile(source); err != nil {
		return nil, err
	}
	if err := source.Decode(Version, f); err != nil {
		return nil, err
	}
	if f.Name == "" {
		f.Name = defaultName(path)
	}
	return f, nil
}

// defaultName is the file's name, or its folder's where the file's says nothing.
func defaultName(path string) string {
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	if absolute, err := filepath.Abs(path); err == nil && (name == "scenario" || name == "racer" || name == "") {
		return filepath.Base(filepath.Dir(absolute))
	}
	return name
}

// checkKindOfFile names the other files that get passed by mistake, whose keys would only mislead.
func checkKindOfFile(source *form.Source) error {
	switch fields := source.Fields; {
	case fields["apiVersion"] != nil && fields["command"] == nil:
		return source.Errorf(nil, "this is a Kubernetes manifest, not a scenario file; pass it to exec --given")
	case IsProjectFile(source.Path, fields):
		return source.Errorf(nil, `this holds the settings of "racer check"; a scenario file has a "command", and no %s`, strings.Join(ProjectKeys, ", "))
	case fields["finding"] != nil && fields["case"] != nil:
		return source.Errorf(nil, "this is a trace, not a scenario file; pass it to replay")
	case fields["scenarios"] != nil && fields["command"] == nil:
		return source.Errorf(nil, "this is a report, not a scenario file; pass it to report")
	case fields["tables"] != nil && fields["command"] == nil:
		return source.Errorf(nil, "this is an expected table, not a scenario file; pass it to guard --expect")
	}
	return nil
}

type place = form.Place

// errorf names the file, line and key of a mistake, or else its flag.
func (f *File) errorf(at place, format string, args ...any) error {
	if f.source == nil {
		return fmt.Errorf("%s%w", flagOf(at), fmt.Errorf(format, args...))
	}
	return f.source.Errorf(at, format, args...)
}

func flagOf(at place) string {
	if len(at) == 0 || at[0] == "command" {
		return ""
	}
	return "--" + strings.Replace(at[0], "maxCalls", "max-calls", 1) + ": "
}
