package reports

import (
	"fmt"
	"io"
	"strings"

	"github.com/racer/racer/internal/escape"
)

// What GitHub keeps of one step's annotations.
const (
	maxAnnotations       = 10
	maxAnnotationTitle   = 255
	maxAnnotationMessage = 4096
)

var (
	annotationMessage  = strings.NewReplacer("%", "%25", "\n", "%0A")
	annotationProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

// WriteAnnotations writes a GitHub Actions error for each unexpected finding,
// placed at the subject's line where that is known. If there are more than
// GitHub keeps, the last one says how many were left out. A warning follows if
// a budget cut a search short.
func (r *Report) WriteAnnotations(w io.Writer) error {
	var lines []string
	for _, result := range r.results() {
		for _, f := range result.Unexpected() {
			lines = append(lines, annotation(result, &f))
		}
	}
	if shown := maxAnnotations - 1; len(lines) > maxAnnotations {
		more := len(lines) - shown
		lines = append(lines[:shown], fmt.Sprintf(
			"::error title=racer%%3A %[1]d more findings::%[1]d more findings were left out, since GitHub keeps %[2]d annotations of a step. The report has them all.\n",
			more, maxAnnotations))
	}
	if r.untried() > 0 {
		summary, _ := r.summary()
		lines = append(lines, fmt.Sprintf("::warning title=racer%%3A partial search::%s\n", summary))
	}
	_, err := io.WriteString(w, strings.Join(lines, ""))
	return err
}

func annotation(r *Result, f *Finding) string {
	property := func(text string) string { return escape.InLogs(escape.Line(text)) }
	place := ""
	if source := f.nearestSource(); source != nil && source.File != "" {
		place = fmt.Sprintf("file=%s,line=%d,", annotationProperty.Replace(property(source.File)), max(source.Line, 1))
	}
	title := annotationProperty.Replace(shorten(property("racer: "+r.Name+": "+f.heading()), maxAnnotationTitle))

	return fmt.Sprintf("::error %stitle=%s::%s\n", place, title, fitMessage(fixThenStory(r, f)))
}

// fixThenStory is for readers that cut a long text.
func fixThenStory(r *Result, f *Finding) string {
	var p printer
	p.title(r.standingOf(f), r.Name, f.heading())
	p.remedy(f)
	p.blank()
	p.explanation(f)
	p.blank()
	p.steps(f)
	p.blank()
	p.attempts(f)
	return p.text()
}

// fitMessage encodes as much of the text as GitHub keeps. It counts encoded
// bytes, which are never fewer than the characters that GitHub counts.
func fitMessage(text string) string {
	const mark = "%0A... the rest was left out; the report has all of it"
	whole := annotationMessage.Replace(text)
	if len(whole) <= maxAnnotationMessage {
		return whole
	}
	var kept strings.Builder
	for _, r := range text {
		encoded := annotationMessage.Replace(string(r))
		if kept.Len()+len(encoded)+len(mark) > maxAnnotationMessage {
			break
		}
		kept.WriteString(encoded)
	}
	return kept.String() + mark
}
