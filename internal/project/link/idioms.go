package link

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// These rewrites are of what is no call of a package's function, and so has no entry in standIns.

func mentions(in ast.Node, qualifier, name string) (found bool) {
	for node := range ast.Preorder(in) {
		if selector, ok := node.(*ast.SelectorExpr); ok && selector.Sel.Name == name {
			x, ok := selector.X.(*ast.Ident)
			found = found || ok && x.Name == qualifier
		}
	}
	return found
}

// allowSecondCall disarms sample-controller's guard of a signal handler, which closes a channel of its package as the first thing.
func (r *rewriter) allowSecondCall(function *ast.FuncDecl, undeclared map[*ast.Ident]bool) {
	if function.Body == nil || len(function.Body.List) == 0 || function.Type.Params.NumFields() > 0 || function.Recv != nil {
		return
	}
	if first, ok := function.Body.List[0].(*ast.ExprStmt); ok {
		if call, ok := first.X.(*ast.CallExpr); ok {
			if name, ok := call.Fun.(*ast.Ident); ok && name.Name == "close" && undeclared[name] {
				r.replace(name, "func(any) {}")
			}
		}
	}
}

// replaceServers goes by the name alone, so that it takes in the method of http.Server and those of what wraps one.
func (r *rewriter) replaceServers() {
	for node := range ast.Preorder(r.file) {
		if call, ok := node.(*ast.CallExpr); ok {
			if function, ok := call.Fun.(*ast.SelectorExpr); ok && function.Sel.Name == "ListenAndServe" {
				r.wrap(function, "Idle")
			}
		}
	}
}

// mockTransports takes in each &http.Transport{...}, and each clone of what is asserted to be one, as the default one is.
func (r *rewriter) mockTransports() {
	i := slices.IndexFunc(r.file.Imports, func(spec *ast.ImportSpec) bool { return spec.Path.Value == `"net/http"` })
	if i < 0 {
		return
	}
	transport := qualifierOf(r.file.Imports[i]) + ".Transport"
	for node := range ast.Preorder(r.file) {
		switch node := node.(type) {
		case *ast.UnaryExpr:
			if literal, ok := node.X.(*ast.CompositeLit); ok && node.Op == token.AND && types.ExprString(literal.Type) == transport {
				r.wrap(node, "Mocked")
			}
		case *ast.CallExpr:
			if strings.HasSuffix(types.ExprString(node.Fun), ".(*"+transport+").Clone") {
				r.wrap(node, "Mocked")
			}
		}
	}
}

// wrap passes the value through a function of package linked.
func (r *rewriter) wrap(value ast.Expr, function string) {
	r.edits = append(r.edits, edit{value.Pos(), value.Pos(), r.use(linkedPackage) + "." + function + "("}, edit{value.End(), value.End(), ")"})
}
