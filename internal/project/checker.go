package project

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"github.com/racer/racer/internal/project/link"
)

const restPackage = "k8s.io/client-go/rest"

// checker finds what a project's calls refer to. Export data would have to be compiled, so it reads
// source: but only that of the packages that could hand out a client. All other types are left invalid.
type checker struct {
	positions *token.FileSet
	info      *types.Info
	listed    map[string]link.Package
	checked   map[string]checked
	clientful map[string]bool
}

type checked struct {
	types *types.Package
	files []*ast.File
}

func newChecker(packages []link.Package) *checker {
	c := &checker{
		positions: token.NewFileSet(), info: &types.Info{Uses: map[*ast.Ident]types.Object{}},
		listed: map[string]link.Package{}, checked: map[string]checked{}, clientful: map[string]bool{restPackage: true},
	}
	for _, p := range packages {
		c.listed[p.ImportPath] = p
	}
	return c
}

// isOwn is true of the project's packages that could have a client.
func (c *checker) isOwn(p link.Package) bool {
	return p.Local && !strings.Contains(filepath.ToSlash(p.Dir), "/vendor/") && c.hasClient(p.ImportPath)
}

func (c *checker) hasClient(importPath string) bool {
	has, known := c.clientful[importPath]
	if !known {
		// A broken project may have a cycle.
		c.clientful[importPath] = false
		has = slices.ContainsFunc(c.listed[importPath].Imports, c.hasClient)
		c.clientful[importPath] = has
	}
	return has
}

var errNotRead = errors.New("it cannot hand out a client")

// Import implements [types.Importer].
func (c *checker) Import(importPath string) (*types.Package, error) {
	onlyReads := under(importPath, []string{"informers", "listers", "applyconfigurations", "applyconfiguration"})
	if c.hasClient(importPath) && importPath != restPackage && !onlyReads || importPath == "context" {
		if p := c.check(importPath).types; p != nil {
			return p, nil
		}
	}
	return nil, errNotRead
}

func (c *checker) check(importPath string) checked {
	result, known := c.checked[importPath]
	if known {
		return result
	}
	c.checked[importPath] = result
	listed := c.listed[importPath]
	mode, info := parser.SkipObjectResolution, (*types.Info)(nil)
	if c.isOwn(listed) {
		mode, info = mode|parser.ParseComments, c.info
	}
	// Mistakes are the compiler's to name, and the packages that are not read make many.
	for _, name := range listed.Files {
		if file, _ := parser.ParseFile(c.positions, filepath.Join(listed.Dir, name), nil, mode); file != nil {
			result.files = append(result.files, file)
		}
	}
	config := types.Config{Importer: c, IgnoreFuncBodies: info == nil, FakeImportC: true, Error: func(error) {}}
	result.types, _ = config.Check(importPath, c.positions, result.files, info)
	c.checked[importPath] = result
	return result
}
