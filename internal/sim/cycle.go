package sim

import (
	"fmt"
	"hash/maphash"
	"slices"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// cycleTurns is how often the cluster has to go through the same states for a controller to count as never done.
// Work by the clock is cut off after fewer rounds.
const cycleTurns = 2 * periodicRounds

// cycles tells a controller that fights, with itself or with another, long before it has used up its passes.
type cycles struct {
	// writes counts the subjects' changes by name. Nothing is compared until one has had enough for a cycle.
	writes map[kube.Ref]int
	states map[*model.Step]state
}

// state is what a step has left under a name, but for what differs by chance.
type state struct {
	ref    kube.Ref
	digest uint64
}

var stateSeed = maphash.MakeSeed()

func stateOf(h *model.History, ref kube.Ref, o *kube.Object) state {
	s := state{ref: ref}
	for name, leaf := range model.Content(o, h.StableText) {
		s.digest += maphash.String(stateSeed, name+leaf.Value)
	}
	return s
}

// noteWrite ends the run if a controller's write completes a cycle.
func (c *calls) noteWrite(step *model.Step) {
	if c.cycles.writes == nil {
		c.cycles = cycles{writes: map[kube.Ref]int{}, states: map[*model.Step]state{}}
	}
	ref := step.Changes[0].Ref
	if c.cycles.writes[ref]++; c.cycles.writes[ref] < 2*cycleTurns {
		return
	}
	// Latest first, back to the last thing that was new to the subjects.
	var (
		steps  []*model.Step
		states []state
	)
	for _, s := range slices.Backward(c.Steps) {
		if s.Move > 0 || s.Actor == terms.User || s.Fault != "" || s.Index < c.deferred.nudged {
			break
		}
		if len(s.Changes) > 0 {
			steps, states = append(steps, s), append(states, c.cycles.stateAfter(c.History, s))
		}
	}
	if turn := periodOf(states); turn > 0 {
		c.Cycle = steps[turn].Index + 1
		c.end(model.Unsettled, fmt.Sprintf("the cluster has gone through the same %d states %d times", turn, cycleTurns))
	}
}

func (c *cycles) stateAfter(h *model.History, step *model.Step) state {
	known, ok := c.states[step]
	if !ok {
		known = stateOf(h, step.Changes[0].Ref, step.Changes[0].After)
		c.states[step] = known
	}
	return known
}

// periodOf returns the length of the shortest turn with which the states begin that many times, and in which some object flips; or 0.
func periodOf(states []state) int {
	for turn := 2; turn*cycleTurns <= len(states); turn++ {
		flips := slices.ContainsFunc(states[1:turn], func(s state) bool { return s.ref == states[0].ref && s != states[0] })
		if flips && slices.Equal(states[:turn*(cycleTurns-1)], states[turn:turn*cycleTurns]) {
			return turn
		}
	}
	return 0
}
