package link

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// project is a main package, and the modules that it is built among.
type project struct {
	tool      goTool
	dir, main string
	// workFile and vendorDir are empty unless the project's own build uses them.
	workFile, vendorDir string
	// root is go.work, or else go.mod.
	root    modFile
	members []modFile
}

// modFile is a go.mod or a go.work, as `go mod edit -json` and `go work edit -json` print them.
type modFile struct {
	dir           string
	Module        module
	Go, Toolchain string
	GoDebug       []setting
	Use           []struct{ DiskPath string }
	Require       []module
	Replace       []replacement
}

type module struct{ Path, Version string }

type setting struct{ Key, Value string }

// replacement has a folder for the path of New, if that has no version.
type replacement struct{ Old, New module }

func readProject(ctx context.Context, r Request) (*project, error) {
	if strings.HasPrefix(r.Main, "-") || strings.Contains(r.Main, "...") {
		return nil, fmt.Errorf("%s does not name one package, as ./cmd does", r.Main)
	}
	dir, err := filepath.Abs(r.ModuleDir)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(filepath.Join(dir, "go.mod")); err != nil {
		return nil, fmt.Errorf("%s is not the folder of a Go module: %w", dir, err)
	}
	p := &project{tool: goTool{dir: dir}, dir: dir, main: packageArgument(dir, r.Main)}
	if err := p.read(ctx); err != nil {
		return nil, p.blame(err)
	}
	return p, nil
}

// packageArgument keeps the go command from taking a folder, such as cmd, for an import path. A file stands for its package.
func packageArgument(dir, main string) string {
	path := absolute(dir, main)
	info, err := os.Stat(path)
	if err != nil {
		return main
	}
	if !info.IsDir() {
		path = filepath.Dir(path)
	}
	relative, err := filepath.Rel(dir, path)
	if err != nil {
		return main
	}
	if relative == "." || !filepath.IsLocal(relative) {
		return filepath.ToSlash(relative)
	}
	return "./" + filepath.ToSlash(relative)
}

// name is what messages call the main package.
func (p *project) name() string {
	if p.main == "." {
		return filepath.Base(p.dir)
	}
	return p.main
}

func (p *project) read(ctx context.Context) error {
	env, err := goJSON[struct{ GOFLAGS, GOWORK string }](ctx, p.tool, "env", "-json", "GOFLAGS", "GOWORK")
	if err != nil {
		return err
	}
	p.tool = p.tool.withUserFlags(env.GOFLAGS)
	if env.GOWORK == "" || env.GOWORK == "off" {
		p.root, err = readModFile(ctx, p.tool, "mod", cmp.Or(p.tool.pathFlag("modfile"), filepath.Join(p.dir, "go.mod")))
		p.root.dir = p.dir
		p.members = []modFile{p.root}
	} else {
		p.workFile = env.GOWORK
		p.root, err = readModFile(ctx, p.tool, "work", p.workFile)
	}
	if err != nil {
		return err
	}
	for _, use := range p.root.Use {
		member, err := readModFile(ctx, p.tool, "mod", filepath.Join(absolute(p.root.dir, use.DiskPath), "go.mod"))
		if err != nil {
			return err
		}
		p.members = append(p.members, member)
	}
	if vendor := filepath.Join(p.root.dir, "vendor"); p.tool.flag("mod") != "readonly" && isVendor(vendor, p.workFile != "") {
		p.vendorDir = vendor
	}
	return nil
}

// readModFile leaves the parsing to the user's go command, which may know directives that are newer than racer.
func readModFile(ctx context.Context, tool goTool, command, path string) (modFile, error) {
	tool.flags = tool.without("modfile")
	file, err := goJSON[modFile](ctx, tool, command, "edit", "-json", path)
	file.dir = filepath.Dir(path)
	return file, err
}

// requirements gives the version of each module that the project lists, after any replacement by another version.
func (p *project) requirements() requirements {
	listed, replacements := requirements{}, slices.Clone(p.root.Replace)
	for _, member := range p.members {
		replacements = append(replacements, member.Replace...)
		for _, m := range member.Require {
			if known, ok := listed[m.Path]; !ok || older(known, m.Version) {
				listed[m.Path] = m.Version
			}
		}
	}
	for path, version := range listed {
		i := slices.IndexFunc(replacements, func(r replacement) bool { return r.Old == module{path, version} })
		if i < 0 {
			i = slices.IndexFunc(replacements, func(r replacement) bool { return r.Old == module{Path: path} })
		}
		// A fork's version says nothing of what it was forked from.
		if i >= 0 && replacements[i].New.Path == path {
			listed[path] = replacements[i].New.Version
		}
	}
	return listed
}
