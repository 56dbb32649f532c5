package reports

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"unicode/utf16"

	"github.com/racer/racer/internal/escape"
)

// WriteJSON writes the report as indented JSON, which [Load] reads back.
func (r *Report) WriteJSON(w io.Writer) error {
	type storedResult struct {
		*Result
		Partial bool `json:"partial,omitempty"`
	}
	stored := struct {
		Version   int            `json:"version"`
		Scenarios []storedResult `json:"scenarios"`
	}{Version, []storedResult{}}
	for _, result := range r.results() {
		copied := *result
		copied.Findings = orEmpty(slices.Clone(result.Findings))
		for i := range copied.Findings {
			copied.Findings[i].Steps = orEmpty(copied.Findings[i].Steps)
		}
		stored.Scenarios = append(stored.Scenarios, storedResult{&copied, copied.Coverage.Left > 0})
	}
	return writeJSON(w, stored)
}

// orEmpty keeps a list from being stored as null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// writeJSON also escapes the hidden characters that JSON permits, since the
// output often ends up on a terminal.
func writeJSON(w io.Writer, value any) error {
	var encoded, out bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	out.Grow(encoded.Len())
	for _, r := range encoded.String() {
		if r == '\n' || !escape.Hidden(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	_, err := w.Write(out.Bytes())
	return err
}
