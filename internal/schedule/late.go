package schedule

import (
	"errors"
	"slices"

	"github.com/racer/racer/internal/gate"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/reports"
)

// lateWrite is a write whose caller was told that it timed out, and that is still on its way.
type lateWrite struct {
	model.Departure
	request *gate.Request
	lane    *lane
	// sent is the index of its step. overtaken counts the subject's writes since.
	sent, overtaken int
}

// holdOrLand keeps a write that is to be late, and lands those that enough others have overtaken.
func (x *execution) holdOrLand(l *lane, q *gate.Request, step *model.Step) {
	if step.Fault == reports.MoveLateWrite {
		i := slices.IndexFunc(x.plan.Schedule, func(d model.Departure) bool { return d.Gap == step.Gap && d.Move.Kind == step.Fault })
		x.late = append(x.late, &lateWrite{Departure: x.plan.Schedule[i], request: q, lane: l, sent: step.Index})
		return
	}
	if len(step.Changes) == 0 {
		return
	}
	for _, write := range slices.Clone(x.late) {
		write.overtaken++
		if write.overtaken == write.Move.Count {
			x.land(write)
		}
	}
}

// landLateWrite lands a write that has waited until the subjects are quiet.
func (x *execution) landLateWrite() bool {
	if len(x.late) == 0 {
		return false
	}
	write := x.late[0]
	if write.Move.Count > 0 {
		x.refused(write.Departure, errors.New("the subject wrote too little after it"))
	}
	x.land(write)
	return true
}

func (x *execution) land(write *lateWrite) {
	x.late = slices.DeleteFunc(x.late, func(other *lateWrite) bool { return other == write })
	ref := write.request.Object
	cleanedUp := x.Current(ref) == nil && slices.ContainsFunc(x.Steps[write.sent+1:], func(s *model.Step) bool { return s.Verb != reports.Create && s.Touches(ref) })
	if cleanedUp && !write.lane.controller && !write.request.Deletes() {
		// No code can prevent that, and only a controller gets to see it.
		x.refused(write.Departure, errors.New("it would bring back what the subject has seen to be gone"))
		return
	}
	x.gate.Land(write.request)
	x.cluster.due = true
	x.time.stir()
}
