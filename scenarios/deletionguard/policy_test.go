package deletionguard

import (
	"slices"
	"testing"

	"github.com/racer/racer/harness"
)

// The story's fixed scenarios would also pass with guards that let too much through.

func TestAScopedGuardStillDeniesTheOtherOperator(t *testing.T) {
	harness.Check(t, harness.DeletionGuard{
		Object: member(abroad, first), Given: slices.Concat(twoGuards(true), crdGuard()), CRDs: crds(memberKind),
		Users: []harness.DeletionUser{{Name: operatorOf(home)}, {Name: operatorOf(abroad)}},
		Paths: []harness.DeletionPath{harness.PathDelete, harness.PathCRD},
	}.Scenario(
		harness.Deletion{User: operatorOf(home), Path: harness.PathDelete, Outcome: harness.DeletionDenied},
		harness.Deletion{User: operatorOf(abroad), Path: harness.PathDelete, Outcome: harness.DeletionDone},
		harness.Deletion{Path: harness.PathCRD, Outcome: harness.DeletionDenied},
	))
}

func TestOnlyTrueBreaksTheGlass(t *testing.T) {
	g := guarded(guard{namespace: home})
	g.BreakGlass = `{"metadata":{"annotations":{"` + breakGlassKey + `":"false"}}}`
	g.Paths = []harness.DeletionPath{harness.PathBreakGlass}
	harness.Check(t, g.Scenario(harness.Deletion{User: janitor, Path: harness.PathBreakGlass, Outcome: harness.DeletionDenied}))
}
