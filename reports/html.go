package reports

import (
	"bufio"
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/racer/racer/internal/escape"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string

	pageTemplate = sync.OnceValue(func() *template.Template {
		return template.Must(template.New("page").Funcs(template.FuncMap{
			"line":  func(value any) string { return escape.Line(fmt.Sprint(value)) },
			"lines": func(text string) string { return strings.Join(escape.Lines(text), "\n") },
			"class": func(value any) string { return slug(fmt.Sprint(value), 20) },
			"style": func() template.CSS { return template.CSS(pageCSS) },
		}).Parse(pageHTML))
	})
)

// WriteHTML writes the report as one page that has no scripts and loads nothing.
func (r *Report) WriteHTML(w io.Writer) error {
	buffered := bufio.NewWriter(w)
	if err := pageTemplate().Execute(buffered, newPage(r)); err != nil {
		return err
	}
	return buffered.Flush()
}

// The view types hold raw text: the template passes each piece through line or lines.
type page struct {
	Summary   string
	Standing  standing
	Scenarios []scenarioView
}

type scenarioView struct {
	*Result
	Anchor            string
	Standing          standing
	Headline, Setting string
	Facts             []fact
	Stories           []findingView
	Grid              gridView
	Deletions         *deletionGrid
}

type findingView struct {
	*Finding
	Anchor                     string
	Standing                   standing
	Open                       bool
	Timeline                   timeline
	ControlTimeline            *timeline
	Runs                       []attemptView
	Remarks                    []string
	Checked, Command, Evidence string
}

type attemptView struct{ Label, Error, Output string }

// standingsByUrgency orders the page, so that what needs attention comes first.
var standingsByUrgency = []standing{standingFail, standingInconclusive, standingNotRun, standingCaught, standingKnown, standingAllowed, standingOK}

func byUrgency(a, b standing) int {
	return cmp.Compare(slices.Index(standingsByUrgency, a), slices.Index(standingsByUrgency, b))
}

func newPage(r *Report) page {
	var p page
	p.Summary, p.Standing = r.summary()
	results := r.results()
	slices.SortStableFunc(results, func(a, b *Result) int { return byUrgency(a.standing(), b.standing()) })
	anyOpen := false
	for i, result := range results {
		view := scenarioView{
			Result: result, Anchor: fmt.Sprintf("s%d", i+1), Standing: result.standing(),
			Headline: result.headline(), Setting: result.setting(), Facts: result.facts(), Grid: newGrid(result.Coverage.Grid),
		}
		if table := result.DeletionTable; table != nil {
			// The other formats show the table through its note.
			view.Facts = slices.DeleteFunc(view.Facts, func(f fact) bool { return f.Text == table.String() })
			view.Deletions = table.grid()
		}
		for j := range result.Findings {
			story := newFindingView(&result.Findings[j])
			story.Anchor, story.Standing = fmt.Sprintf("%s-f%d", view.Anchor, j+1), result.standingOf(story.Finding)
			view.Stories = append(view.Stories, story)
		}
		slices.SortStableFunc(view.Stories, func(a, b findingView) int { return byUrgency(a.Standing, b.Standing) })
		for j := range view.Stories {
			view.Stories[j].Open = view.Stories[j].Standing == standingFail || !anyOpen
			anyOpen = true
		}
		view.Grid.Open = len(results) == 1 || view.Standing == standingFail
		p.Scenarios = append(p.Scenarios, view)
	}
	return p
}

func newFindingView(f *Finding) findingView {
	colors := uidColors{}
	view := findingView{Finding: f, Timeline: newTimeline("What happened", f.Steps, f, colors), Command: escape.ShellLine(f.Replay)}
	if f.Control != nil {
		control := newTimeline("Control: "+f.Control.Name, f.Control.Steps, &Finding{Object: f.Object}, colors)
		view.ControlTimeline = &control
	}
	for _, run := range tellingAttempts(f.Attempts) {
		view.Runs = append(view.Runs, attemptView{run.label(), run.Error, strings.Join(run.outputLines(), "\n")})
	}
	if f.NoRace {
		view.Remarks = append(view.Remarks, noRaceText)
	}
	if rank := f.rankText(); rank != "" {
		view.Remarks = append(view.Remarks, rank)
	}
	if f.Allowed != "" {
		view.Remarks = append(view.Remarks, "Allowed: "+f.Allowed)
	}
	if f.Baselined {
		view.Remarks = append(view.Remarks, baselinedText)
	}
	if f.Fix.Guard != "" {
		view.Checked = f.Fix.guardText()
	}
	if f.Schedules > 0 {
		view.Evidence = "Seen in " + counted(f.Schedules, "schedule") + "."
	}
	if f.Confirmation != nil {
		view.Evidence = joinWords([]string{view.Evidence, f.Confirmation.text()}, " ")
	}
	return view
}
