package link

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const (
	linkedPackage = racerModule + "/harness/linked"
	execPackage   = linkedPackage + "/podexec"
	remoteCommand = "k8s.io/client-go/tools/remotecommand"

	// renamedMain is what the project's main is called in the program, and so in its stacks.
	renamedMain = "main__"
)

// standIn is a package of racer's that has functions with the names and signatures of another package's.
type standIn struct {
	path      string
	functions map[string]string
}

func same(names ...string) map[string]string {
	functions := map[string]string{}
	for _, name := range names {
		functions[name] = name
	}
	return functions
}

var standIns = map[string]standIn{
	controllerRuntime + "/pkg/manager":         {linkedPackage, map[string]string{"New": "NewManager"}},
	controllerRuntime + "/pkg/manager/signals": {linkedPackage, same("SetupSignalHandler")},
	clientGo + "/rest":                         {linkedPackage, same("InClusterConfig")},
	clientGo + "/tools/clientcmd":              {linkedPackage, same("BuildConfigFromFlags")},
	"github.com/fsnotify/fsnotify":             {linkedPackage, same("NewWatcher")},
	"os":                                       {linkedPackage, same("Exit")},
	"os/signal":                                {linkedPackage, same("Notify", "NotifyContext")},
	"log":                                      {linkedPackage, same("Fatal", "Fatalf", "Fatalln")},
	clientGo + "/tools/leaderelection":         {linkedPackage, same("RunOrDie", "NewLeaderElector")},
	"k8s.io/apiserver/pkg/server":              {linkedPackage, map[string]string{"SetupSignalHandler": "StopChannel", "SetupSignalContext": "SetupSignalHandler"}},
	remoteCommand: {execPackage, same(
		"NewSPDYExecutor", "NewSPDYExecutorRejectRedirects", "NewSPDYExecutorForTransports", "NewSPDYExecutorForProtocols",
		"NewWebSocketExecutor", "NewWebSocketExecutorForProtocols",
	)},
}

// rewriteProject puts the rewritten files of the project's own packages into the overlay.
func rewriteProject(packages *listing, vendorDir string, files *overlay) error {
	// What racer imports cannot import racer, even if the project has its own fork of it.
	racers := packages.reachedFrom(linkedPackage, remoteCommand)
	for _, p := range packages.byPath {
		vendored := vendorDir != "" && strings.HasPrefix(p.Dir, vendorDir+string(filepath.Separator))
		if p != packages.main && (!p.local() || vendored || slices.Contains(racers, p.ImportPath)) {
			continue
		}
		for _, name := range slices.Concat(p.GoFiles, p.CgoFiles) {
			file := filepath.Join(p.Dir, name)
			text, err := files.read(file)
			if err != nil {
				return err
			}
			if rewritten := rewrite(text, p == packages.main); rewritten != nil {
				if err := files.put(file, rewritten); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// rewrite returns the file with racer's functions in place of those in standIns, or nil if it has none of them.
// Every line keeps its number: imports join the package clause, and declarations go at the end.
func rewrite(text []byte, inMain bool) []byte {
	positions := token.NewFileSet()
	// The compiler judges the syntax, which may be newer than this parser's.
	file, _ := parser.ParseFile(positions, "", text, parser.AllErrors)
	if file == nil || !file.Package.IsValid() {
		return nil
	}
	r := &rewriter{file: file, text: text, positions: positions.File(file.Package), imports: map[string]bool{}, tail: map[string]bool{}}
	r.replaceFunctions()
	r.replaceServers()
	r.mockTransports()
	if inMain {
		r.replaceMain()
	}
	return r.result()
}

type rewriter struct {
	file      *ast.File
	text      []byte
	positions *token.File
	edits     []edit
	// imports are the packages to import, and tail the declarations to add.
	imports, tail map[string]bool
}

type edit struct {
	from, to token.Pos
	text     string
}

// undeclared holds the names that the file uses and does not declare. So a name of an import is not shadowed there.
func (r *rewriter) undeclared() map[*ast.Ident]bool {
	names := map[*ast.Ident]bool{}
	for _, name := range r.file.Unresolved { //nolint:staticcheck // go/types would need every import compiled, and a file's own scopes settle this.
		names[name] = true
	}
	return names
}

func (r *rewriter) replaceFunctions() {
	undeclared := r.undeclared()
	for _, spec := range r.file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		ours, ok := standIns[imported]
		if !ok {
			continue
		}
		qualifier := qualifierOf(spec)
		ast.Inspect(r.file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				if imported == "os/signal" && mentions(node, qualifier, "Notify") {
					r.allowSecondCall(node, undeclared)
				}
			case *ast.SelectorExpr:
				if x, ok := node.X.(*ast.Ident); ok && x.Name == qualifier && undeclared[x] && ours.functions[node.Sel.Name] != "" {
					// There may be a line break after the dot.
					r.replace(x, r.use(ours.path))
					r.replace(node.Sel, ours.functions[node.Sel.Name])
					r.keepImport(qualifier + "." + node.Sel.Name)
				}
			case *ast.Ident:
				if qualifier == "." && undeclared[node] && ours.functions[node.Name] != "" {
					r.replace(node, r.use(ours.path)+"."+ours.functions[node.Name])
					r.keepImport(node.Name)
				}
			}
			return true
		})
	}
}

func qualifierOf(spec *ast.ImportSpec) string {
	if spec.Name != nil {
		return spec.Name.Name
	}
	imported, _ := strconv.Unquote(spec.Path.Value)
	return path.Base(imported)
}

func (r *rewriter) replaceMain() {
	var declared *ast.Ident
	for _, declaration := range r.file.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok && function.Recv == nil && function.Name.Name == "main" {
			declared = function.Name
			r.tail[fmt.Sprintf("func main() { %s.Serve(%s) }", r.use(linkedPackage), renamedMain)] = true
		}
	}
	undeclared, keys := r.undeclared(), map[ast.Expr]bool{}
	ast.Inspect(r.file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.KeyValueExpr:
			// A function is no map's key, so this one is a field.
			keys[node.Key] = true
		case *ast.Ident:
			if node.Name == "main" && !keys[node] && (undeclared[node] || declared != nil && node.Obj == declared.Obj) { //nolint:staticcheck // As in undeclared.
				r.replace(node, renamedMain)
			}
		}
		return true
	})
}

func (r *rewriter) replace(name *ast.Ident, text string) {
	r.edits = append(r.edits, edit{name.Pos(), name.End(), text})
}

// use imports a package of racer's, and returns its name in this file.
func (r *rewriter) use(importPath string) string {
	r.imports[importPath] = true
	return "racer__" + path.Base(importPath)
}

// keepImport mentions a function that was replaced, in case it was all that the file used of its package.
func (r *rewriter) keepImport(function string) { r.tail["var _ = "+function] = true }

func (r *rewriter) result() (out []byte) {
	if len(r.edits) == 0 {
		return nil
	}
	clause := r.file.Name.End()
	for _, imported := range slices.Sorted(maps.Keys(r.imports)) {
		r.edits = append(r.edits, edit{clause, clause, fmt.Sprintf("; import %s %q", r.use(imported), imported)})
	}
	slices.SortStableFunc(r.edits, func(a, b edit) int { return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to)) })
	done := 0
	for _, e := range r.edits {
		out = append(append(out, r.text[done:r.positions.Offset(e.from)]...), e.text...)
		done = r.positions.Offset(e.to)
	}
	out = append(out, r.text[done:]...)
	for _, declaration := range slices.Sorted(maps.Keys(r.tail)) {
		out = append(out, "\n"+declaration...)
	}
	return out
}
