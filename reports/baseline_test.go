package reports_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/racer/racer/reports"
)

func TestBaselineFailsOnlyNewFindings(t *testing.T) {
	path := filepath.Join(t.TempDir(), "baseline.json")
	must(t, reports.NewBaseline(reportOf(violated("a", deletedReplacement()))).Save(path))
	baseline, err := reports.LoadBaseline(path)
	must(t, err)

	moved := deletedReplacement()
	moved.Steps[3].Source.Line, moved.Title = 99, "reworded"
	stale := lostWrite()
	stale.Baselined = true
	for _, c := range []struct {
		result     *reports.Result
		unexpected int
	}{{violated("a", moved), 0}, {violated("a", moved, stale), 1}, {violated("b", moved), 1}} {
		baseline.Apply(c.result)
		if len(c.result.Unexpected()) != c.unexpected || len(c.result.Notes) > 0 {
			t.Errorf("want %d unexpected:\n%s", c.unexpected, c.result)
		}
	}
}

func TestBaselineNotesWhatNoLongerOccurs(t *testing.T) {
	baseline := reports.NewBaseline(reportOf(violated("a", lostWrite())))
	fixed := clean("a")
	baseline.Apply(fixed)
	baseline.Apply(fixed)
	if !slices.Equal(fixed.Notes, []string{`the baseline entry "lost-write/PATCH Widget" no longer occurs`}) || !fixed.AsExpected() {
		t.Errorf("got\n%s", fixed)
	}
	for _, partial := range []*reports.Result{
		{Name: "a", Verdict: reports.NotRun},
		{Name: "a", Verdict: reports.Inconclusive},
		{Name: "a", Verdict: reports.Violated, Reason: "interrupted"},
		{Name: "a", Verdict: reports.Clean, Shard: &reports.Shard{Count: 2}},
	} {
		if baseline.Apply(partial); len(partial.Notes) > 0 {
			t.Errorf("a partial run proves nothing:\n%s", partial)
		}
	}
}

func TestBaselineIsSortedAndHoldsOnlyWhatWouldFail(t *testing.T) {
	report := sample()
	report.Scenarios = append(report.Scenarios, sample().Scenarios...)
	slices.Reverse(report.Scenarios)
	path := filepath.Join(t.TempDir(), "baseline.json")
	must(t, reports.NewBaseline(report).Save(path))
	golden(t, "baseline.json", contents(t, path))

	must(t, reports.NewBaseline(reportOf()).Save(path))
	if _, err := reports.LoadBaseline(path); err != nil || !strings.Contains(contents(t, path), "[]") {
		t.Errorf("an empty baseline: %v, %s", err, contents(t, path))
	}
}

func TestEachVersionOfABaselineMatchesItsOwnIDs(t *testing.T) {
	known, fresh := deletedReplacement(), deletedReplacement()
	known.LegacyID, known.ID = known.ID, known.ID+" default/web"
	fresh.LegacyID, fresh.ID = fresh.ID, fresh.ID+" default/other"
	apply := func(path, scenario string, findings ...reports.Finding) *reports.Result {
		baseline, err := reports.LoadBaseline(path)
		must(t, err)
		result := violated(scenario, findings...)
		baseline.Apply(result)
		return result
	}

	for _, old := range []*reports.Result{apply(baselineV1, "legacy/sweep", known), apply(baselineV1, "legacy/sweep", deletedReplacement())} {
		if !old.AsExpected() || len(old.Notes) != 1 || !strings.Contains(old.Notes[0], "--write-baseline") {
			t.Errorf("version 1 must cover what it did, with a note:\n%s", old)
		}
	}
	if unexpected := apply(baselineV1, "legacy/sweep", known, fresh).Unexpected(); len(unexpected) != 1 || unexpected[0].ID != fresh.ID {
		t.Errorf("an entry of version 1 must cover one finding, and leaves %v", unexpected)
	}
	if other := apply(baselineV1, "unlisted", known); other.AsExpected() || len(other.Notes) > 0 {
		t.Errorf("version 1 bears on a scenario that it does not list:\n%s", other)
	}

	rewritten := filepath.Join(t.TempDir(), "baseline.json")
	must(t, reports.NewBaseline(reportOf(apply(baselineV1, "legacy/sweep", known))).Save(rewritten))
	for _, path := range []string{rewritten, baselineV2} {
		result := apply(path, "legacy/sweep", known, fresh)
		if unexpected := result.Unexpected(); len(unexpected) != 1 || unexpected[0].ID != fresh.ID || len(result.Notes) > 0 {
			t.Errorf("%s must cover only the known finding:\n%s", path, result)
		}
	}
}

func TestBadBaselines(t *testing.T) {
	for data, want := range map[string]string{
		`{"version":3,"baseline":[]}`:                 "newer racer",
		`{"version":1,"scenarios":[]}`:                "not a racer baseline: it is a report",
		`{"version":1,"baseline":[{"scenario":"a"}]}`: `entry 1 has no "id"`,
		`{"version":1,"baseline":[`:                   "cut off",
	} {
		path := put(t, filepath.Join(t.TempDir(), "b.json"), data)
		_, err := reports.LoadBaseline(path)
		wantError(t, err, path, want)
	}
}

func TestBaselineDoesNotCoverAWorseStoryUnderTheSameID(t *testing.T) {
	ranked := func(takes reports.Takes, loses reports.Loses) *reports.Result {
		f := lostWrite()
		f.Takes, f.Loses, f.Case = takes, loses, nil
		r := violated("a", f)
		r.Search, r.Coverage.Depth = &reports.Search{Depth: 1}, 1
		return r
	}
	path := filepath.Join(t.TempDir(), "baseline.json")
	covers := func(written, found *reports.Result) bool {
		_, _, err := reports.UpdateBaseline(path, reportOf(written))
		must(t, err)
		baseline, err := reports.LoadBaseline(path)
		must(t, err)
		baseline.Apply(found)
		if noted := strings.Contains(found.String(), "it now ranks higher"); noted == found.AsExpected() {
			t.Errorf("want a note if and only if it fails:\n%s", found)
		}
		return found.AsExpected()
	}
	partial := ranked(reports.TakesStranger, reports.LosesStatus)
	partial.Coverage.Left = 1
	known := func() *reports.Result { return ranked(reports.TakesEdit, reports.LosesData) }
	for _, c := range []struct {
		name           string
		written, found *reports.Result
		covered        bool
	}{
		{"the same", known(), known(), true},
		{"one that takes more", known(), ranked(reports.TakesRecreate, reports.LosesObject), true},
		{"one that takes less", known(), ranked(reports.TakesFault, reports.LosesStatus), false},
		{"one that loses more", known(), ranked(reports.TakesEdit, reports.LosesObject), false},
		{"the same, after a partial search was written", partial, known(), true},
		{"the same, after it was made milder", ranked(reports.TakesRecreate, reports.LosesData), known(), false},
		{"any, by an entry with no rank", ranked("", ""), known(), true},
	} {
		if covered := covers(c.written, c.found); covered != c.covered {
			t.Errorf("%s: covered is %t", c.name, covered)
		}
	}
}
