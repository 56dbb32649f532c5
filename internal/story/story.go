// Package story turns a finding into the steps and sentences that people read.
// Its text is the same in every run, and holds no Secret values.
package story

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/racer/racer/internal/history"
	"github.com/racer/racer/internal/verdict"
	"github.com/racer/racer/reports"
)

// Evidence is a finding and the run that shows it.
type Evidence struct {
	Run     *history.Masked
	Finding *verdict.Finding
	NoRace  bool
	// Guard is the weakest guard with which the schedule passed. Unchecked is set if none was tried.
	Guard     reports.Guard
	Unchecked bool
}

// Deciding returns the read that the damaging call was based on, or nil.
func (e *Evidence) Deciding() *history.Step {
	f, run := e.Finding, e.Run
	if f.Step == nil {
		return nil
	}
	before := func(index int, filter func(*history.Step) bool) *history.Step {
		return run.Last(func(s *history.Step) bool { return s.Actor == reports.Subject && s.Index < index && filter(s) })
	}
	if stale := before(f.Step.Index, func(s *history.Step) bool { return s.View != nil && s.Attempt == f.Step.Attempt }); stale != nil {
		return stale
	}
	shows := func(s *history.Step) bool { return run.ShownBy(s, f.Ref) != nil }
	looks := func(s *history.Step) bool { return s.Touches(f.Ref) }
	moved := f.Step.Index
	if move := run.Last(func(s *history.Step) bool { return s.Move > 0 && s.Index < moved && s.ChangeOf(f.Ref) != nil }); move != nil {
		moved = slices.IndexFunc(run.Steps, func(s *history.Step) bool { return s.Move == move.Move })
	}
	// The read before the move counts, even if a later one fetched a fresh version, unless the subject started over.
	early := before(moved, shows)
	if early != nil {
		refusal := before(f.Step.Index, func(s *history.Step) bool { return s.Index > early.Index && s.Deletes() && looks(s) })
		if early.Attempt != f.Step.Attempt || refusal != nil {
			early = nil
		}
	}
	for _, step := range []*history.Step{early, before(f.Step.Index, shows), before(f.Step.Index, looks)} {
		if step != nil {
			return step
		}
	}
	return nil
}

// Guardable reports whether a condition on the damaging call is worth trying.
func (e *Evidence) Guardable() bool {
	f, deciding := e.Finding, e.Deciding()
	harmless := []reports.Kind{reports.NeverSettles, reports.Leaked, reports.Duplicated}
	return deciding != nil && !e.NoRace && !slices.Contains(harmless, f.Kind) && f.Step.Writes() && f.Step.OK() &&
		f.Step.Object.Name != "" && f.Step.Verb != reports.Create && e.Run.ShownBy(deciding, f.Step.Object) != nil
}

// Tell returns the finding as a report holds it, without its case.
func Tell(e *Evidence) reports.Finding {
	f := e.Finding
	t := newTeller(e.Run.History, e.Run.Mask)
	told := reports.Finding{Kind: f.Kind, ID: idOf(f), Title: titleOf(f), Object: f.Ref, NoRace: e.NoRace}
	deciding := e.Deciding()
	told.Steps = t.steps(f.Ref, deciding, f.Step)
	if f.Step != nil {
		told.Damaging = f.Step.Index + 1
	}
	if deciding != nil {
		told.Deciding = deciding.Index + 1
	}
	if f.Control != nil {
		told.Control = &reports.Control{Name: f.Control.Name, Steps: t.of(f.Control.History).steps(f.Ref)}
	}
	for _, attempt := range e.Run.Attempts[:min(len(e.Run.Attempts), maxAttempts)] {
		told.Attempts = append(told.Attempts, t.attempt(attempt))
	}
	told.Explanation, told.Fix = t.explain(e, deciding), fixFor(e, deciding)
	return told
}

const maxAttempts = 10

// closure matches the suffixes that the compiler gives to function literals, which shift as code is added.
var closure = regexp.MustCompile(`(\.func\d+|\.\d+|-range\d+|\.gowrap\d+)+$`)

func idOf(f *verdict.Finding) string {
	words := []string{string(f.Kind)}
	switch f.Basis {
	case verdict.ByCheck:
		words = append(words, f.Check)
	case verdict.ByProtection:
		words = append(words, "protected")
	case verdict.ByStranger:
		words = append(words, "stranger")
	case verdict.ByRecovery:
		return strings.Join(append(words, f.Ref.Kind, "after a fault"), " ")
	}
	if f.Step != nil {
		words = append(words, string(f.Step.Verb))
		if source := f.Step.Stack.Source(); source != nil {
			// Inlining puts callers' names before a literal's, so only the last name counts.
			name := closure.ReplaceAllString(source.Function, "")
			words = append(words, "in", name[strings.LastIndex(name, ".")+1:])
		} else {
			words = append(words, f.Step.Object.Kind, f.Step.Subresource)
		}
	}
	return strings.TrimSpace(strings.Join(words, " "))
}

// Intrusion returns the note for a write to a stranger's object that is no race.
func Intrusion(f *verdict.Finding) string {
	deed, place := "changes", ""
	if f.Step.Deletes() {
		deed = "deletes"
	}
	if source := f.Step.Stack.Source(); source != nil {
		place = " at " + source.String()
	}
	return fmt.Sprintf("Race or no race, the subject %s a stranger's %s that has the name it wants (%s%s). To make that a finding, protect strangers.",
		deed, f.Ref.Kind, f.Step.Verb, place)
}

// Trouble returns a reason, with the end of the last attempt's output, fit to be printed.
func Trouble(h *history.History, reason string) string {
	const shown = 20
	t := newTeller(h, history.Mask{})
	if len(h.Attempts) > 0 {
		if output := t.attempt(h.Attempts[len(h.Attempts)-1]).Output; len(output) > 0 {
			return t.text(reason) + "\nIts output ends:\n" + strings.Join(output[max(0, len(output)-shown):], "\n")
		}
	}
	return t.text(reason)
}
