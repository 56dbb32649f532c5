package reports

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/racer/racer/internal/escape"
)

// What the text shows of one step or attempt. The other formats hold the rest.
const (
	maxColumnWidth = 60
	maxFieldLines  = 12
	maxValueWidth  = 120
	maxOutputLines = 12
	maxOutputWidth = 400
)

func (p *printer) finding(r *Result, f *Finding) {
	p.title(r.standingOf(f), r.Name, f.heading())
	p.blank()
	p.steps(f)
	p.blank()
	p.explanation(f)
	p.attempts(f)
	if f.Allowed != "" {
		p.labelled("Allowed", f.Allowed)
	}
	if f.Baselined {
		p.line("  ", baselinedText)
	}
	p.remedy(f)
}

func (p *printer) explanation(f *Finding) {
	if f.Explanation != "" {
		for _, line := range escape.Lines(f.Explanation) {
			p.line("  ", line)
		}
	}
	if f.NoRace {
		p.line("  ", noRaceText)
	}
	if rank := f.rankText(); rank != "" {
		p.line("  ", rank)
	}
}

func (p *printer) attempts(f *Finding) {
	for _, run := range tellingAttempts(f.Attempts) {
		p.attempt(run)
	}
}

// remedy adds the fix, and how to see the finding again.
func (p *printer) remedy(f *Finding) {
	if f.Fix.Advice != "" {
		p.labelled("Fix", f.Fix.Advice)
	}
	if f.Fix.Go != "" {
		for _, line := range escape.Lines(f.Fix.Go) {
			p.line("      ", line)
		}
	}
	if f.Fix.Guard != "" {
		p.labelled("Checked", f.Fix.guardText())
	}
	if f.Confirmation != nil {
		p.line("  ", escape.Line(f.Confirmation.text()))
	}
	if len(f.Replay) > 0 {
		p.labelled("Replay", escape.ShellLine(f.Replay))
	}
}

func (p *printer) attempt(run attemptRun) {
	if run.Error != "" {
		p.labelled(run.label(), run.Error)
	} else {
		p.line("  ", p.paint(bold, run.label()+":"))
	}
	lines := run.outputLines()
	if cut := len(lines) - maxOutputLines; cut > 0 {
		p.line("    ", p.paint(dim, "... "+counted(cut, "earlier line")+" left out"))
		lines = lines[cut:]
	}
	for _, line := range lines {
		p.line("    | ", shorten(line, maxOutputWidth))
	}
}

func (p *printer) steps(f *Finding) {
	rows := make([][6]string, len(f.Steps))
	var widths [6]int
	for i := range f.Steps {
		s := &f.Steps[i]
		rows[i] = [6]string{strconv.Itoa(s.Number), string(s.Actor), string(s.Verb), s.target(), s.status(), s.outcome()}
		for column, cell := range rows[i] {
			rows[i][column] = escape.Line(cell)
			// One very long cell must not push every other row off the screen.
			if width := utf8.RuneCountInString(rows[i][column]); width <= maxColumnWidth {
				widths[column] = max(widths[column], width)
			}
		}
	}
	indent := strings.Repeat(" ", widths[0]+4)
	for i, before := range interludes(f.Steps) {
		s := &f.Steps[i]
		for _, text := range before {
			p.line(indent, p.paint(dim, "... "+text))
		}
		line := fmt.Sprintf("%*s", widths[0], rows[i][0])
		for column := 1; column < len(widths); column++ {
			line += fmt.Sprintf("  %-*s", widths[column], rows[i][column])
		}
		if s.Source != nil {
			line += "  " + escape.Line(s.Source.String())
		}
		p.line("  ", p.paint(stepColor(f, s), strings.TrimRight(line, " ")))
		for _, detail := range stepDetails(f, s) {
			p.line(indent, "  ", escape.Line(detail))
		}
	}
}

func stepColor(f *Finding, s *Step) color {
	switch {
	case s.Number == f.Damaging:
		return red
	case s.Number == f.Deciding:
		return bold
	case s.Actor == Rival:
		return violet
	}
	return ""
}

func stepDetails(f *Finding, s *Step) []string {
	var details []string
	if s.User != "" {
		details = append(details, "as "+s.User)
	}
	if s.Fault != "" && (s.Fault != MoveStaleRead || s.Stale == nil) {
		details = append(details, "fault: "+s.faultText())
	}
	if s.Stale != nil {
		details = append(details, "stale read, served: "+s.Stale.Served, "            true:   "+s.Stale.True)
	}
	if s.Actor != Rival && s.Number != f.Damaging {
		return details
	}
	var fields []string
	for _, field := range s.fields() {
		fields = append(fields, fieldLine(field))
	}
	if cut := len(fields) - maxFieldLines; cut > 1 {
		fields = append(fields[:maxFieldLines], fmt.Sprintf("... and %d more fields", cut))
	}
	return append(details, fields...)
}

func fieldLine(field FieldDiff) string {
	before, after := []rune(field.Before), []rune(field.After)
	if len(before) == 0 || len(after) == 0 {
		sign := "+ "
		if len(after) == 0 {
			sign = "- "
		}
		return sign + field.Path + ": " + shorten(cmp.Or(field.Before, field.After), maxValueWidth)
	}
	// Long values are cut around the place where they begin to differ.
	same := 0
	for same < min(len(before), len(after)) && before[same] == after[same] {
		same++
	}
	const context = 20
	if max(len(before), len(after)) > maxValueWidth && same > 2*context {
		field.Before, field.After = "..."+string(before[same-context:]), "..."+string(after[same-context:])
	}
	return "~ " + field.Path + ": " + shorten(field.Before, maxValueWidth) + " -> " + shorten(field.After, maxValueWidth)
}
