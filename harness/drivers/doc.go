// Package drivers builds whole scenarios for two common kinds of subject: a
// [Pruner], which deletes what is no longer desired, and an [Applicator], which
// makes an object as desired.
//
// Adapt the code to the one method, and say how it marks what it owns:
//
//	harness.Check(t, drivers.ForPruner(pruner, drivers.Config{
//		Marks: drivers.Marks{Labels: map[string]string{"app": "demo"}},
//	}))
//
// The scenario has a small fixed world and generates more, of owned, orphaned,
// foreign and terminating objects. Besides races, it checks that strangers'
// objects are left alone, that the work gets done, and that what the subject
// reports is what happened. It is an ordinary [harness.Scenario], to adjust at will.
package drivers
