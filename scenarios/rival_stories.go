package scenarios

import (
	"slices"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/scenarios/applystale"
	"github.com/racer/racer/scenarios/prunerecreated"
)

// rivalStories are those in which one move of a rival is enough.
func rivalStories() []harness.Scenario {
	return slices.Concat(
		prunerecreated.Scenarios(),
		applystale.Scenarios(),
	)
}
