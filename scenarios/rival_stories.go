package scenarios

import (
	"slices"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/scenarios/adoptthendelete"
	"github.com/racer/racer/scenarios/applyrevives"
	"github.com/racer/racer/scenarios/applystale"
	"github.com/racer/racer/scenarios/conditionlist"
	"github.com/racer/racer/scenarios/copiedlabels"
	"github.com/racer/racer/scenarios/correctcode"
	"github.com/racer/racer/scenarios/deletecollection"
	"github.com/racer/racer/scenarios/evictedsuccessor"
	"github.com/racer/racer/scenarios/finalizerlist"
	"github.com/racer/racer/scenarios/halfstarted"
	"github.com/racer/racer/scenarios/indexpatch"
	"github.com/racer/racer/scenarios/jsoninstring"
	"github.com/racer/racer/scenarios/keepmark"
	"github.com/racer/racer/scenarios/newlyreferenced"
	"github.com/racer/racer/scenarios/newowner"
	"github.com/racer/racer/scenarios/nolongereligible"
	"github.com/racer/racer/scenarios/ownerbyname"
	"github.com/racer/racer/scenarios/patchdisjoint"
	"github.com/racer/racer/scenarios/prunerecreated"
	"github.com/racer/racer/scenarios/rememberedobject"
	"github.com/racer/racer/scenarios/renewedlease"
	"github.com/racer/racer/scenarios/retryoldbody"
	"github.com/racer/racer/scenarios/sharedmanager"
	"github.com/racer/racer/scenarios/statusonsuccessor"
	"github.com/racer/racer/scenarios/statusretry"
	"github.com/racer/racer/scenarios/takenname"
)

// rivalStories are those in which one move of a rival is enough.
func rivalStories() []harness.Scenario {
	return slices.Concat(
		prunerecreated.Scenarios(),
		applystale.Scenarios(),
		patchdisjoint.Scenarios(),
		adoptthendelete.Scenarios(),
		rememberedobject.Scenarios(),
		ownerbyname.Scenarios(),
		newowner.Scenarios(),
		nolongereligible.Scenarios(),
		newlyreferenced.Scenarios(),
		retryoldbody.Scenarios(),
		finalizerlist.Scenarios(),
		conditionlist.Scenarios(),
		indexpatch.Scenarios(),
		statusonsuccessor.Scenarios(),
		applyrevives.Scenarios(),
		takenname.Scenarios(),
		renewedlease.Scenarios(),
		jsoninstring.Scenarios(),
		keepmark.Scenarios(),
		sharedmanager.Scenarios(),
		copiedlabels.Scenarios(),
		evictedsuccessor.Scenarios(),
		statusretry.Scenarios(),
		halfstarted.Scenarios(),
		deletecollection.Scenarios(),
		correctcode.Scenarios(),
	)
}
