package reports_test

import (
	"errors"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/racer/racer/reports"
)

func TestTextGolden(t *testing.T) {
	golden(t, "full.txt", text(t, sample(), reports.TextOptions{}))
	golden(t, "brief.txt", text(t, sample(), reports.TextOptions{Brief: true}))
}

func TestColorOnlyAddsEscapes(t *testing.T) {
	colored, plain := text(t, sample(), reports.TextOptions{Color: true}), text(t, sample(), reports.TextOptions{})
	if !strings.Contains(colored, "\x1b[1;31mFAIL\x1b[0m") || strings.Contains(plain, "\x1b") {
		t.Errorf("colour does not follow the option:\n%s", colored)
	}
	if got := regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(colored, ""); got != plain {
		t.Errorf("without its escapes the coloured report is\n%s", got)
	}
}

func TestOnlyAnExpectedResultReadsAsAPass(t *testing.T) {
	for _, verdict := range []reports.Verdict{reports.Clean, reports.Violated, reports.Inconclusive, reports.NotRun, ""} {
		for bits := range 32 {
			result := &reports.Result{Name: "s", Verdict: verdict}
			if bits&1 != 0 {
				result.Reason = "timed out"
			}
			if bits&2 != 0 {
				result.Expected = []reports.Kind{reports.LostWrite}
			}
			if bits&4 != 0 {
				result.Findings = []reports.Finding{{Kind: reports.LostWrite, Baselined: bits&8 != 0}}
			}
			if bits&16 != 0 {
				result.Findings = append(result.Findings, reports.Finding{Kind: reports.Leaked, Allowed: "meant"})
			}
			got := result.String()
			titles := regexp.MustCompile(`(?m)^(\S.*) s: `).FindAllStringSubmatch(got, -1)
			label := titles[len(titles)-1][1]
			if passes := label == strings.ToLower(label); passes != result.AsExpected() {
				t.Errorf("AsExpected is %v for %+v, which reads:\n%s", result.AsExpected(), result, got)
			}
		}
	}
}

func TestALongReasonIsGivenOnce(t *testing.T) {
	report := sample()
	report.Scenarios = nil
	for i, reason := range []string{"no etcd\nget it", "no etcd\nget it", "no helm\nget that"} {
		report.Scenarios = append(report.Scenarios, &reports.Result{Name: strings.Repeat("s", i+1), Verdict: reports.NotRun, Reason: reason})
	}
	got := text(t, report, reports.TextOptions{})
	if strings.Count(got, "no etcd") != 1 || strings.Count(got, "Reason: as above") != 1 || !strings.Contains(got, "no helm") {
		t.Error(got)
	}
}

func TestLongDetailsAreCutWhereLeastIsLost(t *testing.T) {
	f := deletedReplacement()
	same := strings.Repeat("x", 500)
	fields := []reports.FieldDiff{{Path: "data.config", Before: same + "old" + same, After: same + "new" + same}}
	for range 30 {
		fields = append(fields, reports.FieldDiff{Path: "data.key", After: "1"})
	}
	f.Steps[3].Effects[0].Fields = fields
	failure := reports.Attempt{Error: "exit status 1", Output: []string{strings.Repeat("noise\n", 100) + "last words"}}
	f.Attempts = []reports.Attempt{failure, failure, failure}
	got := violated("s", f).String()
	for _, want := range []string{"xoldx", "xnewx", "and 19 more fields", "Attempts 1 to 3 failed: exit status 1", "89 earlier lines left out", "| last words"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
	if strings.Contains(got, same) {
		t.Error("a long value is shown whole")
	}
}

func TestEmptyReport(t *testing.T) {
	if got := text(t, reportOf(nil), reports.TextOptions{}); got != "no scenarios\n" {
		t.Errorf("got %q", got)
	}
}

var errDiskFull = errors.New("no space left")

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errDiskFull }

// formats returns every way to write the report.
func formats(r *reports.Report) map[string]func(io.Writer) error {
	return map[string]func(io.Writer) error{
		"text":        func(w io.Writer) error { return r.WriteText(w, reports.TextOptions{}) },
		"brief":       func(w io.Writer) error { return r.WriteText(w, reports.TextOptions{Brief: true}) },
		"json":        r.WriteJSON,
		"junit":       r.WriteJUnit,
		"sarif":       r.WriteSARIF,
		"annotations": r.WriteAnnotations,
		"html":        r.WriteHTML,
	}
}

func TestWriteErrorsAreReturned(t *testing.T) {
	for name, write := range formats(sample()) {
		if err := write(fullDisk{}); !errors.Is(err, errDiskFull) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestNoFormatShowsTheCase(t *testing.T) {
	f := deletedReplacement()
	f.Case.Input = []byte(`{"kind":"Secret","stringData":{"password":"hunter2"}}`)
	for name, write := range formats(reportOf(violated("s", f))) {
		if strings.Contains(written(t, write), "hunter2") {
			t.Errorf("%s shows a Secret of the case", name)
		}
	}
}

func TestJSONListsAreNeverNull(t *testing.T) {
	bare := &reports.Result{Name: "bare"}
	for _, report := range []*reports.Report{{}, reportOf(bare, nil, violated("s", reports.Finding{}))} {
		got := written(t, report.WriteJSON)
		if strings.Contains(got, "null") || !strings.Contains(got, `"version": 1`) {
			t.Errorf("got %s", got)
		}
	}
	if bare.Findings != nil {
		t.Error("WriteJSON changed the report")
	}
}

func TestEveryFormatSaysThatASearchWasPartial(t *testing.T) {
	for _, left := range []int{0, 4711} {
		result := clean("s")
		result.Coverage.Left = left
		for name, write := range formats(reportOf(result)) {
			got := written(t, write)
			if says := strings.Contains(got, "partial"); says != (left > 0) || says && !strings.Contains(got, "4711") {
				t.Errorf("%s, with %d moves left:\n%s", name, left, got)
			}
		}
	}
}

func TestTheSummaryCountsAllThatIsUntried(t *testing.T) {
	a, b := clean("a"), clean("b")
	a.Coverage.Left, b.Coverage.Left = 3, 4
	if got := text(t, reportOf(a, b), reports.TextOptions{}); !strings.HasSuffix(got, "2 clean; partial: 7 first moves untried\n") {
		t.Errorf("got\n%s", got)
	}
}
