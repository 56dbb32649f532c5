package sim

import (
	"hash/maphash"
	"slices"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim/clock"
	"github.com/racer/racer/internal/terms"
)

// mayHaveSlept reports whether a controller with watches of its own could have missed a change.
// It has not if each of its keys that ever read the object has read it since.
func (s *Sim) mayHaveSlept() bool {
	if !s.subjects.some((*member).resident) || s.Ending != model.Finished || s.result.Unplayed != nil {
		return false
	}
	if len(s.Schedule) == 0 {
		// This is the run that others are compared with.
		return s.plan.Thorough
	}
	if slices.ContainsFunc(s.Raced(), s.recreates) {
		// It may have read the new object, and taken it for the one that it remembers.
		return true
	}
	keys := map[int]model.ReconcileKey{}
	for _, r := range s.Reconciles {
		keys[r.Thread] = r.ReconcileKey
	}
	type interest struct {
		key model.ReconcileKey
		in  kube.Ref
	}
	lastRead := map[interest]int{}
	for _, step := range s.Steps {
		if step.BySubject() {
			if _, known := keys[step.Thread]; !known {
				// What is no reconcile goes by what it reads first.
				keys[step.Thread] = model.ReconcileKey{Request: step.Object.String()}
			}
			if step.View == nil {
				lastRead[interest{keys[step.Thread], step.Object}] = step.Index
			}
		}
	}
	return slices.ContainsFunc(s.Raced(), func(step *model.Step) bool {
		return step.Actor != terms.Subject && slices.ContainsFunc(step.Changes, func(change model.Change) bool {
			read := map[model.ReconcileKey]bool{}
			for i, index := range lastRead {
				if kube.Covers(i.in, change.Ref) {
					// What another process reads from its cache cannot be seen.
					read[i.key] = read[i.key] || index > step.Index && !s.Steps[index].External
				}
			}
			for _, since := range read {
				if !since {
					return true
				}
			}
			return len(read) == 0 && step.Actor == terms.Rival
		})
	})
}

// recreates reports whether the step is the rival's create under a name that another object had.
func (s *Sim) recreates(step *model.Step) bool {
	return step.Actor == terms.Rival && slices.ContainsFunc(step.Changes, func(change model.Change) bool {
		return change.Before == nil && change.After != nil && len(s.OtherUIDs(change.Ref, change.After)) > 0
	})
}

// restart starts the controllers that were quiet again, to see whether they then find work.
// They start with no memory, so a state in which they have found none need not be tried again, unless they have a mock.
func (s *Sim) restart(stopped []*member) {
	end := endStateOf(s.History)
	if _, known := s.world.noWork.Load(end); known && len(s.Schedule) > 0 && s.scenario.Reset == nil {
		return
	}
	before := s.Clone()
	s.result.History, before.Restarted = before, s.History
	s.racing, s.policy = false, inOrder{}
	s.time.forgetPause()
	if bubble, ok := s.clock.(*clock.Bubble); ok && !s.world.Habits.Careful() {
		// It is about to do what it has done once.
		bubble.Relax()
	}
	if s.unraced(stopped); s.going() && endStateOf(s.History) == end {
		s.world.noWork.Store(end, true)
	}
}

// endStateOf is the same for two runs of one world that leave the cluster alike.
func endStateOf(h *model.History) (digest uint64) {
	for _, ref := range h.Changed() {
		if o := h.Current(ref); o != nil || h.Initial(ref) != nil {
			digest += maphash.Comparable(stateSeed, stateOf(h, ref, o))
		}
	}
	return digest
}
