// Package drivenprune runs the usual kinds of pruner through the Pruner driver,
// which fuzzes them in worlds of built-in and custom kinds.
//
// A pruner decides on what it listed. A UID precondition spares a recreated
// object, but not one that changed hands. The resourceVersion covers both, and
// then a 409 means that the pruner must look again.
//
// The UID precondition is that of https://github.com/kubernetes-sigs/kro/pull/1040
package drivenprune

import (
	"github.com/racer/racer/harness"
	"github.com/racer/racer/harness/drivers"
	"github.com/racer/racer/reports"
)

// Scenarios returns the story's subjects.
func Scenarios() []harness.Scenario {
	uid := scenario("uid", "deletes with the UID that it listed", withUID, reports.DeletedUnowned)
	// The object that changes hands may be a recreated one, met in the retry.
	uid.ExpectDeeper = []reports.Kind{reports.DeletedReplacement}
	return []harness.Scenario{
		scenario("by-name", "deletes each orphan by name", byName, reports.DeletedReplacement, reports.DeletedUnowned),
		uid,
		scenario("version-no-retry", "deletes with UID and version, and ignores a 409", withVersionOnce, reports.Unfinished),
		scenario("version-and-retry", "deletes with UID and version, and lists again after a 409", withVersion),
	}
}

func scenario(name, description string, remove remover, expect ...reports.Kind) harness.Scenario {
	s := drivers.ForPruner(remove, drivers.Config{Marks: drivers.Marks{Labels: map[string]string{"app": "demo"}}})
	s.Name, s.Description, s.Expect = "driven-prune/"+name, description, expect
	s.WorldCount = -1
	return s
}
