package drivers

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

const prunedClaim = "pruned"

func pruneChecks(config Config) []harness.Invariant {
	return []harness.Invariant{
		invariant("keeps what is desired", config.Marks, keepsDesired),
		invariant("prunes every orphan", config.Marks, prunesOrphans),
		invariant("reports only what it pruned", config.Marks, func(r *record, _ PruneTask) error {
			return reportsOnlyPruned(r, config.GoneCountsAsPruned)
		}),
		invariant("reports all that it pruned", config.Marks, reportsAllPruned),
	}
}

// dooms reports whether the change removed an object or began its deletion. Releasing a terminating one does neither.
func dooms(change harness.Change) bool {
	return change.Before != nil && !terminating(change.Before) && (change.After == nil || terminating(change.After))
}

func keepsDesired(r *record, task PruneTask) error {
	for i := range r.attempts {
		for _, call := range r.callsIn(i) {
			for _, change := range call.Changes {
				if dooms(change) && task.Desires(change.Before) && r.marks.On(change.Before) {
					return fmt.Errorf("it deleted %s, which is still desired", change.Object)
				}
			}
		}
	}
	return nil
}

// prunesOrphans leaves what the rival changed to the serial controls, which know what should have come of it.
func prunesOrphans(r *record, task PruneTask) error {
	for _, applied := range task.Inventory {
		ref := refOf(applied)
		left := r.last[ref]
		if r.finished() && !r.disturbed[ref] && !task.Desires(applied) && left != nil && !terminating(left) && r.marks.On(left) {
			return fmt.Errorf("it left %s, which it owns and which is not desired", ref)
		}
	}
	return nil
}

func reportsOnlyPruned(r *record, goneCounts bool) error {
	for i, attempt := range r.attempts {
		for _, ref := range claimed(attempt, prunedClaim) {
			if !slices.ContainsFunc(r.callsIn(i), func(call harness.Call) bool {
				return r.deletes(call, ref) || goneCounts && call.Object == ref && call.Status == http.StatusNotFound
			}) {
				return fmt.Errorf("attempt %d reported %s as pruned, and did not delete it", i+1, ref)
			}
		}
	}
	return nil
}

// deletes reports whether the call entitles the subject to say that it pruned the
// object. A delete of one that is already terminating changes nothing, and still does.
func (r *record) deletes(call harness.Call, ref reports.Ref) bool {
	if slices.ContainsFunc(call.Changes, func(c harness.Change) bool { return c.Object == ref && (c.After == nil || dooms(c)) }) {
		return true
	}
	if call.Verb == reports.DeleteCollection {
		covered := call.Object.Group == ref.Group && call.Object.Kind == ref.Kind && call.Object.Namespace == ref.Namespace
		return accepted(call) && covered && r.everTerminating(ref)
	}
	return call.Verb == reports.Delete && accepted(call) && call.Object == ref
}

func (r *record) everTerminating(ref reports.Ref) bool {
	return terminating(r.first[ref]) || slices.ContainsFunc(r.calls, func(call harness.Call) bool {
		return slices.ContainsFunc(call.Changes, func(c harness.Change) bool { return c.Object == ref && terminating(c.After) })
	})
}

// reportsAllPruned excuses an attempt that failed, and a delete whose reply was lost.
func reportsAllPruned(r *record, _ PruneTask) error {
	for i, attempt := range r.attempts {
		reported := claimed(attempt, prunedClaim)
		for _, call := range r.callsIn(i) {
			for _, change := range call.Changes {
				if attempt.Err == nil && accepted(call) && dooms(change) && !slices.Contains(reported, change.Object) {
					return fmt.Errorf("attempt %d deleted %s, and did not report it", i+1, change.Object)
				}
			}
		}
	}
	return nil
}
