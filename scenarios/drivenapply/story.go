// Package drivenapply runs the usual kinds of applicator through the Applicator
// driver, which fuzzes them in worlds of built-in and custom kinds.
//
// Each reads the object, makes sure that it is its own, and writes. That check
// holds only if the write carries the resourceVersion that was read: with a
// fresher one it wipes what came in between, and with none it lands on whatever
// has the name by then.
//
// The applicators restate those of
// https://github.com/crossplane/crossplane-runtime/tree/main/pkg/resource
package drivenapply

import (
	"github.com/racer/racer/harness"
	"github.com/racer/racer/harness/drivers"
	"github.com/racer/racer/reports"
)

// Scenarios returns the story's subjects.
func Scenarios() []harness.Scenario {
	unlocked := scenario("unlocked-patch", "patches the difference, with no version", patchUnlocked, reports.WroteReplacement)
	// A rival that takes the object over and then edits it loses the edit.
	unlocked.ExpectDeeper = []reports.Kind{reports.LostWrite}
	return []harness.Scenario{
		scenario("fresh-version", "updates with its old body and a version fetched later", updateWithFreshVersion, reports.LostWrite),
		unlocked,
		scenario("patch-with-version", "patches the difference, with the version that it read", patchWithVersion),
		scenario("get-then-update", "updates with the version that it read", update),
	}
}

func scenario(name, description string, write writer, expect ...reports.Kind) harness.Scenario {
	s := drivers.ForApplicator(write, drivers.Config{Marks: drivers.Marks{Labels: map[string]string{"app": "demo"}}})
	s.Name, s.Description, s.Expect = "driven-apply/"+name, description, expect
	s.WorldCount = -1
	return s
}
