package link

import (
	"context"
	"maps"
	"slices"
)

// Package is one that a project's main links.
type Package struct {
	ImportPath, Dir string
	Files, Imports  []string
	// Local is set if it is the project's own.
	Local bool
}

// List returns the packages of [Plain], in order of their paths, and compiles nothing.
func List(ctx context.Context, r Request) ([]Package, error) {
	p, err := readProject(ctx, r)
	if err != nil {
		return nil, err
	}
	b, err := p.startBuild(ctx, "plain")
	if err != nil {
		return nil, err
	}
	defer b.unlock()
	tool, err := b.plainTool()
	if err != nil {
		return nil, err
	}
	listed, err := listMain(ctx, tool, p.main, "-deps")
	if err != nil {
		return nil, p.blame(err)
	}
	var packages []Package
	for _, path := range slices.Sorted(maps.Keys(listed.byPath)) {
		one := listed.byPath[path]
		packages = append(packages, Package{path, one.Dir, slices.Concat(one.GoFiles, one.CgoFiles), one.Imports, one.local()})
	}
	return packages, nil
}

// plainTool gives the go command a copy of a workspace, since it adds to go.work.sum as it pleases.
func (b *build) plainTool() (goTool, error) {
	if p := b.project; p.workFile != "" && p.vendorDir == "" {
		return b.useWorkspace(p.tool, p.workspace())
	}
	return b.project.tool, nil
}
