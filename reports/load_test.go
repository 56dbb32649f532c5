package reports_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/racer/racer/reports"
)

func shard(r *reports.Result, index, count int) *reports.Result {
	r.Shard = &reports.Shard{Index: index, Count: count}
	return r
}

// saved puts each result in a folder of its own, as the jobs of a campaign do.
func saved(t *testing.T, results ...*reports.Result) string {
	folder := t.TempDir()
	for i, result := range results {
		must(t, reports.WriteFile(filepath.Join(folder, fmt.Sprint(i), "report.json"), reportOf(result).WriteJSON))
	}
	return folder
}

func loadOne(t *testing.T, paths ...string) *reports.Result {
	t.Helper()
	report, err := reports.Load(paths...)
	must(t, err)
	if len(report.Scenarios) != 1 {
		t.Fatalf("want one result, got\n%s", text(t, report, reports.TextOptions{Brief: true}))
	}
	return report.Scenarios[0]
}

func TestShardsMerge(t *testing.T) {
	long, short, other := deletedReplacement(), deletedReplacement(), lostWrite()
	short.Steps = short.Steps[1:]
	shards := []*reports.Result{shard(violated("s", long), 0, 3), shard(clean("s"), 1, 3), shard(violated("s", other, short), 2, 3)}
	grid := shards[0].Coverage.Grid
	for i, s := range shards {
		s.Coverage.Gaps, s.Coverage.Moves, s.Coverage.Grid = 1, 1, grid[i:i+1]
		s.Notes, s.Seed, s.Expected = []string{"shared"}, new(int64(7)), []reports.Kind{reports.LostWrite}
	}
	short.Schedules, short.Case, other.Case = 4, nil, nil
	want := &reports.Result{
		Name: "s", Backend: "fake", Verdict: reports.Violated, Schedules: 440, Findings: []reports.Finding{short, other},
		Coverage: reports.Coverage{Gaps: 2, Moves: 2, Skipped: 5, Equivalent: 2, Depth: 1, Worlds: 20, Grid: grid[:3]},
		Cost:     reports.Cost{Conflicts: 96, Attempts: 536, MostAttempts: 3},
		Notes:    []string{"shared"}, Seed: new(int64(7)), Expected: []reports.Kind{reports.LostWrite},
	}
	folder := saved(t, shards...)
	for name, paths := range map[string][]string{
		"in order":           {folder},
		"out of order":       {saved(t, shards[2], shards[0]), saved(t, shards[1])},
		"repeated":           {folder, folder, saved(t, shards[2])},
		"beside their merge": {folder, saved(t, want)},
		"beside a part":      {saved(t, loadOne(t, saved(t, shards[:2]...))), folder},
	} {
		if diff := cmp.Diff(want, loadOne(t, paths...)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestAMergeKeepsTheStoryThatTakesLeast(t *testing.T) {
	likely, short := deletedReplacement(), deletedReplacement()
	likely.Takes, short.Takes, short.Steps = reports.TakesRecreate, reports.TakesStranger, short.Steps[1:]
	for _, order := range [][2]reports.Finding{{likely, short}, {short, likely}} {
		got := loadOne(t, saved(t, shard(violated("s", order[0]), 0, 2), shard(violated("s", order[1]), 1, 2)))
		if len(got.Findings) != 1 || got.Findings[0].Takes != reports.TakesRecreate {
			t.Errorf("got\n%s", got)
		}
	}
}

func TestAMergeDropsTheNoteOfAnEmptyShard(t *testing.T) {
	empty := shard(clean("s"), 0, 2)
	empty.Schedules, empty.Notes = 0, []string{reports.EmptyShardNote}
	if got := loadOne(t, saved(t, empty, shard(clean("s"), 1, 2))); slices.Contains(got.Notes, reports.EmptyShardNote) {
		t.Errorf("got\n%s", got)
	}
	if got := loadOne(t, saved(t, empty)); !slices.Contains(got.Notes, reports.EmptyShardNote) {
		t.Errorf("alone, got\n%s", got)
	}
}

func TestAnIncompleteCampaignCannotPass(t *testing.T) {
	ended := func(verdict reports.Verdict, reason string) *reports.Result {
		return &reports.Result{Name: "s", Backend: "fake", Verdict: verdict, Reason: reason}
	}
	expected := violated("s", lostWrite())
	expected.Expected = []reports.Kind{reports.LostWrite}
	for _, c := range []struct {
		shards  []*reports.Result
		verdict reports.Verdict
		reason  string
	}{
		{[]*reports.Result{shard(clean("s"), 0, 2), shard(clean("s"), 0, 2)}, reports.Inconclusive, "only 1 of 2 shards reported; missing shard 1"},
		{[]*reports.Result{shard(expected, 1, 3)}, reports.Violated, "only 1 of 3 shards reported; missing shards 0, 2"},
		{[]*reports.Result{shard(clean("s"), 0, 1e9)}, reports.Inconclusive, "only 1 of 1000000000 shards reported; missing shards 1, 2, 3, 4, 5, 6, 7, 8, 9, 10 and 999999989 more"},
		{[]*reports.Result{shard(clean("s"), 0, 2), shard(ended(reports.Inconclusive, "timed out"), 1, 2)}, reports.Inconclusive, "shard 1: timed out"},
		{[]*reports.Result{shard(clean("s"), 0, 2), shard(ended(reports.NotRun, "no helm"), 1, 2)}, reports.Inconclusive, "shard 1: no helm"},
		{[]*reports.Result{shard(ended(reports.NotRun, "no helm"), 0, 2), shard(ended(reports.NotRun, "no helm"), 1, 2)}, reports.NotRun, "no helm"},
	} {
		got := loadOne(t, saved(t, c.shards...))
		if got.AsExpected() || got.Verdict != c.verdict || got.Reason != c.reason || got.Coverage.Depth != 0 {
			t.Errorf("want %s, %q; got %s:\n%s", c.verdict, c.reason, got.Verdict, got)
		}
	}
}

func TestARetriedShardCountsOnceAndLosesNoFinding(t *testing.T) {
	first := shard(violated("s", lostWrite()), 0, 1)
	first.Reason, first.Schedules = "interrupted", 1000
	got := loadOne(t, saved(t, first, shard(clean("s"), 0, 1)))
	if got.Schedules != 412 || got.Reason != "" || got.Verdict != reports.Violated || len(got.Findings) != 1 {
		t.Errorf("got\n%s", got)
	}
}

func TestShardsWithDifferentSeedsSaySo(t *testing.T) {
	other := shard(clean("s"), 1, 2)
	other.Seed = new(int64(9))
	got := loadOne(t, saved(t, shard(clean("s"), 0, 2), other))
	if got.Seed != nil || !strings.Contains(got.String(), "different seeds: [7 9]") {
		t.Errorf("got\n%s", got)
	}
}

func TestTheShardsOfNamesakesStayApart(t *testing.T) {
	from := func(origin string, index int) string {
		r := shard(clean("sh"), index, 2)
		r.Origin = origin
		return saved(t, r)
	}
	if merged := loadOne(t, from("here", 0), from("there", 1)); !merged.AsExpected() {
		t.Errorf("two shards that ran in different places:\n%s", merged)
	}
	report, err := reports.Load(from("a", 0), from("a", 1), from("b", 0))
	must(t, err)
	if len(report.Scenarios) != 2 || !report.Scenarios[0].AsExpected() || !strings.Contains(report.Scenarios[1].Reason, "missing shard 1") {
		t.Errorf("got %v", report.Scenarios)
	}
}

func TestUTF16WithoutItsMarkIsNamed(t *testing.T) {
	_, err := reports.Load(put(t, filepath.Join(t.TempDir(), "report.json"), "{\x00}\x00"))
	wantError(t, err, "UTF-16 without a byte-order mark")
}

func TestSeparateRunsStayApart(t *testing.T) {
	onEnvtest := shard(clean("s"), 1, 2)
	onEnvtest.Backend = "envtest"
	report, err := reports.Load(saved(t, clean("s"), clean("s"), violated("s", lostWrite()), shard(clean("s"), 0, 2), onEnvtest, shard(clean("s"), 1, 3)))
	must(t, err)
	var got []reports.Verdict
	for _, result := range report.Scenarios {
		got = append(got, result.Verdict)
	}
	if want := []reports.Verdict{reports.Clean, reports.Violated, reports.Inconclusive, reports.Inconclusive, reports.Inconclusive}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestTracesInAFolder(t *testing.T) {
	result, folder := violated("s", deletedReplacement(), lostWrite()), t.TempDir()
	for i := range result.Findings {
		must(t, result.Trace(i).Save(filepath.Join(folder, result.Trace(i).FileName())))
	}
	put(t, filepath.Join(folder, "package.json"), `{"version":"1.0.0"}`)
	put(t, filepath.Join(folder, "report.html"), "<html>")
	put(t, filepath.Join(folder, "._report.json"), "\x00\x05")
	must(t, reports.NewBaseline(reportOf(result)).Save(filepath.Join(folder, "baseline.json")))
	if got := loadOne(t, folder, folder); len(got.Findings) != 2 || got.AsExpected() || got.Findings[0].Case == nil {
		t.Errorf("traces alone give\n%s", got)
	}

	path := filepath.Join(folder, "report.json")
	must(t, reports.WriteFile(path, reportOf(result).WriteJSON))
	if diff := cmp.Diff(loadOne(t, path), loadOne(t, folder)); diff != "" {
		t.Errorf("the report's own traces changed it:\n%s", diff)
	}

	must(t, reports.WriteFile(path, reportOf(clean("s")).WriteJSON))
	report, err := reports.Load(folder)
	must(t, err)
	if len(report.Scenarios) != 2 || len(report.Scenarios[1].Findings) != 2 {
		t.Errorf("traces of another run were dropped:\n%s", text(t, report, reports.TextOptions{}))
	}
}

func TestBadReports(t *testing.T) {
	with := func(result string) string { return `{"version":1,"scenarios":[` + result + `]}` }
	for data, want := range map[string]string{
		`{"version":1,"scenarios":[{`:                               "cut off",
		`{"version":3,"scenarios":{}}`:                              "newer racer",
		`{"scenarios":[]}`:                                          "not a racer report",
		with(`null`):                                                "scenario 1: it is null",
		with(`{"verdict":"fine"}`):                                  `unknown verdict "fine"`,
		with(`{"verdict":"violated"}`):                              "lists no finding",
		with(`{"verdict":"clean","shard":{"index":2,"count":2}}`):   "no shard 2/2",
		with(`{"verdict":"violated","findings":[{"kind":"what"}]}`): `unknown kind of finding "what"`,
	} {
		folder := saved(t, clean("s"))
		path := put(t, filepath.Join(folder, "bad.json"), data)
		_, err := reports.Load(folder)
		wantError(t, err, path, want)
	}
	_, err := reports.Load(t.TempDir())
	wantError(t, err, "holds no racer report or trace")
	_, err = reports.Load(put(t, filepath.Join(t.TempDir(), "x.json"), "{}"))
	wantError(t, err, "not a racer report")
	_, err = reports.Load()
	wantError(t, err, "no report")
}
