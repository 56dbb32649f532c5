package project

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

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
