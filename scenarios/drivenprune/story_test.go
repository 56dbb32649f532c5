package drivenprune

import (
	"fmt"
	"testing"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/harness/drivers"
	"github.com/racer/racer/reports"
)

func TestLargeWorldsShrinkToOneObjectAndOneMove(t *testing.T) {
	const objects = 20
	config := drivers.Config{Marks: drivers.Marks{Labels: map[string]string{"app": "demo"}}, MinObjects: objects}
	for seed := range int64(5) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			scenario := drivers.ForPruner(remover(byName), config)
			// Without the fixed world, every finding comes from a generated one.
			scenario.Given, scenario.Input, scenario.WorldCount = nil, nil, 1
			scenario.Worlds = scenario.Worlds.Filter(func(world harness.World) bool {
				if len(world.Given) < objects {
					t.Errorf("a world has only %d objects", len(world.Given))
				}
				return true
			})
			result, err := harness.Explore(t.Context(), scenario, harness.WithSeed(seed))
			if err != nil || result.Verdict != reports.Violated {
				t.Fatalf("want a finding, got %v\n%v", err, result)
			}
			for _, finding := range result.Findings {
				if given, moves := len(finding.Case.Given), len(finding.Case.Schedule); given != 1 || moves != 1 {
					t.Errorf("%s shrank to %d objects and %d moves\n%v", finding.Kind, given, moves, result)
				}
			}
		})
	}
}
