package search

import (
	"maps"

	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim"
	"github.com/racer/racer/internal/terms"
)

// failsTheCall reports whether the fault is one of those that differ only in the error that the subject gets, and in whether the write was stored.
func failsTheCall(move model.Move) bool {
	return move.IsFault() && move.Kind != terms.MoveCrash && move.Kind != terms.MoveLateWrite && move.Variant != model.RetryAfter
}

// tryFaults runs those of one gap. If the subject handles all errors alike, one run has them all, each on the retry after the
// one before. It cannot tell a lost reply from a refusal with the same error, so one of those then stands for the rest too.
func (n *session) tryFaults(w *knownWorld, faults []model.Candidate) error {
	var inARow model.Schedule
	for _, c := range faults {
		if c.Move.Kind != terms.MoveLostReply {
			c.Gap.Occurrence += len(inARow)
			inARow = append(inARow, c.Departure)
		}
	}
	together := false
	if len(inARow) > 1 {
		t, run, err := n.try(w, inARow)
		if err != nil {
			return err
		}
		if together = t.passed() && len(handlingsIn(run)) == 1; together {
			n.record(t)
			n.represented--
		}
	}
	// Refusals first, since they tell whether the errors are handled alike.
	handlings := map[class]bool{}
	for _, lost := range []bool{false, true} {
		for _, c := range faults {
			if lost != (c.Move.Kind == terms.MoveLostReply) {
				continue
			}
			alike := together || len(inARow) > 1 && len(handlings) == 1
			if !lost && together || lost && alike && (c.Move.Variant != "" || len(c.Step.Changes) == 0) {
				n.leaveOut(c)
				continue
			}
			run, err := n.tryAlone(w, c)
			if err != nil {
				return err
			}
			if !lost {
				maps.Copy(handlings, handlingsIn(run))
			}
		}
	}
	return nil
}

// handlingsIn returns the ways in which the subject went on from the calls that a fault hit, up to the next try.
func handlingsIn(run *sim.Run) map[class]bool {
	handlings := map[class]bool{}
	for _, failed := range run.Raced() {
		if failed.Fault == "" {
			continue
		}
		calls, retried := []uint64{failed.Stack.Key()}, false
		for _, step := range run.Steps[failed.Index+1:] {
			if !step.BySubject() || !step.SameWork(failed) {
				continue
			}
			if retried = step.Alike() == failed.Alike(); retried {
				break
			}
			calls = append(calls, step.Stack.Key(), uint64(classFrom(step.Alike())))
		}
		handlings[classFrom(calls, retried, retried || run.TriesAgain(failed))] = true
	}
	return handlings
}
