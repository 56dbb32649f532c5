package project

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/racer/racer/internal/input/form"
)

// goFolder is a package, as far as the heads of its files tell.
type goFolder struct {
	// at is its path in the tree, and moduleDir is absolute.
	at, moduleDir, importPath string
	isMain                    bool
	imports                   []string
}

// controllerImports are what a program needs to be a controller, the surest first.
var controllerImports = [][]string{
	{"sigs.k8s.io/controller-runtime", "sigs.k8s.io/controller-runtime/pkg/manager", "knative.dev/pkg/injection/sharedmain"},
	{"k8s.io/client-go/util/workqueue", "k8s.io/client-go/tools/cache", "k8s.io/client-go/informers", "k8s.io/client-go/dynamic/dynamicinformer"},
	{"k8s.io/client-go/kubernetes", "k8s.io/client-go/dynamic", "k8s.io/client-go/rest", "sigs.k8s.io/controller-runtime/pkg/client"},
}

// findMains returns the programs that could be the operator. It runs no go command, which might download or write.
func (p *Project) findMains(t *tree) ([]*goFolder, error) {
	if p.Command = p.File.Command; len(p.Command) > 0 {
		return nil, nil
	}
	if p.File.Main != "" {
		return p.namedMain()
	}
	folders := p.readGoFolders(t.goFiles)
	byImportPath := map[string]*goFolder{}
	for _, f := range folders {
		byImportPath[f.importPath] = f
	}
	programs := filter(folders, func(f *goFolder) bool { return f.isMain })
	importing := func(wanted ...[]string) func(*goFolder) bool {
		return func(f *goFolder) bool { return f.reaches(slices.Concat(wanted...), byImportPath, map[*goFolder]bool{}) }
	}
	mains := filter(programs, importing(controllerImports...))
	switch {
	case len(mains) > 0 && mains[0].moduleDir == "":
		return nil, fmt.Errorf("%s is in no Go module: there is no go.mod in or above it", p.path(mains[0].at))
	case len(mains) > 0:
		return narrow(mains, func(f *goFolder) bool { return f.moduleDir != "" }, func(f *goFolder) bool { return !isAside(f.at) }, importing(controllerImports[:2]...)), nil
	case len(programs) > 0:
		return nil, p.unsettled(fmt.Sprintf("found no operator in %s: no main package imports a Kubernetes client. There are: %s", p.root, few(placesOf(programs), ", ")),
			"main: path/to/package")
	}
	return nil, p.unsettled(fmt.Sprintf("found no operator in %s: it has no Go main package. If the operator is in another language, racer needs its command.", p.root),
		"command: [python3, operator.py]")
}

func (p *Project) namedMain() ([]*goFolder, error) {
	at := p.relative(p.path(p.File.Main))
	if path.Ext(at) == ".go" {
		at = path.Dir(at)
	}
	entries, _ := os.ReadDir(p.path(at))
	var files []string
	for _, entry := range entries {
		if path.Ext(entry.Name()) == ".go" {
			files = append(files, path.Join(at, entry.Name()))
		}
	}
	switch folders := p.readGoFolders(files); {
	case len(folders) == 0 || !folders[0].isMain:
		return nil, p.File.Errorf(form.Place{"main"}, "%s is not the folder of a main package", p.path(at))
	case folders[0].moduleDir == "":
		return nil, p.File.Errorf(form.Place{"main"}, "there is no go.mod in or above %s", p.path(at))
	default:
		return folders, nil
	}
}

var ignoredFile = regexp.MustCompile(`^//go:build (ignore|tools)$`)

func (p *Project) readGoFolders(files []string) []*goFolder {
	var folders []*goFolder
	byPlace := map[string]*goFolder{}
	for _, name := range files {
		// A file with a mistake tells what it can. The compiler will name the mistake.
		file, _ := parser.ParseFile(token.NewFileSet(), p.path(name), nil, parser.ImportsOnly|parser.ParseComments)
		if file == nil || slices.ContainsFunc(file.Comments, func(c *ast.CommentGroup) bool { return ignoredFile.MatchString(c.List[0].Text) }) {
			continue
		}
		at := path.Dir(name)
		f := byPlace[at]
		if f == nil {
			f = &goFolder{at: at}
			f.moduleDir, f.importPath = moduleOf(filepath.Join(p.Dir, at))
			byPlace[at], folders = f, append(folders, f)
		}
		f.isMain = f.isMain || file.Name.Name == "main"
		for _, imported := range file.Imports {
			if importPath, err := strconv.Unquote(imported.Path.Value); err == nil {
				f.imports = append(f.imports, importPath)
			}
		}
	}
	return folders
}

var moduleLine = regexp.MustCompile(`(?m)^[\s\x{feff}]*module\s+"?([^\s"]+)`)

func moduleOf(dir string) (moduleDir, importPath string) {
	if data, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil {
		if match := moduleLine.FindSubmatch(data); match != nil {
			importPath = string(match[1])
		}
		return dir, importPath
	}
	if filepath.Dir(dir) == dir {
		return "", ""
	}
	moduleDir, importPath = moduleOf(filepath.Dir(dir))
	return moduleDir, importPath + "/" + filepath.Base(dir)
}

func (f *goFolder) reaches(wanted []string, byImportPath map[string]*goFolder, seen map[*goFolder]bool) bool {
	if f == nil || seen[f] {
		return false
	}
	seen[f] = true
	return slices.ContainsFunc(f.imports, func(imported string) bool {
		return slices.Contains(wanted, imported) || byImportPath[imported].reaches(wanted, byImportPath, seen)
	})
}

func placesOf(folders []*goFolder) (places []string) {
	for _, f := range folders {
		places = append(places, f.at)
	}
	return places
}
