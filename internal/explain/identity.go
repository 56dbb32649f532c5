package explain

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/racer/racer/internal/check"
	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// Cause is the same for all findings that one change to the subject would mend.
type Cause struct {
	Kind    terms.Kind
	ground  check.Ground
	check   string
	site    string
	Allowed string
}

// Cause returns the finding's cause.
func (f *Finding) Cause(h *model.History) Cause {
	c := Cause{Kind: f.Kind, check: f.Check, Allowed: f.Allowed}
	if f.Kind == terms.BrokeContract {
		c.ground = f.Ground
	}
	conflict := f.Kind == terms.Unfinished && h.Woken && f.Step != nil && f.Step.Status == http.StatusConflict && f.Step.Verb != terms.Create
	switch source := f.source(h); {
	case f.Kind == terms.Forbidden:
		c.site = f.Needs.String()
	case f.Missed != nil:
		c.site = f.Missed.Changes[0].Ref.Kind
	case f.wrongCondition() != "":
		// Whichever line set it, the flaw is that no later pass does.
		c.site = f.Ref.Kind + f.wrongCondition()
	case (f.AfterFault || conflict) && !f.Dropped:
		// Whichever call the fault or the conflict hit, the flaw is that the work is not taken up again.
		c.site = f.Ref.Kind
	case source != nil:
		c.site = fmt.Sprint(source.File, ":", source.Line)
	case f.Step != nil && f.Step.Resident && f.Step.External:
		// Unlike a command that takes any manifest, an operator has other code for each kind.
		c.site = string(f.Step.Verb) + " " + f.Step.Object.Kind + " " + f.Step.Subresource
	case f.Step != nil:
		c.site = string(f.Step.Verb) + " " + f.Step.Subresource
	}
	return c
}

// wrongCondition returns the path of the condition if all that is wrong is what the subject has left in that one, and is otherwise empty.
func (f *Finding) wrongCondition() string {
	stuck := f.stuckCondition()
	if stuck == nil || f.Dropped || len(f.Also) > 0 || slices.ContainsFunc(f.Fields, func(d fieldpath.Difference) bool { return !d.Path.Under(stuck.Path[:3]) }) {
		return ""
	}
	return stuck.Path[:3].String()
}

func (f *Finding) source(h *model.History) *terms.Source {
	switch {
	case f.Kind == terms.Panicked:
		return h.Panic.Stack.Source()
	case f.Step == nil:
		return nil
	}
	return f.Step.Stack.Source()
}

// Identity is what a finding's ID is made of. One cause has several if it shows on several kinds.
type Identity struct {
	// Words say what happened, by which verb, to which kind and in which function. For a command they name the object instead.
	Words string
	// Call is the same for the calls that only their order within a function tells apart, and Line gives that order.
	Call string
	Line int
}

// closure matches the suffixes that the compiler gives to function literals, which shift as code is added.
var closure = regexp.MustCompile(`(\.func\d+|\.\d+|-range\d+|\.gowrap\d+|\[\.\.\.\])+$`)

// method matches a name that ends in a receiver and its method.
var method = regexp.MustCompile(`^[^.]+\.(\w+\.\w+)$|\(\*(\w+)(?:\[\.\.\.\])?\)(\.\w+)$`)

// functionOf returns "Receiver.Method" or "function".
func functionOf(source *terms.Source) string {
	name := closure.ReplaceAllString(source.Function, "")
	// Inlining puts callers' names before a literal's, where a receiver's would be.
	parts, literal := method.FindStringSubmatch(name), name != strings.TrimSuffix(source.Function, "[...]")
	if parts != nil && (parts[1] == "" || !literal) {
		return parts[1] + parts[2] + parts[3]
	}
	return name[strings.LastIndex(name, ".")+1:]
}

// CallOf returns the identity of a call within its function. It is empty for a command's.
func CallOf(step *model.Step) Identity {
	source := step.Stack.Source()
	if source == nil {
		return Identity{}
	}
	return Identity{Call: joinWords(string(step.Verb), step.Object.Kind, step.Subresource, "in", functionOf(source)), Line: source.Line}
}

// Identity returns the finding's identity.
func (f *Finding) Identity(h *model.History) Identity {
	var id Identity
	place := ""
	switch source := f.source(h); {
	case f.Kind == terms.Forbidden:
		place = f.Needs.String()
	case f.Missed != nil:
		place = "by " + f.Missed.Changes[0].Ref.Kind
	case f.AfterFault && !f.Dropped:
		place = f.Ref.Kind + " after a fault"
	case f.Kind == terms.Panicked && source != nil:
		place = "in " + functionOf(source)
	case source != nil:
		id = CallOf(f.Step)
		place = id.Call
	case f.Step != nil:
		family, _ := model.Family(f.Ref)
		place = joinWords(string(f.Step.Verb), family.String(), f.Step.Subresource)
	}
	id.Words = joinWords(string(f.Kind), f.contract(), place)
	return id
}

// ID returns the identity as text. lines are those of all known calls that are alike.
func (id Identity) ID(lines []int) string {
	lines = append(slices.Clone(lines), id.Line)
	slices.Sort(lines)
	if ordinal := slices.Index(slices.Compact(lines), id.Line) + 1; ordinal > 1 {
		return fmt.Sprintf("%s (call %d)", id.Words, ordinal)
	}
	return id.Words
}

func (f *Finding) contract() string {
	return map[check.Ground]string{check.Check: f.Check, check.Protection: "protected", check.Stranger: "stranger"}[f.Ground]
}

// legacyID is what a baseline of version 1 lists.
func (f *Finding) legacyID() string {
	switch {
	case f.AfterFault:
		return joinWords(string(f.Kind), f.Ref.Kind, "after a fault")
	case f.Step == nil:
		return joinWords(string(f.Kind), f.contract())
	}
	place := joinWords(f.Step.Object.Kind, f.Step.Subresource)
	if source := f.Step.Stack.Source(); source != nil {
		name := closure.ReplaceAllString(source.Function, "")
		place = "in " + name[strings.LastIndex(name, ".")+1:]
	}
	return joinWords(string(f.Kind), f.contract(), string(f.Step.Verb), place)
}

func joinWords(words ...string) string {
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}
