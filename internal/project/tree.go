package project

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/racer/racer/internal/input/manifest"
)

// tree has a project's files, in order of name, as paths with slashes below its folder.
type tree struct {
	folders, goFiles, manifests []string
}

// foreign folders hold others' code, or fixtures.
var foreign = []string{"vendor", "node_modules", "third_party", "testdata", "venv", "site-packages"}

// readTree passes over what it may not read. The only links to folders that it follows are those such as "examples" at the top.
func readTree(root string) *tree {
	t := &tree{}
	t.add(os.DirFS(root), ".")
	return t
}

func (t *tree) add(files fs.FS, folder string) {
	_ = fs.WalkDir(files, folder, func(at string, entry fs.DirEntry, err error) error {
		name := path.Base(at)
		hidden := at != "." && (name[0] == '.' || name[0] == '_')
		switch {
		case err != nil:
		case entry.IsDir() && (hidden || slices.Contains(foreign, name)):
			return fs.SkipDir
		case entry.IsDir():
			t.folders = append(t.folders, at)
		case entry.Type() == fs.ModeSymlink && at != folder && slices.Contains(sampleFolders, at):
			t.add(files, at)
		case hidden || entry.Type()&^fs.ModeSymlink != 0:
		case path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go"):
			t.goFiles = append(t.goFiles, at)
		case manifest.HasExtension(name):
			t.manifests = append(t.manifests, at)
		}
		return nil //nolint:nilerr // What cannot be read is passed over.
	})
}

// The names of folders that say what they hold.
var (
	sampleFolders = []string{"samples", "sample", "examples", "example"}
	testFolders   = []string{"test", "tests", "e2e", "integration", "hack", "dev", "tools", "scripts", "benchmark", "benchmarks", "experimental"}
	docFolders    = []string{"docs", "doc", "site", "website"}
)

// under reports whether a path has one of the names as a part.
func under(at string, names ...[]string) bool {
	all := slices.Concat(names...)
	return slices.ContainsFunc(strings.Split(at, "/"), func(part string) bool { return slices.Contains(all, part) })
}

// isAside reports whether a path is beside the product: in its samples, tests or docs.
func isAside(at string) bool { return under(at, sampleFolders, testFolders, docFolders) }

// topOf returns the first two folders of a path. The examples further down are those of a part, such as a plugin.
func topOf(at string) string {
	parts := strings.Split(at, "/")
	return path.Join(parts[:min(len(parts), 2)]...)
}

func within(folder, at string) bool {
	return folder == "." || at == folder || strings.HasPrefix(at, folder+"/")
}
