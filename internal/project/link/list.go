package link

import (
	"context"
	"go/version"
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
// It leaves out others' packages that it cannot find: a workspace sees more modules than a build does, so an import can be ambiguous here alone.
func List(ctx context.Context, r Request) ([]Package, error) {
	p, err := readProject(ctx, r)
	if err != nil {
		return nil, err
	}
	b, err := p.startBuild(ctx, "list")
	if err != nil {
		return nil, err
	}
	defer b.unlock()
	tool := p.tool
	// A workspace of its own takes the sums that the project lacks, as for [Linked].
	if p.vendorDir == "" && tool.flag("modfile") == "" {
		tool.flags = tool.without("mod")
		w := p.workspace()
		// The go command wants 1.18 or later of a workspace.
		w.goVersion = slices.MaxFunc([]string{"go1.18", "go" + w.goVersion}, version.Compare)[len("go"):]
		if tool, err = b.useWorkspace(tool, w); err != nil {
			return nil, err
		}
	}
	listed, err := listMain(ctx, tool, p.main, "-deps")
	if err != nil {
		return nil, p.blame(err)
	}
	var packages []Package
	for _, path := range slices.Sorted(maps.Keys(listed.byPath)) {
		switch one := listed.byPath[path]; {
		case one.Error == nil:
			packages = append(packages, Package{path, one.Dir, slices.Concat(one.GoFiles, one.CgoFiles), one.Imports, one.local()})
		case one.local():
			return nil, p.blame(&goError{one.Error.Err})
		}
	}
	return packages, nil
}
