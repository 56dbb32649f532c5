package reports

import (
	"io"
	"strings"
	"unicode/utf8"

	"github.com/racer/racer/internal/escape"
)

// TextOptions adjusts [Report.WriteText].
type TextOptions struct {
	// Color adds ANSI colours.
	Color bool
	// Brief gives one line to each finding that is expected, allowed or in the
	// baseline. The report's first expected finding is still shown in full.
	Brief bool
}

// String returns the plain text report of the scenario, with every finding in full.
func (r *Result) String() string {
	var p printer
	p.result(r)
	return p.text()
}

// WriteText writes the report for a terminal or a log, ending with a summary line.
func (r *Report) WriteText(w io.Writer, options TextOptions) error {
	p := printer{TextOptions: options}
	for _, result := range r.results() {
		p.result(result)
	}
	summary, whole := r.summary()
	p.blank()
	p.line(p.paint(whole.color(), summary))
	_, err := io.WriteString(w, p.text()+"\n")
	return err
}

// color is the parameter of an ANSI escape.
type color string

const (
	bold   color = "1"
	dim    color = "2"
	red    color = "1;31"
	green  color = "32"
	yellow color = "1;33"
	violet color = "35"
	cyan   color = "36"
)

func (s standing) color() color {
	switch s {
	case standingOK:
		return green
	case standingFail:
		return red
	case standingInconclusive, standingNotRun:
		return yellow
	}
	return cyan
}

type printer struct {
	TextOptions
	lines []string
	// gaveExample is set once an expected finding has been shown in full.
	gaveExample bool
	// whyNotRun is the reason of the last scenario that did not run.
	whyNotRun string
}

func (p *printer) text() string { return strings.TrimRight(strings.Join(p.lines, "\n"), "\n") }

// line adds a line whose parts have been through [escape.Line].
func (p *printer) line(parts ...string) {
	p.lines = append(p.lines, escape.InLogs(strings.TrimRight(strings.Join(parts, ""), " ")))
}

func (p *printer) blank() {
	if n := len(p.lines); n > 0 && p.lines[n-1] != "" {
		p.line()
	}
}

func (p *printer) paint(c color, text string) string {
	if !p.Color || c == "" || text == "" {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

// labelled adds raw text of any number of lines after a label.
func (p *printer) labelled(label, text string) {
	for i, line := range escape.Lines(text) {
		if i == 0 {
			p.line("  ", p.paint(bold, label+":"), " ", line)
		} else {
			p.line("    ", line)
		}
	}
}

func (p *printer) title(s standing, name, text string) {
	p.line(p.paint(s.color(), string(s)), " ", joinWords([]string{p.paint(bold, escape.Line(name)), escape.Line(text)}, ": "))
}

func (p *printer) result(r *Result) {
	var brief []*Finding
	for i := range r.Findings {
		f := &r.Findings[i]
		s := r.standingOf(f)
		if p.Brief && s != standingFail && (s != standingCaught || p.gaveExample) {
			brief = append(brief, f)
			continue
		}
		p.gaveExample = p.gaveExample || s == standingCaught
		p.blank()
		p.finding(r, f)
		p.blank()
	}

	headline := r.headline()
	if setting := r.setting(); setting != "" {
		headline += " (" + setting + ")"
	}
	p.title(r.standing(), r.Name, headline)
	for _, f := range brief {
		p.briefFinding(r.standingOf(f), f)
	}
	for _, fact := range r.facts() {
		if r.Verdict == NotRun && fact.Text == p.whyNotRun && strings.Contains(fact.Text, "\n") {
			fact.Text = "as above"
		}
		p.labelled(fact.Label, fact.Text)
	}
	if r.Verdict == NotRun {
		p.whyNotRun = r.Reason
	}
}

func (p *printer) briefFinding(s standing, f *Finding) {
	text := f.heading()
	if source := f.Source(); source != nil {
		text += " at " + source.String()
	}
	if f.Confirmation != nil && f.Confirmation.Confirmed {
		text += ", confirmed"
	} else if f.Confirmation != nil {
		text += ", not confirmed"
	}
	if f.Allowed != "" {
		text += ": " + f.Allowed
	}
	p.line("  ", p.paint(s.color(), string(s)), " ", escape.Line(text))
}

// shorten cuts text to at most limit characters.
func shorten(text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	return string([]rune(text)[:limit-3]) + "..."
}
