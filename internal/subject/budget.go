package subject

import (
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
)

// A controller gets basePasses over each object, and two more for each object that it writes, up to maxPasses.
const (
	basePasses = 30
	// It also gets two for each of that many turns in which the workloads did what had to wait.
	maxDelays = 40
	maxPasses = 500
)

// Budget tells a controller that has much to do from one that will never stop. The zero value works.
type Budget struct {
	// history may be nil.
	history *model.History
	// changes counts by family, or a controller that makes an object in every pass would earn two more with each.
	changes map[kube.Ref]int
	// most is the largest number of changes to one name, and mostAlike to one family.
	byName          map[kube.Ref]int
	most, mostAlike int
}

// Note counts the changes of one of the controller's calls.
func (b *Budget) Note(step *model.Step) {
	for _, change := range step.Changes {
		if b.changes == nil {
			b.changes, b.byName = map[kube.Ref]int{}, map[kube.Ref]int{}
		}
		family, _ := model.Family(change.Ref)
		b.changes[family]++
		b.byName[change.Ref]++
		b.most, b.mostAlike = max(b.most, b.byName[change.Ref]), max(b.mostAlike, b.changes[family])
	}
}

// Passes returns how many passes one object gets.
func (b *Budget) Passes() int {
	earned := len(b.changes)
	if b.history != nil {
		earned += min(b.history.Delays, maxDelays)
	}
	return min(basePasses+2*earned, maxPasses)
}

// Spent is for a controller whose passes cannot be seen: it reports whether it
// has changed one object more often than it has passes, or made like ones without end.
func (b *Budget) Spent() bool { return b.most > b.Passes() || b.mostAlike > maxPasses }
