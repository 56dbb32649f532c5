package runner

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/internal/history"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/reports"
)

// maxLags bounds how many earlier states of one read are tried.
const maxLags = 6

// cache models the subject's informers. Each kind shows the state at one point
// of the history, and that point only moves forward until the process restarts.
type cache struct {
	// reached is, by kind, the index of the first step that the cache may not have seen.
	reached map[schema.GroupKind]int
	// held is, by kind, where a lagging cache stands.
	held map[schema.GroupKind]int
}

func (c *cache) restart() { *c = cache{} }

// catchUp reports whether any kind was behind.
func (c *cache) catchUp() bool {
	behind := len(c.held) > 0
	c.held = nil
	return behind
}

// changes returns the indices of the steps that changed what the call reads, latest first.
func changes(h *history.History, call *history.Call) []int {
	var indices []int
	for _, step := range slices.Backward(h.Steps) {
		if slices.ContainsFunc(step.Changes, func(c history.Change) bool { return kube.Covers(call.Object, c.Ref) }) {
			indices = append(indices, step.Index)
		}
	}
	return indices
}

// earlier returns the points that the cache could stand at and give another answer, latest first.
func (c *cache) earlier(h *history.History, call *history.Call) []int {
	var points []int
	for _, index := range changes(h, call) {
		// A derived move is seen whole or not at all, as in the controls.
		if step := h.Steps[index]; step.Move > 0 && h.Moves[step.Move-1].Kind != reports.MoveCustom {
			index = slices.IndexFunc(h.Steps, func(s *history.Step) bool { return s.Move == step.Move })
		}
		if index >= c.reached[kube.KindOf(call.Object)] && !slices.Contains(points, index) {
			points = append(points, index)
		}
	}
	return points[:min(len(points), maxLags)]
}

// lag holds the call's kind that many changes back, until the cache catches up.
func (c *cache) lag(h *history.History, call *history.Call, count int) error {
	points := c.earlier(h, call)
	if !call.Cached || count < 1 || count > len(points) {
		return errors.New("no cache could have lagged that far")
	}
	if c.held == nil {
		c.held = map[schema.GroupKind]int{}
	}
	c.held[kube.KindOf(call.Object)] = points[count-1]
	return nil
}

// serve returns the view for a cached read, or nil if that is the present, and how many lags it could have had.
func (c *cache) serve(h *history.History, call *history.Call) (view *history.View, lags int) {
	kind := kube.KindOf(call.Object)
	point, held := c.held[kind]
	if !held {
		point, lags = len(h.Steps), len(c.earlier(h, call))
	}
	for _, index := range changes(h, call) {
		if index >= point {
			view = &history.View{Before: point}
			continue
		}
		if c.reached == nil {
			c.reached = map[schema.GroupKind]int{}
		}
		c.reached[kind] = max(c.reached[kind], index+1)
		break
	}
	return view, lags
}
