package secondpage

import (
	"slices"
	"testing"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

func TestOnlyFuzzingShowsTheFlaw(t *testing.T) {
	for _, scenario := range Scenarios() {
		t.Run(scenario.Name, func(t *testing.T) {
			plain := harness.Check(t, scenario, harness.WithTraceDir(""))
			if plain == nil || plain.Verdict != reports.Clean || plain.Coverage.Depth != 1 {
				t.Fatalf("want it clean at depth one, got\n%v", plain)
			}
			fuzzed := harness.Check(t, scenario, harness.WithTraceDir(""), harness.WithRuns(600))
			if fuzzed == nil || !slices.Equal(fuzzed.Kinds(), scenario.ExpectDeeper) {
				t.Fatalf("want fuzzing to find %v, got\n%v", scenario.ExpectDeeper, fuzzed)
			}
			for _, finding := range fuzzed.Findings {
				if given, moves := len(finding.Case.Given), len(finding.Case.Schedule); given != pageSize+1 || moves != 0 {
					t.Errorf("shrunk to %d objects and %d moves, want one more than a page and none", given, moves)
				}
			}
		})
	}
}
