package reports

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/racer/racer/internal/escape"
)

const (
	noRaceText    = "No race needed: this happens when subject and rival take turns, too."
	baselinedText = "The baseline lists this finding."
)

// heading returns the form "deleted a recreated object (deleted-replacement)".
func (f *Finding) heading() string {
	if f.Title == "" {
		return string(f.Kind)
	}
	return fmt.Sprintf("%s (%s)", f.Title, f.Kind)
}

// Summary returns the finding in one line: what went wrong, to what, where, and the fix.
func (f *Finding) Summary() string {
	words := []string{f.heading()}
	if f.Object != (Ref{}) {
		words = append(words, f.Object.String())
	}
	if source := f.Source(); source != nil {
		words = append(words, "at "+source.String())
	}
	return joinWords([]string{joinWords(words, ", "), f.Fix.Advice}, ". Fix: ")
}

func (c *Confirmation) text() string {
	if c.Confirmed {
		return "Confirmed on a real API server."
	}
	return strings.TrimSuffix("Not confirmed on a real API server: "+c.Reason, ": ")
}

func (f Fix) guardText() string {
	name := map[Guard]string{
		GuardUID:             "a UID precondition",
		GuardPatchTest:       "a JSON patch test",
		GuardResourceVersion: "a resourceVersion precondition",
	}[f.Guard]
	return "this schedule passes with " + cmp.Or(name, string(f.Guard)) + "."
}

// target returns what the call was aimed at.
func (s *Step) target() string {
	words := []string{s.Object.String(), s.Subresource, s.Selector}
	if s.DryRun {
		words = append(words, "(dry run)")
	}
	return joinWords(words, " ")
}

// status returns the HTTP status, or dashes for a call that got no reply.
func (s *Step) status() string {
	if s.Status == 0 {
		return "---"
	}
	return strconv.Itoa(s.Status)
}

// outcome returns the summary, or makes one from what the call saw and did.
func (s *Step) outcome() string {
	if s.Summary != "" {
		return s.Summary
	}
	var parts []string
	for _, effect := range s.Effects {
		parts = append(parts, fmt.Sprintf("%s uid %s", effect.Change, effect.UID))
	}
	if len(parts) == 0 {
		for _, seen := range s.Saw {
			parts = append(parts, fmt.Sprintf("saw %s (uid %s)", seen.Object.Name, seen.UID))
		}
	}
	return shorten(strings.Join(parts, ", "), 100)
}

// fields returns what the call changed. A path names its object if that is not the call's own.
func (s *Step) fields() []FieldDiff {
	var fields []FieldDiff
	for _, effect := range s.Effects {
		for _, field := range effect.Fields {
			if effect.Object != s.Object {
				field.Path = effect.Object.String() + " " + field.Path
			}
			fields = append(fields, field)
		}
	}
	return fields
}

func (s *Step) faultText() string {
	refusals := map[int]string{
		0:                    "the server could not be reached",
		http.StatusForbidden: "admission denied the call, this once",
		http.StatusGone:      "the next page of the list had expired",
	}
	if text := refusals[s.Status]; text != "" && s.Fault == MoveServerError {
		return text
	}
	return cmp.Or(map[MoveKind]string{
		MoveStaleRead:   "the read was served from an earlier state",
		MoveServerError: "the server failed",
		MoveThrottle:    "the server throttled the call",
		MoveTimeout:     "the call timed out",
		MoveLostReply:   "the call went through, but its reply was lost",
		MoveLateWrite:   "the call timed out, and lands later",
		MoveCrash:       "the subject crashed here",
	}[s.Fault], string(s.Fault))
}

// interludes returns, for each step, what a reader must be told before it:
// that calls were left out, or that the subject started over.
func interludes(steps []Step) [][]string {
	all := make([][]string, len(steps))
	previous, attempt := 0, 1
	for i, step := range steps {
		if n := step.Number - previous - 1; n > 0 {
			all[i] = append(all[i], counted(n, "call")+" left out")
		}
		previous = step.Number
		if step.Actor == Subject && step.Attempt > attempt {
			attempt = step.Attempt
			all[i] = append(all[i], fmt.Sprintf("attempt %d", attempt))
		}
	}
	return all
}

// attemptRun is one or more attempts in a row that ended alike.
type attemptRun struct {
	Attempt
	first, last int
}

// tellingAttempts returns the attempts that have an error or output to show.
func tellingAttempts(attempts []Attempt) []attemptRun {
	var runs []attemptRun
	for i, a := range attempts {
		if n := len(runs); n > 0 && runs[n-1].Error == a.Error && slices.Equal(runs[n-1].Output, a.Output) {
			runs[n-1].last = i + 1
			continue
		}
		runs = append(runs, attemptRun{a, i + 1, i + 1})
	}
	return slices.DeleteFunc(runs, func(run attemptRun) bool { return run.Error == "" && len(run.Output) == 0 })
}

func (a attemptRun) label() string {
	label := fmt.Sprintf("Attempt %d", a.first)
	if a.last > a.first {
		label = fmt.Sprintf("Attempts %d to %d", a.first, a.last)
	}
	if a.Error != "" {
		return label + " failed"
	}
	return label + " succeeded"
}

func (a attemptRun) outputLines() []string {
	var lines []string
	for _, text := range a.Output {
		lines = append(lines, escape.Lines(text)...)
	}
	return lines
}

func joinWords(words []string, separator string) string {
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), separator)
}

// nearestSource is Source or, where no one call did the harm, the subject's last call.
func (f *Finding) nearestSource() *Source {
	if source := f.Source(); source != nil {
		return source
	}
	for _, step := range slices.Backward(f.Steps) {
		if step.Actor == Subject && step.Source != nil {
			return step.Source
		}
	}
	return nil
}
