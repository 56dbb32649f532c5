// Package deeper tests the stories whose flaw only fuzzing shows.
package deeper

import (
	"slices"
	"testing"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// Findings checks that the scenario is clean at depth one and that fuzzing shows
// exactly its deeper kinds, and returns what fuzzing found.
func Findings(t *testing.T, scenario harness.Scenario) []reports.Finding {
	t.Helper()
	plain := harness.Check(t, scenario, harness.WithTraceDir(""))
	if plain == nil || plain.Verdict != reports.Clean || plain.Coverage.Depth != 1 {
		t.Fatalf("want it clean at depth one, got\n%v", plain)
	}
	fuzzed := harness.Check(t, scenario, harness.WithTraceDir(""), harness.WithRuns(600))
	if fuzzed == nil || !slices.Equal(fuzzed.Kinds(), scenario.ExpectDeeper) {
		t.Fatalf("want fuzzing to find %v, got\n%v", scenario.ExpectDeeper, fuzzed)
	}
	return fuzzed.Findings
}
