// Package check says whether the outcome of a run is admissible. It is a pure
// function of recorded histories: a race is an outcome that no serial order of
// subject and rival gives. Besides that comparison, each check has a file.
package check

import (
	"cmp"
	"iter"
	"slices"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
)

// Control is a serial run.
type Control struct {
	*model.Masked
	Name string
	// SeesAll is set when the subject has a turn after the last move.
	SeesAll bool
	// Halved is set when it has one between the halves of a recreate.
	Halved bool
}

// Controls are the runs to compare with. Each is made only when it is asked for.
type Controls struct {
	// Serial yields every order of turns, rival first ahead of the others.
	Serial iter.Seq[*Control]
	// StartedOver yields the runs in which the subject starts from scratch right after the last move.
	StartedOver iter.Seq[*Control]
	// Others, if set, yields controls of a controller that may also go in another order, or choose otherwise.
	Others      iter.Seq[*Control]
	Undisturbed *model.Masked
}

// Ground is the guarantee that a breach is of.
type Ground int

// The grounds.
const (
	// Outcome is an object that ends as no control allows.
	Outcome Ground = iota
	// Blindness is a write on an object that the subject had never been shown.
	Blindness
	// Ending is a subject that keeps failing, hangs, panics or never stops.
	Ending
	// Sleep is a controller that missed an event.
	Sleep
	// Cleanup is a step that the subject skipped on an object before it let the collector take that.
	Cleanup
	// Order is an end that another order of a controller's reconciles does not have.
	Order
	// Randomness is a random value that the subject replaced by another.
	Randomness
	// Permission is a call that the subject's roles do not allow.
	Permission
	Protection
	// Stranger is a write on an object that is not the subject's. It is a breach only if the scenario says so.
	Stranger
	Check
)

// Breach is one way in which a run is not admissible.
type Breach struct {
	Ground Ground
	Ref    kube.Ref
	// Step is the subject's call that is to blame, where the ground itself tells.
	Step *model.Step
	// Check names the scenario's check, and Detail says what it or the subject reported.
	Check, Detail string
	// Needs is the permission that is lacking. With NeedsWatch it is an informer's list, whose watch is lacking too.
	Needs      model.Permission
	NeedsWatch bool
	// Fields are those at fault.
	Fields []fieldpath.Difference
	// Comparison is set for an Outcome, and Control for an Ending that a control does not share.
	Comparison *Comparison
	Control    *Control
}

// Rule is one of the three by which a run is compared with its controls.
type Rule string

// The rules.
const (
	// ByControl: an outcome is fine if it is that of a run with each of the rival's
	// writes at a boundary, where the subject is quiet or starts over. A controller settles last.
	ByControl Rule = "controls"
	// ByAuthorship: only what the subject caused is compared.
	ByAuthorship Rule = "authorship"
	// ByNormalForm: what differs by chance is not.
	ByNormalForm Rule = "normal form"
)

// Verdict is all that a run shows.
type Verdict struct {
	Breaches []Breach
	// Acquittals holds a rule for each outcome that no serial control has exactly, and that is fine all the same.
	Acquittals []Rule
	// Stuck is set if the subject waits for ever, as it does in a control, so that there are no outcomes to compare.
	Stuck bool
}

// Judge finds what the run broke. It draws only as many controls as it needs;
// they are nil for an undisturbed run.
func Judge(run *model.Masked, controls *Controls, scenario *model.Scenario) Verdict {
	v := Verdict{Breaches: blindWrites(run)}
	switch {
	case run.Ending == model.Unsettled, run.Ending == model.Panicked, controls == nil && run.BrokenByStep():
		v.Breaches = append(v.Breaches, Breach{Ground: Ending, Detail: run.Detail})
	case controls != nil:
		v.compare(run, controls)
		v.Breaches = append(v.Breaches, slices.Concat(skippedCleanup(run, controls.Undisturbed), missedEvents(run, controls.Undisturbed))...)
		v.excuseStranger(run, controls.Undisturbed)
		gaveUp := v.compareWithTimely(run, controls.Undisturbed)
		v.excuseLikeObjects(run, controls.Others)
		missed := run.Schedule.HasVariant(model.MissedStep)
		if missed {
			v.keepToTheUsersValues(controls.Undisturbed)
		}
		if gaveUp || missed || Reordered(run.History, scenario) {
			v.blameOrder()
		}
	}
	v.Breaches = append(v.Breaches, forbiddenCalls(run, cmp.Or(controls, &Controls{}).Undisturbed, scenario)...)
	v.Breaches = slices.Concat(v.Breaches, intrusions(run, scenario), protections(run, scenario), checks(run, scenario))
	return v
}
