package envtest

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

func TestTheCatalogOnEnvtest(t *testing.T) {
	for _, scenario := range catalog {
		if scenario.Backend == harness.Fake {
			continue
		}
		t.Run(scenario.Name, func(t *testing.T) {
			found := explore(t, scenario, onEnvtest)
			if found.Backend != string(harness.Envtest) || !found.AsExpected() {
				t.Fatalf("want it as expected on envtest:\n%s", found)
			}
			if scenario.Backend == harness.Envtest {
				wantReplays(t, scenario, found, harness.Envtest)
				return
			}
			onFake := explore(t, scenario)
			if !slices.Equal(found.Kinds(), onFake.Kinds()) {
				t.Errorf("the backends differ:\n%s\n\n%s", onFake, found)
			}
			wantReplays(t, scenario, onFake, harness.Envtest)
			wantReplays(t, scenario, found, harness.Fake)
		})
	}
}

// wantReplays fails unless the trace of each finding, read back from a file, shows the same cause on the backend.
func wantReplays(t *testing.T, scenario harness.Scenario, found *reports.Result, backend harness.Backend) {
	t.Helper()
	for i, finding := range found.Findings {
		if finding.Case == nil { // A deletion table has no schedule.
			continue
		}
		path := filepath.Join(t.TempDir(), found.Trace(i).FileName())
		check(t, found.Trace(i).Save(path))
		trace, err := reports.LoadTrace(path)
		check(t, err)
		again, err := harness.Replay(t.Context(), scenario, trace, harness.WithBackend(backend))
		check(t, err)
		if !slices.ContainsFunc(again.Findings, func(f reports.Finding) bool { return f.ID == finding.ID && f.Kind == finding.Kind }) {
			t.Errorf("%s, found on %s, does not replay on %s:\n%s", finding.ID, found.Backend, backend, again)
		}
	}
}
