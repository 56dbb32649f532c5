package released_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// A release is the folder of the files that one stored.
type release string

func (r release) path(name string) string { return filepath.Join("testdata", string(r), name) }

func forEachRelease(t *testing.T, test func(*testing.T, release)) {
	folders, err := os.ReadDir("testdata")
	check(t, err)
	for _, folder := range folders {
		t.Run(folder.Name(), func(t *testing.T) { test(t, release(folder.Name())) })
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (r release) traces(t *testing.T) []*reports.Trace {
	t.Helper()
	paths, err := filepath.Glob(r.path("out/*.trace.json"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("%s has no traces: %v", r, err)
	}
	var traces []*reports.Trace
	for _, path := range paths {
		trace, err := reports.LoadTrace(path)
		check(t, err)
		traces = append(traces, trace)
	}
	return traces
}

func named(t *testing.T, name string) harness.Scenario {
	t.Helper()
	all := scenarios()
	i := slices.IndexFunc(all, func(s harness.Scenario) bool { return s.Name == name })
	if i < 0 {
		t.Fatalf("there is no scenario %s", name)
	}
	return all[i]
}

// isStored reports whether a finding of today is that of the trace.
func isStored(f reports.Finding, trace *reports.Trace) bool {
	id := f.ID
	if trace.Version == 1 {
		id = f.LegacyID
	}
	return f.Kind == trace.Finding.Kind && id == trace.Finding.ID
}

func TestEachTraceShowsItsFinding(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r release) {
		for _, trace := range r.traces(t) {
			t.Run(trace.FileName(), func(t *testing.T) {
				// The trace must bring its own world and switches.
				scenario := named(t, trace.Scenario)
				if scenario.Reconciler != nil {
					scenario.For = scenario.Given[0]
				}
				scenario.Given, scenario.CRDs, scenario.Input, scenario.Own, scenario.OnlyMoves, scenario.Instances = nil, nil, nil, nil, nil, 0
				scenario.Faults, scenario.ProtectStrangers = false, false
				scenario.GarbageCollector, scenario.CollectorInGaps, scenario.Workloads = false, false, false
				result, err := harness.Replay(t.Context(), scenario, trace)
				check(t, err)
				if result.Reason != "" || !slices.ContainsFunc(result.Findings, func(f reports.Finding) bool { return isStored(f, trace) }) {
					t.Errorf("want %s from the schedule %v, got:\n%s", trace.Finding.ID, trace.Case.Schedule, result)
				}
			})
		}
	})
}

func TestTheBaselineStillKnowsItsFindings(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r release) {
		byScenario := map[string][]*reports.Trace{}
		for _, trace := range r.traces(t) {
			byScenario[trace.Scenario] = append(byScenario[trace.Scenario], trace)
		}
		for name, traces := range byScenario {
			t.Run(name, func(t *testing.T) {
				// The second depth is dear, and few findings need it.
				for depth := 1; depth <= 2 && len(traces) > 0; depth++ {
					result, err := harness.Explore(t.Context(), named(t, name), harness.WithBaseline(r.path("baseline.json")), harness.WithDepth(depth))
					check(t, err)
					traces = slices.DeleteFunc(traces, func(trace *reports.Trace) bool {
						return slices.ContainsFunc(result.Findings, func(f reports.Finding) bool { return isStored(f, trace) && f.Baselined })
					})
				}
				for _, trace := range traces {
					t.Errorf("%s is no longer found, or no longer known", trace.Finding.ID)
				}
			})
		}
	})
}

func TestTheReportOpensWhole(t *testing.T) { forEachRelease(t, wantWholeReport) }

func wantWholeReport(t *testing.T, r release) {
	path := r.path("out/report.json")
	report, err := reports.Load(path)
	check(t, err)
	var written bytes.Buffer
	check(t, report.WriteJSON(&written))
	stored, err := os.ReadFile(path)
	check(t, err)
	var before, after any
	check(t, errors.Join(json.Unmarshal(stored, &before), json.Unmarshal(written.Bytes(), &after)))
	wantKept(t, "scenarios", before.(map[string]any)["scenarios"], after.(map[string]any)["scenarios"])

	var text, page strings.Builder
	check(t, errors.Join(report.WriteHTML(&page), report.WriteJUnit(&text)))
	for _, trace := range r.traces(t) {
		if !strings.Contains(page.String(), string(trace.Finding.Kind)) || !strings.Contains(text.String(), trace.Scenario) {
			t.Errorf("the report no longer shows %s", trace.FileName())
		}
	}
}

// wantKept compares decoded JSON. A later release may add fields, but not lose or change one.
func wantKept(t *testing.T, path string, before, after any) {
	t.Helper()
	switch before := before.(type) {
	case map[string]any:
		fields, _ := after.(map[string]any)
		for name, value := range before {
			wantKept(t, path+"."+name, value, fields[name])
		}
	case []any:
		items, _ := after.([]any)
		if len(items) != len(before) {
			t.Errorf("%s has %d items, and had %d", path, len(items), len(before))
			return
		}
		for i, item := range before {
			wantKept(t, fmt.Sprintf("%s[%d]", path, i), item, items[i])
		}
	default:
		if before != after {
			t.Errorf("%s is %v, and was %v", path, after, before)
		}
	}
}
