package reports

import (
	"fmt"
	"io"
	"strings"

	"github.com/racer/racer/internal/escape"
)

var (
	annotationMessage  = strings.NewReplacer("%", "%25", "\n", "%0A")
	annotationProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

// WriteAnnotations writes a GitHub Actions error for each unexpected finding,
// placed at the subject's line where that is known.
func (r *Report) WriteAnnotations(w io.Writer) error {
	property := func(text string) string { return annotationProperty.Replace(escape.InLogs(escape.Line(text))) }
	for _, result := range r.results() {
		for _, f := range result.Unexpected() {
			place := ""
			if source := f.nearestSource(); source != nil && source.File != "" {
				place = fmt.Sprintf("file=%s,line=%d,", property(source.File), max(source.Line, 1))
			}
			title := property("racer: " + result.Name + ": " + f.heading())
			message := annotationMessage.Replace(findingText(result, &f))
			if _, err := fmt.Fprintf(w, "::error %stitle=%s::%s\n", place, title, message); err != nil {
				return err
			}
		}
	}
	return nil
}
