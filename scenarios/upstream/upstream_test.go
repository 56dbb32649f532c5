package upstream

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

var backends = []harness.Backend{harness.Fake, harness.Envtest}

// Check passes only on exactly the expected kinds, so both backends find the same.
func TestFindingsOnBothBackends(t *testing.T) {
	for _, backend := range backends {
		for _, scenario := range All() {
			t.Run(string(backend)+"/"+scenario.Name, func(t *testing.T) {
				if len(scenario.Moves) > 0 {
					t.Error("it has a move written by hand")
				}
				result := harness.Check(t, scenario, harness.WithBackend(backend), harness.WithTraceDir(""))
				if t.Failed() {
					return
				}
				for i := range result.Findings {
					replaysEverywhere(t, scenario, result.Trace(i))
				}
			})
		}
	}
}

func replaysEverywhere(t *testing.T, scenario harness.Scenario, found *reports.Trace) {
	t.Helper()
	path := filepath.Join(t.TempDir(), found.FileName())
	if err := found.Save(path); err != nil {
		t.Fatal(err)
	}
	trace, err := reports.LoadTrace(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, backend := range backends {
		again, err := harness.Replay(t.Context(), scenario, trace, harness.WithBackend(backend))
		if err != nil || !slices.Contains(again.Kinds(), found.Finding.Kind) {
			t.Fatalf("%s does not replay on %s: %v\n%v", found.Finding.Kind, backend, err, again)
		}
	}
}

func scenarioNamed(t *testing.T, name string) harness.Scenario {
	t.Helper()
	all := All()
	i := slices.IndexFunc(all, func(s harness.Scenario) bool { return s.Name == name })
	if i < 0 {
		t.Fatalf("there is no scenario %s", name)
	}
	return all[i]
}
