package scenarios_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

func TestTheCatalogOnTheFake(t *testing.T) {
	for _, scenario := range catalog {
		if scenario.Backend == harness.Envtest {
			continue
		}
		t.Run(scenario.Name, func(t *testing.T) {
			found := explore(t, scenario, harness.WithWorkers(2))
			if !found.AsExpected() {
				t.Fatalf("want it as expected:\n%s", found)
			}
			wantReplays(t, scenario, found)
			wantNothingDeeper(t, scenario, found)
			wantSameCausesExhaustively(t, scenario, found)
		})
	}
}

// replays is how often each trace must replay. More than once shows a trace that depends on luck.
const replays = 3

// wantReplays fails unless the trace of each finding, read back from a file, shows the same cause.
func wantReplays(t *testing.T, scenario harness.Scenario, found *reports.Result) {
	t.Helper()
	for i, finding := range found.Findings {
		path := filepath.Join(t.TempDir(), found.Trace(i).FileName())
		check(t, found.Trace(i).Save(path))
		trace, err := reports.LoadTrace(path)
		check(t, err)
		for range replays {
			again, err := harness.Replay(t.Context(), scenario, trace)
			check(t, err)
			if !slices.ContainsFunc(again.Findings, func(f reports.Finding) bool { return f.ID == finding.ID && f.Kind == finding.Kind }) {
				t.Fatalf("%s does not replay:\n%s", finding.ID, again)
			}
		}
	}
}

// wantNothingDeeper fails if one move in the hand-made world shows a finding that is said to need more.
func wantNothingDeeper(t *testing.T, scenario harness.Scenario, found *reports.Result) {
	t.Helper()
	handMade := scenario.Worlds == nil || len(scenario.Given) > 0 || scenario.Input != nil
	if !handMade || len(scenario.ExpectDeeper) == 0 {
		return
	}
	if scenario.Worlds != nil {
		scenario.Worlds = nil
		found = explore(t, scenario)
	}
	deeper := func(f reports.Finding) bool { return slices.Contains(scenario.ExpectDeeper, f.Kind) }
	if found.Reason != "" || slices.ContainsFunc(found.Findings, deeper) {
		t.Errorf("want a whole search with none of %v:\n%s", scenario.ExpectDeeper, found)
	}
}
