package sim

import (
	"errors"
	"slices"

	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim/gate"
	"github.com/racer/racer/internal/terms"
)

// network is the actor that holds the writes whose callers were told that they timed out, and that are still on their way.
type network struct {
	*Sim
	late []*lateWrite
}

type lateWrite struct {
	model.Departure
	request *gate.Request
	caller  *member
	// sent is the index of its step. overtaken counts the subject's writes since.
	sent, overtaken int
}

// offer lands a write that has waited until the subjects are quiet.
func (n *network) offer(enabled []Action) []Action {
	for _, write := range n.late {
		action := write.caller.action(Land, func() {
			if write.Move.Count > 0 {
				n.refused(write.Departure, errors.New("the subject wrote too little after it"))
			}
			n.land(write)
		})
		action.Footprint = write.request.Footprint()
		enabled = append(enabled, action)
	}
	return enabled
}

// noteCall keeps a write that is to be late, and lands those that enough others have overtaken.
func (n *network) noteCall(caller *member, q *gate.Request, step *model.Step) {
	if step.Fault == terms.MoveLateWrite {
		i := slices.IndexFunc(n.plan.Schedule, func(d model.Departure) bool { return d.Gap == step.Gap && d.Move.Kind == step.Fault })
		n.late = append(n.late, &lateWrite{Departure: n.plan.Schedule[i], request: q, caller: caller, sent: step.Index})
		return
	}
	if len(step.Changes) == 0 {
		return
	}
	for _, write := range slices.Clone(n.late) {
		write.overtaken++
		if write.overtaken == write.Move.Count {
			n.land(write)
		}
	}
}

func (n *network) land(write *lateWrite) {
	n.late = slices.DeleteFunc(n.late, func(other *lateWrite) bool { return other == write })
	ref := write.request.Object
	cleanedUp := n.Current(ref) == nil && slices.ContainsFunc(n.Steps[write.sent+1:], func(s *model.Step) bool { return s.Verb != terms.Create && s.Touches(ref) })
	if cleanedUp && !write.caller.woken && !write.request.Deletes() {
		// No code can prevent that, and only a controller gets to see it.
		n.refused(write.Departure, errors.New("it would bring back what the subject has seen to be gone"))
		return
	}
	n.gate.Land(write.request)
	n.cluster.due = true
	n.time.stir()
}
