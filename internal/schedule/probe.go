package schedule

import (
	"slices"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/stage"
	"github.com/racer/racer/reports"
)

func (x *execution) residents() []*lane {
	return slices.DeleteFunc(x.running(), func(l *lane) bool { return !l.task.presence.Resident })
}

// mayHaveSlept reports whether a controller with watches of its own could have missed a change.
// It has not if each of its keys that ever read the object has read it since.
func (x *execution) mayHaveSlept() bool {
	if len(x.residents()) == 0 || x.Ending != model.Finished || x.result.Unplayed != nil {
		return false
	}
	if len(x.Schedule) == 0 {
		// This is the run that others are compared with.
		return x.plan.Thorough
	}
	keys := map[int]model.ReconcileKey{}
	for _, r := range x.Reconciles {
		keys[r.Thread] = r.ReconcileKey
	}
	type interest struct {
		key model.ReconcileKey
		in  kube.Ref
	}
	lastRead := map[interest]int{}
	for _, step := range x.Steps {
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
	return slices.ContainsFunc(x.Raced(), func(step *model.Step) bool {
		return step.Actor != reports.Subject && slices.ContainsFunc(step.Changes, func(change model.Change) bool {
			read := map[model.ReconcileKey]bool{}
			for i, index := range lastRead {
				if kube.Covers(i.in, change.Ref) {
					// What another process reads from its cache cannot be seen.
					read[i.key] = read[i.key] || index > step.Index && !x.Steps[index].External
				}
			}
			for _, since := range read {
				if !since {
					return true
				}
			}
			return len(read) == 0 && step.Actor == reports.Rival
		})
	})
}

// probe restarts the quiet controllers, to see whether they then find work.
func (x *execution) probe(stopped []*lane) {
	before := x.Clone()
	x.result.History, before.Restarted = before, x.History
	x.racing = false
	if bubble, ok := x.stage.(*stage.Bubble); ok && !x.world.Traits.careful.Load() {
		// It is about to do what it has done once.
		bubble.Relax()
	}
	x.turn(stopped)
}
