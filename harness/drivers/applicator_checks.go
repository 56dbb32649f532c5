package drivers

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

func applyChecks(config Config) []harness.Invariant {
	return []harness.Invariant{
		invariant("applies what is desired", config.Marks, appliesDesired),
		invariant("reports what it did", config.Marks, reportsOutcomes),
	}
}

// maySkip reports whether the name was held by a stranger's object or a terminating one.
func (r *record) maySkip(ref reports.Ref) bool {
	first := r.first[ref]
	return first != nil && (terminating(first) || !r.marks.On(first))
}

// appliesDesired leaves what the rival changed to the serial controls, which know what should have come of it.
func appliesDesired(r *record, task ApplyTask) error {
	for _, desired := range task.Desired {
		if ref := refOf(desired); r.finished() && !r.disturbed[ref] && !r.maySkip(ref) {
			if fault := r.shortfall(desired); fault != "" {
				return fmt.Errorf("%s %s", ref, fault)
			}
		}
	}
	return nil
}

// shortfall says how the object ended otherwise than desired, or is empty.
func (r *record) shortfall(desired *unstructured.Unstructured) string {
	stored := r.last[refOf(desired)]
	switch {
	case stored == nil:
		return "does not exist"
	case !r.marks.On(stored):
		return "does not bear the marks"
	}
	if field := lacking(stored, desired); field != "" {
		return "differs from what is desired in " + field
	}
	return ""
}

// lacking names the first field of the desired content that the stored object
// does not hold, or is empty. It gives no value, since that may be a Secret's.
func lacking(stored, desired *unstructured.Unstructured) string {
	for _, name := range slices.Sorted(maps.Keys(desired.Object)) {
		if !isContent(name) {
			continue
		}
		if below, lacks := lacks(stored.Object[name], desired.Object[name]); lacks {
			return name + below
		}
	}
	return ""
}

// lacks allows further fields and list entries, in any order: they may be defaults, or another writer's.
func lacks(have, want any) (field string, lacking bool) {
	switch want := want.(type) {
	case nil:
		return "", false
	case map[string]any:
		fields, _ := have.(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(want)) {
			if below, lacking := lacks(fields[name], want[name]); lacking {
				return "." + name + below, true
			}
		}
		return "", false
	case []any:
		entries, _ := have.([]any)
		for i, wanted := range want {
			if !slices.ContainsFunc(entries, func(entry any) bool { _, lacking := lacks(entry, wanted); return !lacking }) {
				return fmt.Sprintf("[%d]", i), true
			}
		}
		return "", false
	}
	// A server leaves out most zero values.
	return "", have != want && (have != nil || !reflect.ValueOf(want).IsZero())
}

func reportsOutcomes(r *record, task ApplyTask) error {
	for i, attempt := range r.attempts {
		for _, desired := range task.Desired {
			ref := refOf(desired)
			for _, outcome := range outcomes {
				if !slices.Contains(claimed(attempt, string(outcome)), ref) {
					continue
				}
				fault := effectOn(ref, r.callsIn(i)).contradicts(outcome)
				// Other objects are for appliesDesired to judge.
				if fault == "" && outcome != Skipped && r.maySkip(ref) && !r.disturbed[ref] && r.last[ref] != nil {
					if field := lacking(r.last[ref], desired); field != "" {
						fault = "it differs from what is desired in " + field
					}
				}
				if fault != "" {
					return fmt.Errorf("attempt %d reported %s as %s, but %s", i+1, ref, outcome, fault)
				}
			}
		}
	}
	return nil
}

// effect is what one attempt did to one name.
type effect struct {
	// wrote is set by any accepted write to an existing object, and changed if that altered it.
	created, wrote, changed bool
	// unknowable is set when a fault hid from the subject what it had done.
	unknowable bool
}

func effectOn(ref reports.Ref, calls []harness.Call) effect {
	var e effect
	for _, call := range calls {
		if call.Object != ref || call.Verb == reports.Get || call.Verb == reports.Watch {
			continue
		}
		creates := slices.ContainsFunc(call.Changes, func(c harness.Change) bool { return c.Before == nil })
		e.created = e.created || creates
		e.wrote = e.wrote || accepted(call) && !creates
		e.changed = e.changed || slices.ContainsFunc(call.Changes, alters)
		e.unknowable = e.unknowable || len(call.Changes) > 0 && !accepted(call)
	}
	return e
}

// alters overlooks a write that only changes who manages the fields.
func alters(change harness.Change) bool {
	if change.Before == nil || change.After == nil {
		return true
	}
	before, after := change.Before.DeepCopy(), change.After.DeepCopy()
	for _, o := range []*unstructured.Unstructured{before, after} {
		o.SetManagedFields(nil)
		o.SetResourceVersion("")
	}
	return !reflect.DeepEqual(before, after)
}

func (e effect) contradicts(outcome Outcome) string {
	switch {
	case e.unknowable:
	case outcome == Created && !e.created:
		return "did not create it"
	case outcome == Updated && !e.wrote:
		return "wrote to no existing object of that name"
	case (outcome == Unchanged || outcome == Skipped) && e.changed:
		return "changed it"
	}
	return ""
}
