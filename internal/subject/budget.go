package subject

import (
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
)

// A controller gets basePasses over each object, and two more for each object that it writes, up to maxPasses.
const (
	basePasses = 30
	maxPasses  = 500
)

// Budget tells a controller that has much to do from one that will never stop. The zero value works.
type Budget struct {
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
func (b *Budget) Passes() int { return min(basePasses+2*len(b.changes), maxPasses) }

// Spent is for a controller whose passes cannot be seen: it reports whether it
// has changed one object more often than it has passes, or made like ones without end.
func (b *Budget) Spent() bool { return b.most > b.Passes() || b.mostAlike > maxPasses }
