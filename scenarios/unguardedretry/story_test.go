package unguardedretry

import (
	"testing"

	"github.com/racer/racer/scenarios/internal/deeper"
)

func TestOnlyFuzzingShowsTheFlaw(t *testing.T) {
	for _, scenario := range Scenarios() {
		t.Run(scenario.Name, func(t *testing.T) {
			for _, finding := range deeper.Findings(t, scenario) {
				if moves := len(finding.Case.Schedule); moves != 2 {
					t.Errorf("%s has %d moves, want 2", finding.Kind, moves)
				}
			}
		})
	}
}
