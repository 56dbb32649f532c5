package reports_test

import (
	"encoding/xml"
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/racer/racer/reports"
)

func TestJUnitGolden(t *testing.T) { golden(t, "junit.xml", written(t, sample().WriteJUnit)) }

func TestAnnotationsGolden(t *testing.T) {
	golden(t, "annotations.txt", written(t, sample().WriteAnnotations))
}

func TestAnnotationWithoutADamagingCall(t *testing.T) {
	f := deletedReplacement()
	f.Damaging, f.Steps = 0, f.Steps[:3]
	report := reportOf(violated("s", f))
	if got := written(t, report.WriteAnnotations); !strings.HasPrefix(got, "::error file=internal/prune.go,line=31,title=") {
		t.Errorf("want the subject's last call, got %s", got)
	}
	f.Steps[0].Source = nil
	if got := written(t, report.WriteAnnotations); !strings.HasPrefix(got, "::error title=") {
		t.Errorf("want no place, got %s", got)
	}
	f.Kind, f.Baselined = reports.Leaked, true
	if got := written(t, reportOf(violated("s", f)).WriteAnnotations); got != "" {
		t.Errorf("a finding of the baseline is annotated: %s", got)
	}
}

func TestAnnotationsFitWhatGitHubKeeps(t *testing.T) {
	long := deletedReplacement()
	long.Title = strings.Repeat("t", 300)
	for range 200 {
		long.Steps = append(long.Steps, reports.Step{Number: len(long.Steps) + 1, Actor: reports.Subject, Summary: "100% größer"})
	}
	for count, wantLast := range map[int]string{10: "the rest was left out", 11: "2 more findings were left out"} {
		report := reportOf(violated("s", slices.Repeat([]reports.Finding{long}, count)...))
		lines := slices.Collect(strings.Lines(written(t, report.WriteAnnotations)))
		if len(lines) != 10 || !strings.Contains(lines[9], wantLast) {
			t.Fatalf("%d findings give %d annotations, which end with %s", count, len(lines), lines[len(lines)-1])
		}
		parts := strings.SplitN(strings.TrimSuffix(lines[0], "\n"), "::", 3)
		_, title, _ := strings.Cut(parts[1], "title=")
		message, err := url.PathUnescape(parts[2])
		must(t, err)
		fix, story := strings.Index(message, long.Fix.Advice), strings.Index(message, "100% größer")
		if len(parts[2]) > 4096 || !utf8.ValidString(message) || fix < 0 || story < fix || strings.Count(title, "t") > 255 {
			t.Errorf("got %d bytes: %s", len(parts[2]), lines[0])
		}
	}
}

// The schema of Jenkins' xUnit plugin, junit-10.xsd, refuses a file with any other element or attribute.
func TestJUnitKeepsToTheSchemaOfJenkins(t *testing.T) {
	allowed := map[string]string{
		"testsuites": "name time tests failures errors", "testsuite": "name time tests failures errors skipped",
		"testcase": "name time classname group", "failure": "type message", "error": "type message", "skipped": "type message",
		"system-out": "",
	}
	seen := map[string]bool{}
	decoder := xml.NewDecoder(strings.NewReader(written(t, sample().WriteJUnit)))
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		element, ok := token.(xml.StartElement)
		if !ok {
			continue
		}
		seen[element.Name.Local] = true
		for _, attribute := range element.Attr {
			if !slices.Contains(strings.Fields(allowed[element.Name.Local]), attribute.Name.Local) {
				t.Errorf("%s has the attribute %s", element.Name.Local, attribute.Name.Local)
			}
		}
	}
	if got, want := slices.Sorted(maps.Keys(seen)), slices.Sorted(maps.Keys(allowed)); !slices.Equal(got, want) {
		t.Errorf("the elements are %v, want %v", got, want)
	}
}
