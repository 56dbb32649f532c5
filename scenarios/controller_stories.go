package scenarios

import (
	"slices"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/scenarios/cachemiss"
	"github.com/racer/racer/scenarios/crashbetweenwrites"
	"github.com/racer/racer/scenarios/dyingowner"
	"github.com/racer/racer/scenarios/lostreply"
	"github.com/racer/racer/scenarios/ownwriteunseen"
	"github.com/racer/racer/scenarios/recordfails"
	"github.com/racer/racer/scenarios/staleowner"
	"github.com/racer/racer/scenarios/stalesize"
)

// controllerStories need a stale read, a fault or the garbage collector.
func controllerStories() []harness.Scenario {
	return slices.Concat(
		staleowner.Scenarios(),
		stalesize.Scenarios(),
		ownwriteunseen.Scenarios(),
		cachemiss.Scenarios(),
		lostreply.Scenarios(),
		crashbetweenwrites.Scenarios(),
		recordfails.Scenarios(),
		dyingowner.Scenarios(),
	)
}
