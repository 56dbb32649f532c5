package operators

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// The searches take minutes, and are left to `make operators`. This replays what they found.
func TestStoredTracesStillShowTheirFindings(t *testing.T) {
	scenarios, err := All()
	if err != nil {
		t.Fatal(err)
	}
	traces := storedTraces(t)
	for _, scenario := range scenarios {
		var shown []reports.Kind
		for _, trace := range traces[scenario.Name] {
			shown = append(shown, trace.Finding.Kind)
			t.Run(scenario.Name+"/"+trace.Finding.ID, func(t *testing.T) {
				result, err := harness.Replay(t.Context(), scenario, trace)
				if err != nil {
					t.Fatal(err)
				}
				if !slices.ContainsFunc(result.Findings, func(f reports.Finding) bool { return f.ID == trace.Finding.ID }) {
					t.Errorf("the finding is gone:\n%s", result)
				}
			})
		}
		for _, kind := range scenario.Expect {
			if !slices.Contains(shown, kind) {
				t.Errorf("%s expects %s, of which no trace is stored", scenario.Name, kind)
			}
		}
		delete(traces, scenario.Name)
	}
	for name := range traces {
		t.Errorf("a trace is stored of %s, which is no scenario", name)
	}
}

// storedTraces returns the traces under testdata by the name of their scenario.
func storedTraces(t *testing.T) map[string][]*reports.Trace {
	t.Helper()
	paths, _ := filepath.Glob("testdata/*.trace.json") // The pattern is well formed.
	traces := map[string][]*reports.Trace{}
	for _, path := range paths {
		trace, err := reports.LoadTrace(path)
		if err != nil {
			t.Fatal(err)
		}
		if len(trace.Case.CRDs) > 0 {
			t.Errorf("%s holds a copy of the project's CRDs; remove case.crds, since the scenario brings them", path)
		}
		traces[trace.Scenario] = append(traces[trace.Scenario], trace)
	}
	return traces
}
