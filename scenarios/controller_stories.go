package scenarios

import (
	"slices"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/scenarios/cachemiss"
	"github.com/racer/racer/scenarios/crashbetweenwrites"
	"github.com/racer/racer/scenarios/dyingowner"
	"github.com/racer/racer/scenarios/halfrecreated"
	"github.com/racer/racer/scenarios/latecreate"
	"github.com/racer/racer/scenarios/latewrite"
	"github.com/racer/racer/scenarios/listorder"
	"github.com/racer/racer/scenarios/lostreply"
	"github.com/racer/racer/scenarios/overshoot"
	"github.com/racer/racer/scenarios/ownwriteunseen"
	"github.com/racer/racer/scenarios/recordfails"
	"github.com/racer/racer/scenarios/remadechild"
	"github.com/racer/racer/scenarios/restartorder"
	"github.com/racer/racer/scenarios/staleowner"
	"github.com/racer/racer/scenarios/stalesize"
	"github.com/racer/racer/scenarios/twoworkers"
	"github.com/racer/racer/scenarios/unsureerror"
	"github.com/racer/racer/scenarios/untrackedtarget"
)

// controllerStories need a stale read, a fault, the garbage collector or another order of work.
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
		remadechild.Scenarios(),
		latewrite.Scenarios(),
		latecreate.Scenarios(),
		unsureerror.Scenarios(),
		halfrecreated.Scenarios(),
		listorder.Scenarios(),
		restartorder.Scenarios(),
		overshoot.Scenarios(),
		untrackedtarget.Scenarios(),
		twoworkers.Scenarios(),
	)
}
