package link

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
)

// goPackage is a package as `go list` prints it.
type goPackage struct {
	ImportPath, Name, Dir      string
	GoFiles, CgoFiles, Imports []string
	DepOnly                    bool
	Module                     *goModule
	Error                      *struct{ Err string }
}

type goModule struct {
	Main    bool
	Replace *module
}

// local reports whether the package is in a module of the workspace, or in one that a folder replaces.
func (p *goPackage) local() bool {
	return p.Module != nil && (p.Module.Main || p.Module.Replace != nil && p.Module.Replace.Version == "")
}

type listing struct {
	main   *goPackage
	byPath map[string]*goPackage
}

// listMain lists the main package. It leaves a package that is broken or missing for the compiler to report.
func listMain(ctx context.Context, tool goTool, main string, more ...string) (*listing, error) {
	args := slices.Concat([]string{"list", "-e", "-json=ImportPath,Name,Dir,GoFiles,CgoFiles,Imports,DepOnly,Module,Error"}, more, []string{main})
	output, err := tool.run(ctx, args...)
	if err != nil {
		return nil, err
	}
	l := &listing{byPath: map[string]*goPackage{}}
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		p := &goPackage{}
		if err := decoder.Decode(p); err != nil {
			return nil, fmt.Errorf("reading the output of go list: %w", err)
		}
		l.byPath[p.ImportPath] = p
		if !p.DepOnly && p.ImportPath != linkedPackage {
			l.main = p
		}
	}
	switch {
	case l.main == nil:
		return nil, fmt.Errorf("%s names no package", main)
	case l.main.Name != "main" && l.main.Error != nil:
		return nil, &goError{l.main.Error.Err}
	case l.main.Name != "main":
		return nil, fmt.Errorf("%s is package %s, not a main package", main, l.main.Name)
	}
	return l, nil
}

// reachedFrom returns the paths of those packages and of all that they import.
func (l *listing) reachedFrom(roots ...string) (paths []string) {
	seen := map[string]bool{}
	for queue := slices.Clone(roots); len(queue) > 0; queue = queue[1:] {
		if p := l.byPath[queue[0]]; p != nil && !seen[p.ImportPath] {
			seen[p.ImportPath] = true
			paths = append(paths, p.ImportPath)
			queue = append(queue, p.Imports...)
		}
	}
	return paths
}
