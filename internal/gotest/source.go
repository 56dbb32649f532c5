package gotest

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// parsed holds source files by their path. One that cannot be read is nil.
var (
	parsed    sync.Map
	positions = token.NewFileSet()
)

func parse(path string) *ast.File {
	known, ok := parsed.Load(path)
	if !ok {
		file, _ := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
		known, _ = parsed.LoadOrStore(path, file)
	}
	return known.(*ast.File)
}

func holds(root ast.Node, wanted func(ast.Node) bool) bool {
	for node := range ast.Preorder(root) {
		if wanted(node) {
			return true
		}
	}
	return false
}

// Repeatable reports whether the same call comes at the same point when its test runs again.
// In a loop over what may be a map, a worker could take another scenario for this one.
func (c *Call) Repeatable() bool {
	return !slices.ContainsFunc(c.frames, func(frame runtime.Frame) bool {
		file := parse(frame.File)
		if file == nil {
			return true
		}
		inLoop := false
		ast.Inspect(file, func(node ast.Node) bool {
			if node == nil || positions.Position(node.Pos()).Line > frame.Line || positions.Position(node.End()).Line < frame.Line {
				return false
			}
			switch node := node.(type) {
			case *ast.FuncLit:
				// The loops around it are those of another frame, or of the test above.
				if _, begins := runtime.FuncForPC(frame.Entry).FileLine(frame.Entry); begins == positions.Position(node.Pos()).Line {
					inLoop = false
				}
			case *ast.RangeStmt:
				inLoop = inLoop || node.Key != nil && !isOrdered(node.X)
			}
			return true
		})
		return inLoop
	})
}

func isOrdered(over ast.Expr) bool {
	if literal, ok := over.(*ast.CompositeLit); ok {
		_, ok = literal.Type.(*ast.ArrayType)
		return ok
	}
	_, number := over.(*ast.BasicLit)
	return number
}

const racer = "github.com/racer/racer/"

func isRacers(name string) bool {
	return slices.ContainsFunc([]string{"harness.", "harness/", "harness\"", "internal/", "reports", "fakes"}, func(part string) bool { return strings.HasPrefix(name, racer+part) })
}

// StartsGoroutines reports whether the source of a function, by its address, may do that: its
// file, its package, or what those import from their module. For one of racer's, the test's file stands in.
func (c *Call) StartsGoroutines(function uintptr) bool {
	path, _ := runtime.FuncForPC(function).FileLine(function)
	if isRacers(runtime.FuncForPC(function).Name()) || parse(path) == nil {
		path = c.frames[0].File
	}
	root, module := moduleOf(path)
	seen := map[string]bool{filepath.Dir(path): true}
	for paths := append(packageIn(filepath.Dir(path)), path); len(paths) > 0; paths = paths[1:] {
		file := parse(paths[0])
		if file == nil {
			continue
		}
		if holds(file, startsGoroutine) {
			return true
		}
		for _, spec := range file.Imports {
			below, own := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`)+"/", module+"/")
			if folder := filepath.Join(root, below); own && !seen[folder] && !isRacers(spec.Path.Value[1:]) {
				seen[folder], paths = true, append(paths, packageIn(folder)...)
			}
		}
	}
	return false
}

func startsGoroutine(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.GoStmt:
		return true
	case *ast.SelectorExpr:
		return slices.Contains([]string{"Go", "TryGo", "AfterFunc", "ParallelizeUntil"}, node.Sel.Name)
	}
	return false
}

func packageIn(folder string) []string {
	paths, _ := filepath.Glob(filepath.Join(folder, "*.go"))
	return slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") })
}

var moduleLine = regexp.MustCompile(`(?m)^module\s+"?([^\s"]+)`)

func moduleOf(path string) (root, module string) {
	for root = filepath.Dir(path); root != filepath.Dir(root); root = filepath.Dir(root) {
		content, _ := os.ReadFile(filepath.Join(root, "go.mod"))
		if match := moduleLine.FindSubmatch(content); match != nil {
			return root, string(match[1])
		}
	}
	return "", ""
}
