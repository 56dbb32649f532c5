// Package verdict judges a run. It is a pure function of recorded histories: a
// race is an outcome that no serial order of subject and rival gives.
package verdict

import (
	"fmt"
	"iter"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/history"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/reports"
)

// Rules is what the scenario declares.
type Rules struct {
	Protect          kube.Selectors
	ProtectStrangers bool
	// Own picks the objects made by custom moves that count as the subject's.
	Own kube.Selectors
	// For is the kind that a reconciler serves, whoever made the objects.
	For    schema.GroupKind
	Checks []Check
	Faults bool
}

// Check is a condition of the scenario's own.
type Check struct {
	Name  string
	Holds func(*history.History) error
}

// HasContracts reports whether a serial run can fail too.
func (r *Rules) HasContracts() bool {
	return len(r.Protect) > 0 || r.ProtectStrangers || len(r.Checks) > 0
}

// Control is a serial run.
type Control struct {
	*history.Masked
	Name string
	// SeesAll is set when the subject has a turn after the last move.
	SeesAll bool
}

// Controls are the runs to compare with. Each is made only when it is asked for.
type Controls struct {
	// Serial yields every order of turns, rival first ahead of the others.
	Serial iter.Seq[*Control]
	// StartedOver returns the run in which the subject starts from scratch right after the last move, or nil.
	StartedOver func() *Control
}

// Basis says which rule made a finding.
type Basis int

// The rules.
const (
	ByControls Basis = iota
	ByBlindness
	ByEnding
	// ByRecovery is work left undone after a fault. Whichever call that hit, the cause is the same.
	ByRecovery
	ByProtection
	ByStranger
	ByCheck
)

// Finding is one broken guarantee in one run.
type Finding struct {
	Kind  reports.Kind
	Basis Basis
	Ref   kube.Ref
	// Step is the subject's call that is to blame, if one is.
	Step *history.Step
	// Check names the scenario's check, and Detail says what it or the subject reported.
	Check, Detail string
	// Control is the serial run to compare with, and Fields is how the object differs from it there.
	Control *Control
	Fields  []fieldpath.Difference
}

// Cause is the same for all findings that one change to the subject would mend.
func (f *Finding) Cause() string {
	site := ""
	if f.Basis == ByRecovery {
		site = f.Ref.Kind
	} else if f.Step != nil {
		site = fmt.Sprint(f.Step.Verb, " ", f.Step.Object.Kind, " ", f.Step.Subresource)
		if source := f.Step.Stack.Source(); source != nil {
			site = fmt.Sprint(source.File, ":", source.Line)
		}
	}
	if f.Kind == reports.BrokeContract {
		return fmt.Sprint(f.Kind, "|", f.Basis, "|", f.Check, "|", site)
	}
	return fmt.Sprint(f.Kind, "|", site)
}

// Judgement is all that a run shows.
type Judgement struct {
	Findings []Finding
	// Intrusions are the subject's writes to strangers' objects that are no finding.
	Intrusions []Finding
}

// Judge finds what the run broke. It draws only as many controls as it needs;
// they are nil for an undisturbed run.
func Judge(run *history.Masked, controls *Controls, rules *Rules) Judgement {
	found := blindWrites(run)
	if run.Ending == history.Unsettled {
		step := run.Last(func(s *history.Step) bool { return s.Actor == reports.Subject && len(s.Changes) > 0 })
		if step != nil {
			found = append(found, Finding{Kind: reports.NeverSettles, Basis: ByEnding, Ref: step.Changes[0].Ref, Step: step, Detail: run.Detail})
		}
	} else if controls != nil {
		found = mergeRaces(found, races(run, controls, rules))
	}
	var judgement Judgement
	for _, intrusion := range intrusions(run, rules) {
		switch {
		case slices.ContainsFunc(found, func(f Finding) bool { return f.Ref == intrusion.Ref && f.Kind != reports.BrokeContract }):
		case rules.ProtectStrangers:
			found = append(found, intrusion)
		default:
			judgement.Intrusions = append(judgement.Intrusions, intrusion)
		}
	}
	judgement.Findings = slices.Concat(found, protections(run, rules), checks(run, rules))
	return judgement
}

// mergeRaces keeps one finding for each object, and drops what merely follows from harm done.
func mergeRaces(blind, raced []Finding) []Finding {
	found := blind
	for _, f := range raced {
		if i := slices.IndexFunc(blind, func(b Finding) bool { return b.Ref == f.Ref }); i >= 0 {
			found[i].Control, found[i].Fields = f.Control, f.Fields
		} else {
			found = append(found, f)
		}
	}
	follows := func(f Finding) bool { return f.Kind == reports.Unfinished }
	if slices.ContainsFunc(found, func(f Finding) bool { return !follows(f) }) {
		return slices.DeleteFunc(found, follows)
	}
	return found[:min(1, len(found))]
}
