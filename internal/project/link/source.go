package link

import (
	"context"
	_ "embed"
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/racer/racer"
)

const racerModule = "github.com/racer/racer"

//go:embed podexec.go.txt
var execSource []byte

// source is racer's module, unpacked.
type source struct {
	dir, goVersion string
	// requires is all that its go.mod lists, and needs those of them that the worker's packages import.
	requires, needs []module
	releases        []release
}

// sourceFiles holds the contents of racer's files by their paths in its module.
type sourceFiles map[string][]byte

func embeddedFiles() (sourceFiles, error) {
	files := sourceFiles{strings.TrimPrefix(execPackage, racerModule+"/") + "/podexec.go": execSource}
	return files, fs.WalkDir(racer.Source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasSuffix(name, "_test.go") {
			files[name], err = racer.Source.ReadFile(name)
		}
		return err
	})
}

func unpackSource(ctx context.Context, tool goTool) (*source, error) {
	files, err := embeddedFiles()
	if err != nil {
		return nil, err
	}
	dir, err := files.unpack(ctx)
	if err != nil {
		return nil, err
	}
	mod, err := readModFile(ctx, tool, "mod", filepath.Join(dir, "go.mod"))
	if err != nil {
		return nil, fmt.Errorf("reading racer's own go.mod: %w", err)
	}
	imports, err := files.importsOf(linkedPackage)
	if err != nil {
		return nil, err
	}
	s := &source{dir: dir, goVersion: mod.Go, requires: mod.Require, releases: files.releases()}
	paths := pathsOf(mod.Require)
	for _, imported := range imports {
		if i := provider(paths, imported); i >= 0 && !slices.Contains(s.needs, mod.Require[i]) {
			s.needs = append(s.needs, mod.Require[i])
		}
	}
	return s, nil
}

// unpack also mends a folder that was left half written, or that a cleaner of caches has been through.
func (files sourceFiles) unpack(ctx context.Context) (string, error) {
	var parts [][]byte
	for _, name := range slices.Sorted(maps.Keys(files)) {
		parts = append(parts, []byte(name), files[name])
	}
	dir, unlock, err := cacheEntry(ctx, "source", digest(parts...))
	if err != nil {
		return "", err
	}
	defer unlock()
	for name, content := range files {
		if err := writeFile(filepath.Join(dir, name), content); err != nil {
			return "", err
		}
	}
	return dir, nil
}

// importsOf returns, sorted, a package of racer's and what it imports on any system, itself or through others of racer's.
func (files sourceFiles) importsOf(root string) ([]string, error) {
	folders := map[string][]string{}
	for name := range files {
		if path.Ext(name) == ".go" {
			importPath := path.Join(racerModule, path.Dir(name))
			folders[importPath] = append(folders[importPath], name)
		}
	}
	found := []string{root}
	for i := 0; i < len(found); i++ {
		for _, name := range folders[found[i]] {
			file, err := parser.ParseFile(token.NewFileSet(), name, files[name], parser.ImportsOnly)
			if err != nil {
				return nil, err
			}
			for _, spec := range file.Imports {
				if imported := strings.Trim(spec.Path.Value, `"`); !slices.Contains(found, imported) {
					found = append(found, imported)
				}
			}
		}
	}
	slices.Sort(found)
	return found, nil
}

func (files sourceFiles) releases() (releases []release) {
	for line := range strings.Lines(string(files["hack/versions.txt"])) {
		if words := strings.Fields(line); len(words) >= 2 && words[0] != "#" {
			releases = append(releases, release{words[0], words[1]})
		}
	}
	return releases
}
