package secondpage

import (
	"testing"

	"github.com/racer/racer/scenarios/internal/deeper"
)

func TestOnlyFuzzingShowsTheFlaw(t *testing.T) {
	for _, scenario := range Scenarios() {
		t.Run(scenario.Name, func(t *testing.T) {
			for _, finding := range deeper.Findings(t, scenario) {
				if given, moves := len(finding.Case.Given), len(finding.Case.Schedule); given != pageSize+1 || moves != 0 {
					t.Errorf("shrunk to %d objects and %d moves, want one more than a page and none", given, moves)
				}
			}
		})
	}
}
