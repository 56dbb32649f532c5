// Package project reads an operator's repository: its main package, its install
// manifests and its samples. It runs nothing of the project's, and writes nothing into it.
package project

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/racer/racer/internal/escape"
	"github.com/racer/racer/internal/input/install"
	"github.com/racer/racer/internal/input/manifest"
	"github.com/racer/racer/internal/input/projectfile"
	"github.com/racer/racer/internal/input/scenariofile"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/project/steps"
)

// Project is what racer check needs to know of an operator.
type Project struct {
	// Dir and ModuleDir are absolute.
	Dir, ModuleDir string
	// Main is the main package within ModuleDir, such as ./cmd. Both are empty if there is a Command, which runs in Dir.
	Main    string
	Command []string
	// Args and Env are the container's, with those of racer.yaml. Args lacks the program's name, and a Command gets none of the container's.
	Args, Env []string
	Install   *install.Install
	// File is racer.yaml, and is empty if there is none.
	File *projectfile.File
	// Rules has the selectors, allowances, switches and limits of racer.yaml, checked and with their defaults. It has no objects and no commands.
	Rules      *scenariofile.Scenario
	LifeCycles []LifeCycle
	// Notes say which samples were left out, and why.
	Notes []string

	// root is Dir as it was given, so that messages have paths as the user would type them.
	root string
	// installedBy are the folders and files that Install came from.
	installedBy []string
}

// LifeCycle is what a user does with one sample, and with the samples that it refers to.
type LifeCycle struct {
	// Name is the sample's file, with its kind and name if the file has several.
	Name string
	// Given has the objects of racer.yaml, and what the sample needs that is not of the project's kinds. Namespaces come first.
	Given []manifest.Object
	Steps []steps.Step
	// Example is set unless the sample is in config/samples, or racer.yaml is about it.
	Example bool
}

// Find reads the project in a folder.
func Find(dir string) (*Project, error) {
	p := &Project{root: filepath.Clean(dir)}
	info, err := os.Stat(p.root)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: there is no such folder", dir)
	case err != nil:
		return nil, err
	case !info.IsDir():
		return nil, fmt.Errorf("%s is a file; give the operator's folder", dir)
	}
	if p.Dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if p.File, err = projectfile.Load(p.root); err != nil {
		return nil, err
	}
	t := readTree(p.root)
	mains, err := p.findMains(t)
	if err != nil {
		return nil, err
	}
	if err := p.findInstall(t); err != nil {
		return nil, err
	}
	if err := cmp.Or(p.chooseMain(mains), p.addArgsAndEnv()); err != nil {
		return nil, err
	}
	if err := p.addLifeCycles(t); err != nil {
		return nil, err
	}
	return p, nil
}

// path returns where a path of racer.yaml or of the tree leads.
func (p *Project) path(relative string) string {
	if filepath.IsAbs(relative) {
		return relative
	}
	return filepath.Join(p.root, relative)
}

func (p *Project) paths(relative []string) (paths []string) {
	for _, one := range relative {
		paths = append(paths, p.path(one))
	}
	return paths
}

// relative undoes path.
func (p *Project) relative(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		if relative, err := filepath.Rel(p.Dir, absolute); err == nil {
			path = relative
		}
	}
	return filepath.ToSlash(path)
}

// unsettled adds to a problem the line of racer.yaml that settles it.
func (p *Project) unsettled(problem, line string) error {
	where := "with this line in " + p.path(scenariofile.ProjectFile)
	if p.File.ForRun {
		where += ", once the scenario file of that name has another"
	}
	if p.File.Version == 0 {
		where, line = strings.Replace(where, "this line", "these lines", 1), fmt.Sprintf("version: %d\n  %s", projectfile.Version, line)
	}
	return fmt.Errorf("%s\nSettle it %s:\n  %s", problem, where, line)
}

func (p *Project) kinds(more []manifest.Object) manifest.Kinds {
	objects := slices.Clone(more)
	for _, crd := range withoutSchemas(p.Install.CRDs) {
		if o, err := kube.Decode(kube.JSON(crd)); err == nil {
			objects = append(objects, manifest.Object{Unstructured: o})
		}
	}
	return manifest.KindsOf(objects)
}

// String says in a few lines what was found.
func (p *Project) String() string {
	var text strings.Builder
	line := func(label, value string) { fmt.Fprintf(&text, "%-9s %s\n", label, escape.Line(value)) }
	if p.Main != "" {
		line("main", p.relative(filepath.Join(p.ModuleDir, p.Main)))
	} else {
		line("command", strings.Join(p.Command, " "))
	}
	line("install", fmt.Sprintf("%s: %s", strings.Join(p.installedBy, ", "), p.contents()))
	if len(p.Install.Skipped) > 0 {
		line("skipped", few(p.Install.Skipped, "; "))
	}
	label := "samples"
	for _, cycle := range p.LifeCycles {
		var names []string
		for _, step := range cycle.Steps {
			names = append(names, step.Name)
		}
		line(label, cycle.Name+": "+strings.Join(names, "; "))
		label = ""
	}
	for _, note := range p.Notes {
		line("note", note)
	}
	if p.File.ForRun {
		line("note", scenariofile.ProjectFile+` is a scenario file for "racer run", and was not read`)
	}
	return text.String()
}

func (p *Project) contents() string {
	webhooks := 0
	for _, o := range p.Install.Objects {
		list, _ := o.Object["webhooks"].([]any)
		webhooks += len(list)
	}
	o := p.operator()
	parts := []string{counted(len(p.Install.CRDs), "CRD"), counted(webhooks, "webhook"), counted(len(o.Rules), "RBAC rule")}
	if o.Name != "" {
		parts = append(parts, "the workload "+o.Namespace+"/"+o.Name)
	}
	return strings.Join(parts, ", ")
}

// operator is never nil.
func (p *Project) operator() *install.Operator {
	return cmp.Or(p.Install.Operator, &install.Operator{})
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// few lists the first items, and counts the rest.
func few(items []string, separator string) string {
	const shown = 5
	if len(items) > shown+1 {
		items = append(items[:shown:shown], fmt.Sprintf("and %d more", len(items)-shown))
	}
	return strings.Join(items, separator)
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(one T) bool { return !keep(one) })
}

// narrow applies each hint that fits any of those that are left.
func narrow[T any](all []T, hints ...func(T) bool) []T {
	for _, hint := range hints {
		if fitting := filter(all, hint); len(fitting) > 0 {
			all = fitting
		}
	}
	return all
}
