package sim

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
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
func changes(h *model.History, call *model.Call) []int {
	var indices []int
	for _, step := range slices.Backward(h.Steps) {
		if len(step.Changes) > 0 && slices.ContainsFunc(step.Changes, func(c model.Change) bool { return kube.Covers(call.Object, c.Ref) }) {
			indices = append(indices, step.Index)
		}
	}
	return indices
}

// earlier returns the points that the cache could stand at and give another answer,
// latest first. midway is the one between the halves of the latest recreate, or 0.
func (c *cache) earlier(h *model.History, call *model.Call, changes []int) (points []int, midway int) {
	reached := max(c.reached[kube.KindOf(call.Object)], h.RaceFrom)
	for _, index := range changes {
		if step := h.Steps[index]; step.Move > 0 && h.Moves[step.Move-1].Kind != terms.MoveCustom {
			// A derived move counts as one change.
			first := slices.IndexFunc(h.Steps, func(s *model.Step) bool { return s.Move == step.Move })
			recreates := step.Verb == terms.Create && first < index && h.Steps[first].Object == step.Object
			if recreates && midway == 0 && index >= reached {
				midway = index
			}
			index = first
		}
		if index >= reached && !slices.Contains(points, index) {
			points = append(points, index)
		}
	}
	return points[:min(len(points), maxLags)], midway
}

// lag holds the call's kind back as the move says, until the cache catches up.
func (c *cache) lag(h *model.History, call *model.Call, move model.Move) error {
	points, point := c.earlier(h, call, changes(h, call))
	midway := move.Variant == model.Midway
	if !call.Cached || midway && point == 0 || !midway && (move.Count < 1 || move.Count > len(points)) {
		return errors.New("no cache could have lagged that far")
	}
	if !midway {
		point = points[move.Count-1]
	}
	if c.held == nil {
		c.held = map[schema.GroupKind]int{}
	}
	c.held[kube.KindOf(call.Object)] = point
	return nil
}

// serve returns the view for a cached read, or nil if that is the present, and what else it could have shown.
func (c *cache) serve(h *model.History, call *model.Call) (view *model.View, lags int, midway bool) {
	kind, changed := kube.KindOf(call.Object), changes(h, call)
	point, held := c.held[kind]
	if !held {
		points, between := c.earlier(h, call, changed)
		point, lags, midway = len(h.Steps), len(points), between > 0
	}
	for _, index := range changed {
		if index >= point {
			view = &model.View{Before: point}
			continue
		}
		if c.reached == nil {
			c.reached = map[schema.GroupKind]int{}
		}
		c.reached[kind] = max(c.reached[kind], index+1)
		break
	}
	return view, lags, midway
}
