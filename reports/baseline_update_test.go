package reports_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/racer/racer/reports"
)

func TestAnUpdateDropsOnlyWhatItDisproves(t *testing.T) {
	searched := func(r *reports.Result) *reports.Result {
		r.Search = &reports.Search{Depth: 2, Switches: []string{"faults"}, Source: "here"}
		r.Coverage.Depth, r.Coverage.Worlds, r.Seed = 2, 20, new(int64(7))
		return r
	}
	known := lostWrite()
	known.Case = nil
	for name, change := range map[string]func(*reports.Result){
		"the same search":  func(*reports.Result) {},
		"another scenario": func(r *reports.Result) { r.Name = "b" },
		"a namesake":       func(r *reports.Result) { r.Search.Source = "there" },
		"partial":          func(r *reports.Result) { r.Coverage.Left = 1 },
		"cut short":        func(r *reports.Result) { r.Reason = "interrupted" },
		"not run":          func(r *reports.Result) { r.Verdict = reports.NotRun },
		"one shard":        func(r *reports.Result) { r.Shard = &reports.Shard{Count: 2} },
		"a replay":         func(r *reports.Result) { r.Search.OneCase = true },
		"less deep":        func(r *reports.Result) { r.Coverage.Depth = 1 },
		"fewer worlds":     func(r *reports.Result) { r.Coverage.Worlds = 5 },
		"other worlds":     func(r *reports.Result) { r.Seed = new(int64(8)) },
		"without faults":   func(r *reports.Result) { r.Search.Switches = nil },
		"fewer moves":      func(r *reports.Result) { r.Search.OnlyMoves = []reports.MoveKind{reports.MoveEdit} },
		"another backend":  func(r *reports.Result) { r.Backend = "envtest" },
		"too mild to fail": func(r *reports.Result) {
			r.Findings = []reports.Finding{known}
			r.Findings[0].Allowed = "too mild"
		},
	} {
		path, later := filepath.Join(t.TempDir(), "baseline.json"), searched(clean("a"))
		_, _, err := reports.UpdateBaseline(path, reportOf(searched(violated("a", known))))
		must(t, err)
		change(later)
		_, dropped, err := reports.UpdateBaseline(path, reportOf(later))
		must(t, err)
		if gone := name == "the same search"; strings.Contains(contents(t, path), known.ID) == gone || (len(dropped) == 1) != gone {
			t.Errorf("%s dropped %q, and left:\n%s", name, dropped, contents(t, path))
		}
	}
}

func TestAnUpdateKeepsEntriesOfVersion1UntilTheirScenarioIsSearched(t *testing.T) {
	path := put(t, filepath.Join(t.TempDir(), "baseline.json"), contents(t, baselineV1))
	old := deletedReplacement()
	old.LegacyID, old.ID = old.ID, old.ID+" default/web"
	_, _, err := reports.UpdateBaseline(path, reportOf(violated("other", lostWrite())))
	must(t, err)
	baseline, err := reports.LoadBaseline(path)
	must(t, err)
	result := violated("legacy/sweep", old)
	if baseline.Apply(result); !result.AsExpected() {
		t.Errorf("the old entry is lost:\n%s", contents(t, path))
	}

	baseline, _, err = reports.UpdateBaseline(path, reportOf(result))
	must(t, err)
	result = violated("legacy/sweep", old)
	if baseline.Apply(result); !result.AsExpected() || len(result.Notes) > 0 {
		t.Errorf("the old entry is not replaced:\n%s", contents(t, path))
	}
}

func TestUpdatesAtOnceLoseNothing(t *testing.T) {
	const writers = 16
	path := filepath.Join(t.TempDir(), "new", "baseline.json")
	var group sync.WaitGroup
	for i := range writers {
		group.Go(func() {
			if _, _, err := reports.UpdateBaseline(path, reportOf(violated(fmt.Sprint(i), lostWrite()))); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if n := strings.Count(contents(t, path), `"scenario"`); n != writers {
		t.Errorf("%d entries are left", n)
	}
}
