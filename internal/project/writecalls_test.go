package project

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/racer/racer/internal/project/link"
	"github.com/racer/racer/internal/terms"
)

func TestWriteCalls(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	const file = "internal/project/testdata/writer/main.go"
	p := &Project{ModuleDir: must(filepath.Abs("../..")), Main: "./" + filepath.Dir(file)}
	calls := must(p.WriteCalls(t.Context()))

	got, want := map[int]string{}, map[int]string{}
	for i, line := range strings.Split(string(must(os.ReadFile(filepath.Join(p.ModuleDir, file)))), "\n") {
		if code, callee, marked := strings.Cut(line, "// "); marked && code != "" {
			want[i+1] = strings.TrimSpace(callee)
		}
	}
	for _, call := range calls {
		got[call.Line] = call.Callee
	}
	same(t, got, want)
	same(t, calls[0].Source, terms.Source{File: file, Line: 35, Function: "main.(*reconciler).reconcile"})
	for _, call := range calls {
		same(t, call.Holds(terms.Source{File: file, Line: call.Line + 1}), call.Callee == "UpdateStatus")
	}
}

func TestAnImportThatCannotBeListedHidesNoWriteCalls(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("GOPROXY", "off")
	dir := t.TempDir()
	for name, text := range map[string]string{
		"go.mod":  "module example.com/operator\n\ngo 1.24\n",
		"main.go": "package main\n\nimport _ \"example.com/elsewhere\"\n\nfunc main() {}\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	packages := must(link.List(t.Context(), link.Request{ModuleDir: dir, Main: "."}))
	if !slices.ContainsFunc(packages, func(p link.Package) bool { return p.ImportPath == "example.com/operator" && p.Local }) {
		t.Errorf("the project's own package is not among %v", packages)
	}
}
