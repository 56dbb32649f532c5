package reports

import (
	"fmt"
	"slices"
	"strings"
)

// standing is how a result or a finding compares with what its scenario declares.
// Every format takes its wording from here.
type standing string

const (
	standingOK           standing = "ok"
	standingCaught       standing = "caught"
	standingKnown        standing = "known"
	standingAllowed      standing = "allowed"
	standingFail         standing = "FAIL"
	standingInconclusive standing = "INCONCLUSIVE"
	standingNotRun       standing = "NOT RUN"
)

func (r *Result) standingOf(f *Finding) standing {
	switch {
	case f.Allowed != "":
		return standingAllowed
	case slices.Contains(r.Expected, f.Kind) || slices.Contains(r.ExpectedDeeper, f.Kind):
		return standingCaught
	case f.Baselined:
		return standingKnown
	}
	return standingFail
}

func (r *Result) count(s standing) int {
	n := 0
	for i := range r.Findings {
		if r.standingOf(&r.Findings[i]) == s {
			n++
		}
	}
	return n
}

func (r *Result) standing() standing {
	switch {
	case r.count(standingFail) > 0:
		return standingFail
	case r.Verdict == NotRun:
		return standingNotRun
	case r.Verdict != Clean && r.Verdict != Violated || r.Reason != "":
		return standingInconclusive
	case len(r.Missing()) > 0:
		return standingFail
	case r.count(standingCaught) > 0:
		return standingCaught
	case r.count(standingKnown) > 0:
		return standingKnown
	}
	return standingOK
}

// headline sums a result up in a few words.
func (r *Result) headline() string {
	var parts []string
	switch s := r.standing(); {
	case s == standingNotRun:
		parts = append(parts, "nothing was tested")
	case s == standingInconclusive:
		parts = append(parts, "no verdict")
	case s == standingOK:
		parts = append(parts, string(r.Verdict))
	case s == standingFail && r.count(standingFail) == 0:
		parts = append(parts, "an expected finding did not occur")
	}
	for _, class := range []struct {
		standing standing
		noun     string
	}{
		{standingFail, "finding"},
		{standingCaught, "expected finding"},
		{standingKnown, "baseline finding"},
		{standingAllowed, "allowed finding"},
	} {
		if n := r.count(class.standing); n > 0 {
			parts = append(parts, counted(n, class.noun))
		}
	}
	if left := r.Coverage.Left; left > 0 {
		parts = append(parts, partial(left))
	}
	return strings.Join(parts, ", ")
}

func partial(untried int) string {
	return fmt.Sprintf("partial: %s untried", counted(untried, "first move"))
}

// untried counts the first moves that no search of the report reached.
func (r *Report) untried() (n int) {
	for _, result := range r.results() {
		n += result.Coverage.Left
	}
	return n
}

// setting names the backend and the shard.
func (r *Result) setting() string {
	if r.Shard == nil {
		return r.Backend
	}
	return strings.TrimPrefix(fmt.Sprintf("%s, shard %d/%d", r.Backend, r.Shard.Index, r.Shard.Count), ", ")
}

// fact is one labelled statement about a result or a finding.
type fact struct{ Label, Text string }

// Preformatted reports whether the text has several lines, whose columns may have to line up.
func (f fact) Preformatted() bool { return strings.Contains(strings.TrimSpace(f.Text), "\n") }

func (r *Result) facts() []fact {
	var facts []fact
	if r.Reason != "" && r.Verdict == Violated {
		facts = append(facts, fact{"Cut short", r.Reason})
	} else if r.Reason != "" {
		facts = append(facts, fact{"Reason", r.Reason})
	}
	for _, kind := range r.Missing() {
		facts = append(facts, fact{"Missing", fmt.Sprintf("expected %s, which did not occur", kind)})
	}
	if r.Verdict == Clean || r.Schedules+r.Coverage.Gaps+r.Coverage.Skipped > 0 {
		facts = append(facts, fact{"Covered", r.covered()})
	}
	if c := r.Coverage; c.Writes > 0 {
		text := fmt.Sprintf("%d of the project's %s to the cluster", c.Writes-len(c.Unreached), counted(c.Writes, "write"))
		if len(c.Unreached) > 0 {
			text += ". No run reached these, which samples, given objects or steps in racer.yaml can cover:"
		}
		for i, call := range c.Unreached {
			if i > 0 && call.File == c.Unreached[i-1].File {
				text += fmt.Sprintf(", %d", call.Line)
			} else {
				text += fmt.Sprintf("\n%s:%d", call.File, call.Line)
			}
		}
		facts = append(facts, fact{"Reached", text})
	}
	if r.Cost != (Cost{}) {
		facts = append(facts, fact{"Cost", fmt.Sprintf("%s, %s, at most %d in one schedule",
			counted(r.Cost.Conflicts, "conflict"), counted(r.Cost.Attempts, "attempt"), r.Cost.MostAttempts)})
	}
	for _, note := range r.Notes {
		facts = append(facts, fact{"Note", note})
	}
	return facts
}

func (r *Result) covered() string {
	c := r.Coverage
	if c.Gaps+c.Moves+c.Depth+c.Worlds+c.Skipped == 0 && r.Seed == nil && r.Schedules > 0 {
		// Nothing was raced.
		return counted(r.Schedules, "schedule")
	}
	text := fmt.Sprintf("%s, %s, %s", counted(c.Gaps, "gap"), counted(c.Moves, "move"), counted(r.Schedules, "schedule"))
	if c.Worlds > 0 {
		text += ", " + counted(c.Worlds, "world")
	}
	if c.Depth > 0 {
		text += fmt.Sprintf("; depth %d complete", c.Depth)
	} else {
		text += "; no depth complete"
	}
	if omitted := tally(share{c.Skipped, "skipped"}, share{c.Equivalent, "equivalent"}, share{c.Represented, "left out as alike"}, share{c.Left, "left untried"}); omitted != "" {
		text += "; " + omitted
	}
	for i, kind := range r.search().OnlyMoves {
		if i == 0 {
			text += "; only " + string(kind)
		} else {
			text += ", " + string(kind)
		}
	}
	if r.Seed != nil {
		text += fmt.Sprintf("; seed %d", *r.Seed)
	}
	return text
}

// results returns the scenarios, less any nil ones.
func (r *Report) results() []*Result {
	return slices.DeleteFunc(slices.Clone(r.Scenarios), func(result *Result) bool { return result == nil })
}

// summary counts the results by standing, and returns the standing of the whole.
func (r *Report) summary() (string, standing) {
	results := r.results()
	if len(results) == 0 {
		return "no scenarios", standingNotRun
	}
	n, schedules := map[standing]int{}, 0
	for _, result := range results {
		n[result.standing()]++
		schedules += result.Schedules
	}
	text := fmt.Sprintf("%s, %s: %s", counted(len(results), "scenario"), counted(schedules, "schedule"), tally(
		share{n[standingFail], "failed"},
		share{n[standingInconclusive], "inconclusive"},
		share{n[standingNotRun], "not run"},
		share{n[standingOK], "clean"},
		share{n[standingCaught], "caught as expected"},
		share{n[standingKnown], "known from the baseline"},
	))
	if left := r.untried(); left > 0 {
		text += "; " + partial(left)
	}
	switch {
	case n[standingFail] > 0:
		return text, standingFail
	case n[standingInconclusive] > 0:
		return text, standingInconclusive
	case n[standingNotRun] == len(results):
		return text, standingNotRun
	}
	return text, standingOK
}

type share struct {
	n    int
	what string
}

// tally returns the form "2 skipped, 5 equivalent", without the zeros.
func tally(shares ...share) string {
	var parts []string
	for _, s := range shares {
		if s.n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", s.n, s.what))
		}
	}
	return strings.Join(parts, ", ")
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
