package envtest

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/racer/racer/harness"
)

// The fixed scenarios of the deletion-guard story would also pass with guards that let too much through.

// guardsOf takes the guards and the CRDs from scenarios of that story, and the last member that the first one is given.
func guardsOf(t *testing.T, names ...string) harness.DeletionGuard {
	var guard harness.DeletionGuard
	policies := map[string]bool{}
	for i, name := range names {
		scenario := named(t, "deletion-guard/"+name)
		guard.CRDs = scenario.CRDs
		for _, o := range scenario.Given {
			_, isMember := o.(*unstructured.Unstructured)
			id := fmt.Sprintf("%T %s", o, o.GetName())
			switch {
			case isMember && i == 0:
				guard.Object = o
			case !isMember && !policies[id]:
				policies[id] = true
				guard.Given = append(guard.Given, o)
			}
		}
	}
	return guard
}

func TestAScopedGuardStillDeniesTheOtherOperator(t *testing.T) {
	const own, other = "system:serviceaccount:green:operator", "system:serviceaccount:blue:operator"
	guard := guardsOf(t, "two-scoped", "crd-guarded")
	guard.Users = []harness.DeletionUser{{Name: other}, {Name: own}}
	guard.Paths = []harness.DeletionPath{harness.PathDelete, harness.PathCRD}
	harness.Check(t, guard.Scenario(
		harness.Deletion{User: other, Path: harness.PathDelete, Outcome: harness.DeletionDenied},
		harness.Deletion{User: own, Path: harness.PathDelete, Outcome: harness.DeletionDone},
		harness.Deletion{Path: harness.PathCRD, Outcome: harness.DeletionDenied},
	))
}

func TestOnlyTrueBreaksTheGlass(t *testing.T) {
	for value, want := range map[string]harness.DeletionOutcome{"true": harness.DeletionDone, "false": harness.DeletionDenied} {
		guard := guardsOf(t, "annotate-by-patch")
		guard.BreakGlass = `{"metadata":{"annotations":{"etcd.racer.example/allow-deletion":"` + value + `"}}}`
		guard.Users, guard.Paths = []harness.DeletionUser{{Name: "janitor"}}, []harness.DeletionPath{harness.PathBreakGlass}
		harness.Check(t, guard.Scenario(harness.Deletion{Path: harness.PathBreakGlass, Outcome: want}))
	}
}
