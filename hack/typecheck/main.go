// Typecheck reports whether packages and their tests would compile, in a small
// part of the time that compiling Kubernetes takes. It reads all code from
// source, and leaves out the function bodies of dependencies.
//
//	typecheck [-modfile FILE] PATTERN...
package main

import (
	"errors"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

func main() {
	modfile := flag.String("modfile", "", "read this in place of go.mod")
	flag.Parse()
	if err := check(".", *modfile, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func check(dir, modfile string, patterns []string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	checksBodies := func(file string) bool {
		// controller-runtime may be paired with a Kubernetes newer than its own, so its bodies can break too.
		return strings.HasPrefix(file, dir+string(filepath.Separator)) || strings.Contains(file, "controller-runtime@")
	}
	loaded, err := packages.Load(&packages.Config{
		Mode:       packages.NeedName | packages.NeedImports | packages.NeedDeps | packages.NeedTypes | packages.NeedModule,
		Dir:        dir,
		Tests:      true,
		BuildFlags: []string{"-modfile=" + modfile},
		Env:        append(os.Environ(), "CGO_ENABLED=0"),
		ParseFile: func(files *token.FileSet, name string, source []byte) (*ast.File, error) {
			file, err := parser.ParseFile(files, name, source, parser.SkipObjectResolution)
			if err == nil && !checksBodies(name) {
				dropBodies(file)
			}
			return file, err
		},
	}, patterns...)
	if err != nil {
		return err
	}
	if len(loaded) == 0 {
		return fmt.Errorf("no package matches %q", patterns)
	}
	problems := map[string]bool{} // A package is loaded once more for its tests.
	for p := range packages.Postorder(loaded) {
		for _, problem := range p.Errors {
			if problem.Kind != packages.TypeError {
				problems[problem.Error()] = true
			}
		}
		for _, problem := range p.TypeErrors {
			// Dropping bodies leaves imports unused, which is a soft error.
			if !problem.Soft || checksBodies(p.Fset.Position(problem.Pos).Filename) {
				problems[problem.Error()] = true
			}
		}
	}
	if len(problems) > 0 {
		return errors.New(strings.Join(slices.Sorted(maps.Keys(problems)), "\n"))
	}
	return nil
}

// dropBodies leaves each function an endless loop, which suits any signature.
func dropBodies(file *ast.File) {
	for _, declaration := range file.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok && function.Body != nil {
			function.Body.List = []ast.Stmt{&ast.ForStmt{Body: &ast.BlockStmt{}}}
		}
	}
}
