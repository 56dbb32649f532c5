package scenarios

import (
	"slices"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/scenarios/drivenapply"
	"github.com/racer/racer/scenarios/drivenprune"
	"github.com/racer/racer/scenarios/secondpage"
	"github.com/racer/racer/scenarios/unguardedretry"
)

// fuzzStories are those that generate worlds, or need more than one move.
func fuzzStories() []harness.Scenario {
	return slices.Concat(
		drivenprune.Scenarios(),
		drivenapply.Scenarios(),
		unguardedretry.Scenarios(),
		secondpage.Scenarios(),
	)
}
