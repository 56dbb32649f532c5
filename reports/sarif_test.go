package reports_test

import (
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"testing"

	"github.com/racer/racer/reports"
)

type sarifRun struct {
	Invocations []struct{ ExecutionSuccessful bool }
	Results     []struct {
		RuleID, Level string
		Message       struct{ Text string }
		Locations     []struct {
			PhysicalLocation struct{ ArtifactLocation struct{ URI string } }
		}
	}
}

func sarif(t *testing.T, report *reports.Report) sarifRun {
	t.Helper()
	var log struct{ Runs []sarifRun }
	must(t, json.Unmarshal([]byte(written(t, report.WriteSARIF)), &log))
	return log.Runs[0]
}

func TestSARIFGolden(t *testing.T) { golden(t, "report.sarif", written(t, sample().WriteSARIF)) }

func TestOnlyAPassLooksLikeOneInSARIF(t *testing.T) {
	cutShort := violated("a", deletedReplacement())
	cutShort.Reason = "interrupted"
	for name, c := range map[string]struct {
		result     *reports.Result
		successful bool
		want       []string
	}{
		"clean":        {&reports.Result{Verdict: reports.Clean}, true, nil},
		"no scenario":  {nil, false, nil},
		"inconclusive": {&reports.Result{Verdict: reports.Inconclusive}, false, []string{"error inconclusive"}},
		"not run":      {&reports.Result{Verdict: reports.NotRun}, false, []string{"warning not-run"}},
		"partial":      {&reports.Result{Verdict: reports.Clean, Coverage: reports.Coverage{Left: 1}}, true, []string{"warning partial"}},
		"missing":      {&reports.Result{Verdict: reports.Clean, Expected: []reports.Kind{"a"}}, true, []string{"error missing"}},
		"cut short":    {cutShort, false, []string{"error " + string(cutShort.Findings[0].Kind), "error inconclusive"}},
	} {
		run := sarif(t, &reports.Report{Scenarios: []*reports.Result{c.result}})
		var got []string
		for _, result := range run.Results {
			got = append(got, result.Level+" "+result.RuleID)
		}
		if successful := run.Invocations[0].ExecutionSuccessful; successful != c.successful || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v and %v, want %v and %v", name, successful, got, c.successful, c.want)
		}
	}
}

func TestHostileSARIFHasNoLinks(t *testing.T) {
	escaped, special := regexp.MustCompile(`\\.|\{\{|\}\}`), regexp.MustCompile(`[\[\]{}]`)
	results := sarif(t, hostileReport(`https://example.invalid/ \[a](b) {0}`, false)).Results
	if len(results) == 0 {
		t.Fatal("there are no results")
	}
	for _, result := range results {
		if special.MatchString(escaped.ReplaceAllString(result.Message.Text, "")) {
			t.Errorf("got %s", result.Message.Text)
		}
		if uri, err := url.Parse(result.Locations[0].PhysicalLocation.ArtifactLocation.URI); err != nil || uri.IsAbs() || uri.Host != "" {
			t.Errorf("got %v, %v", uri, err)
		}
	}
}
