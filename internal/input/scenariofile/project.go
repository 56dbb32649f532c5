package scenariofile

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/racer/racer/internal/input/form"
	"github.com/racer/racer/internal/input/manifest"
	"github.com/racer/racer/internal/input/spelling"
)

// ProjectFile is the name of the file that racer check reads. A scenario file may have that name too.
const ProjectFile = "racer.yaml"

// ProjectKeys are those that only a project's file has.
var ProjectKeys = []string{"args", "container", "deployment", "exec", "helm", "http", "install", "main", "pause", "samples", "standIn", "steps"}

// IsProjectFile reports whether the content can only be meant for racer check.
func IsProjectFile(path string, fields map[string]any) bool {
	hasCommand := false
	for key := range fields {
		_, alike := spelling.Nearest(key, []string{"command"})
		hasCommand = hasCommand || alike || key == "command"
	}
	return filepath.Base(path) == ProjectFile && (!hasCommand || slices.ContainsFunc(ProjectKeys, func(key string) bool { return fields[key] != nil }))
}

// Within returns f as a part of another kind of file, to whose keys its errors point.
func (f File) Within(source *form.Source) *File {
	f.source = source
	return &f
}

// Rules is [File.Scenario] for the selectors, the allowances, the words and the limits alone.
func (f *File) Rules(kinds manifest.Kinds) (*Scenario, error) {
	s := &Scenario{File: *f}
	return s, cmp.Or(f.checkWords(), f.addLimits(s), f.addSelectors(s, kinds))
}

// Objects reads the manifests that the file has at a place.
func (f *File) Objects(at form.Place, manifests ...Manifest) ([]manifest.Object, error) {
	return f.read(at, manifests, func(paths []string) ([]manifest.Object, error) { return manifest.Read(paths, nil) })
}
