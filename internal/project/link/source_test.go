package link

import (
	gobuild "go/build"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestTheEmbeddedSourceHasAllThatTheWorkerImports(t *testing.T) {
	files, err := embeddedFiles()
	if err != nil {
		t.Fatal(err)
	}
	imports, err := files.importsOf(linkedPackage)
	if err != nil || !slices.Contains(imports, racerModule+"/internal/runner") {
		t.Fatalf("the worker imports %v: %v", imports, err)
	}
	const root = "../../.."
	for _, imported := range imports {
		folder, ours := strings.CutPrefix(imported+"/", racerModule+"/")
		if !ours {
			continue
		}
		p, err := gobuild.ImportDir(filepath.Join(root, folder), 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, pattern := range slices.Concat(p.GoFiles, p.IgnoredGoFiles, p.SFiles, p.EmbedPatterns) {
			matches, _ := filepath.Glob(filepath.Join(p.Dir, pattern))
			for _, match := range matches {
				relative, _ := filepath.Rel(p.Dir, match)
				name := path.Join(folder, filepath.ToSlash(relative))
				if _, ok := files[name]; !ok && !strings.HasSuffix(name, "_test.go") {
					t.Errorf("source.go, at the module's root, does not embed %s", name)
				}
			}
		}
	}
}

func TestTheOldestReleaseIsTheOldestThatLinks(t *testing.T) {
	files, err := embeddedFiles()
	if err != nil {
		t.Fatal(err)
	}
	if first := files.releases()[0]; minor(first.kubernetes) != oldestKubernetes || minor(first.controllerRuntime) != oldestControllerRuntime {
		t.Errorf("hack/versions.txt starts at %v", first)
	}
}
