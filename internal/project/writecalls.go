package project

import (
	"cmp"
	"context"
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/project/link"
	"github.com/racer/racer/internal/terms"
)

// WriteCall is a call in the project's code that writes to the cluster.
type WriteCall struct {
	// Source has the line of the call's opening parenthesis, and the function that it is written in.
	terms.Source
	// EndLine is the call's last line, short of a function that is passed to it.
	EndLine int
	// Callee is such as "Update" or "Status().Patch".
	Callee string
}

// Holds reports whether a frame of a stack is within the call.
func (c WriteCall) Holds(frame terms.Source) bool {
	return frame.File == c.File && c.Line <= frame.Line && frame.Line <= c.EndLine
}

// WriteCalls returns those in the project's own packages that main links, by file and line. It compiles nothing.
func (p *Project) WriteCalls(ctx context.Context) ([]WriteCall, error) {
	if p.Main == "" {
		return nil, nil
	}
	packages, err := link.List(ctx, link.Request{ModuleDir: p.ModuleDir, Main: p.Main})
	if err != nil {
		return nil, err
	}
	return writeCallsIn(packages), nil
}

func writeCallsIn(packages []link.Package) (calls []WriteCall) {
	c := newChecker(packages)
	for _, listed := range packages {
		if !c.isOwn(listed) {
			continue
		}
		for _, file := range c.check(listed.ImportPath).files {
			if ast.IsGenerated(file) {
				continue
			}
			for _, declaration := range file.Decls {
				calls = append(calls, c.writeCallsOf(declaration, functionName(listed.ImportPath, file, declaration))...)
			}
		}
	}
	slices.SortStableFunc(calls, func(a, b WriteCall) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	return calls
}

func (c *checker) writeCallsOf(declaration ast.Decl, function string) (calls []WriteCall) {
	for node := range ast.Preorder(declaration) {
		call, ok := node.(*ast.CallExpr)
		if !ok {
			continue
		}
		selector, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr)
		if !ok {
			continue
		}
		if !c.writes(c.info.Uses[selector.Sel]) {
			continue
		}
		start := c.positions.Position(call.Lparen)
		calls = append(calls, WriteCall{
			Source:  terms.Source{File: model.RelativeFile(filepath.ToSlash(start.Filename)), Line: start.Line, Function: function},
			EndLine: c.positions.Position(endOf(call)).Line, Callee: calleeName(selector),
		})
	}
	return calls
}

func endOf(call *ast.CallExpr) token.Pos {
	for _, argument := range call.Args {
		if function, ok := argument.(*ast.FuncLit); ok {
			return function.Pos()
		}
	}
	return call.Rparen
}

func calleeName(selector *ast.SelectorExpr) string {
	if inner, ok := selector.X.(*ast.CallExpr); ok {
		if part, ok := inner.Fun.(*ast.SelectorExpr); ok && (part.Sel.Name == "Status" || part.Sel.Name == "SubResource") {
			return part.Sel.Name + "()." + selector.Sel.Name
		}
	}
	return selector.Sel.Name
}

const (
	runtimeRoot   = "sigs.k8s.io/controller-runtime"
	runtimeClient = runtimeRoot + "/pkg/client"
	runtimeUtil   = runtimeRoot + "/pkg/controller/controllerutil"
)

var writeVerbs = []string{"Create", "Update", "Patch", "Apply", "Delete", "Evict", "Bind", "Finalize"}

// writes goes by the callee's name, and by the package that declares it.
func (c *checker) writes(callee types.Object) bool {
	if callee == nil || callee.Pkg() == nil || !slices.ContainsFunc(writeVerbs, func(verb string) bool { return strings.HasPrefix(callee.Name(), verb) }) {
		return false
	}
	from := callee.Pkg().Path()
	switch signature, _ := callee.Type().(*types.Signature); {
	case signature == nil || signature.Recv() == nil:
		return (from == runtimeUtil || from == runtimeRoot) && strings.HasPrefix(callee.Name(), "CreateOr")
	case from == runtimeClient:
		// Its options have methods such as ApplyToList.
		return !strings.HasPrefix(callee.Name(), "ApplyT") && !strings.HasPrefix(callee.Name(), "ApplyOp")
	case slices.Contains([]string{"k8s.io/client-go/dynamic", "k8s.io/client-go/metadata", "k8s.io/client-go/scale", "k8s.io/client-go/gentype"}, from),
		strings.Contains(from, "/typed/") && slices.Contains(c.listed[from].Imports, restPackage):
		// A review is a question, and a getter such as Bindings(namespace) has one result that is no error.
		isGetter := signature.Results().Len() == 1 && signature.Results().At(0).Type().String() != "error"
		return !isGetter && !strings.HasSuffix(signature.Recv().Type().String(), "ReviewInterface")
	default:
		// The project's own narrow interface to controller-runtime's client.
		return types.IsInterface(signature.Recv().Type()) && signature.Variadic() &&
			strings.HasPrefix(signature.Params().At(signature.Params().Len()-1).Type().String(), "[]"+runtimeClient+".")
	}
}

// functionName is as a stack has it, such as "controller.(*Reconciler).Reconcile".
func functionName(importPath string, file *ast.File, declaration ast.Decl) string {
	name := path.Base(importPath)
	if file.Name.Name == "main" {
		name = "main"
	}
	function, ok := declaration.(*ast.FuncDecl)
	if !ok {
		return name + ".init"
	}
	if function.Recv != nil && len(function.Recv.List) > 0 {
		receiver, _, generic := strings.Cut(types.ExprString(function.Recv.List[0].Type), "[")
		if generic {
			receiver += "[...]"
		}
		if strings.HasPrefix(receiver, "*") {
			receiver = "(" + receiver + ")"
		}
		name += "." + receiver
	}
	return name + "." + function.Name.Name
}
