package released_test

import (
	"errors"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// neverThat is a check that fails in a run in which the thing happened.
func neverThat(thing string, happened func(*harness.Run) bool) harness.Invariant {
	return harness.Invariant{Name: "never: " + thing, Holds: func(run *harness.Run) error {
		if happened(run) {
			return errors.New(thing)
		}
		return nil
	}}
}

func never(thing string, is func(harness.Call) bool) harness.Invariant {
	return neverThat(thing, func(run *harness.Run) bool { return slices.ContainsFunc(run.Calls(), is) })
}

// neverRecords has a check for each line.
func neverRecords(lines ...string) (checks []harness.Invariant) {
	for _, line := range lines {
		checks = append(checks, neverThat(line, func(run *harness.Run) bool {
			return slices.ContainsFunc(run.Attempts(), func(a harness.Attempt) bool { return slices.Contains(a.Output, line) })
		}))
	}
	return checks
}

// neverSizes fails if "web" goes through exactly these sizes.
func neverSizes(order string) harness.Invariant {
	return neverThat("the sizes are "+order, func(run *harness.Run) bool {
		var sizes []string
		for _, call := range run.Calls() {
			for _, change := range call.Changes {
				size, _, _ := unstructured.NestedString(change.After.Object, "data", "size")
				sizes = append(sizes, size)
			}
		}
		return strings.Join(sizes, " ") == order
	})
}

func neverHeldBy(finalizer string) harness.Invariant {
	return never("the finalizer "+finalizer+" is set", func(call harness.Call) bool {
		return slices.ContainsFunc(call.Changes, func(c harness.Change) bool {
			return c.After != nil && slices.Contains(c.After.GetFinalizers(), finalizer)
		})
	})
}

func neverCrashes(lane string) harness.Invariant {
	return never(lane+" crashes", func(call harness.Call) bool { return call.Lane == lane && call.Fault == reports.MoveCrash })
}

// neverFirst fails if the subjects' first create is of that name.
func neverFirst(name string) harness.Invariant {
	return neverThat(name+" is made first", func(run *harness.Run) bool {
		creates := slices.DeleteFunc(run.Calls(), func(call harness.Call) bool { return call.Actor != reports.Subject || call.Verb != reports.Create })
		return len(creates) > 1 && creates[0].Object.Name == name
	})
}

var neverDeletesAnothersChild = never("another's child is deleted", func(call harness.Call) bool {
	if call.Actor != reports.Subject || call.Verb != reports.Delete || len(call.Changes) == 0 {
		return false
	}
	owner := metav1.GetControllerOf(call.Changes[0].Before)
	return owner != nil && owner.Name != "web"
})

// neverMissesAnEarlierEdit fails if the rival resizes "web" before the subject's first call, and the subject notes the old size.
var neverMissesAnEarlierEdit = neverThat("an earlier edit is missed", func(run *harness.Run) bool {
	calls := run.Calls()
	return len(calls) > 0 && calls[0].Actor == reports.Rival && slices.ContainsFunc(calls, func(call harness.Call) bool {
		return slices.ContainsFunc(call.Changes, func(c harness.Change) bool {
			size, _, _ := unstructured.NestedString(c.After.Object, "data", "size")
			return c.After.GetAnnotations()["mirrored"] == "small" && size != "small"
		})
	})
})
