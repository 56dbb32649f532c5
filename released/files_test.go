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

const release = "testdata/6377cc1/"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func storedTraces(t *testing.T) []*reports.Trace {
	t.Helper()
	paths, err := filepath.Glob(release + "out/*.trace.json")
	check(t, err)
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

func TestThereIsATraceOfEachMoveAndFindingOfTheRelease(t *testing.T) {
	moves, kinds := map[reports.MoveKind]bool{}, map[reports.Kind]bool{}
	for _, trace := range storedTraces(t) {
		kinds[trace.Finding.Kind] = true
		for _, event := range trace.Case.Schedule {
			moves[event.Move.Kind] = true
		}
	}
	if len(moves) != 18 || len(kinds) != 10 {
		t.Errorf("the release has 18 kinds of move and 10 of finding, and the traces have %v and %v", moves, kinds)
	}
}

func TestEachTraceShowsItsFinding(t *testing.T) {
	for _, trace := range storedTraces(t) {
		t.Run(trace.FileName(), func(t *testing.T) {
			// The trace must bring its own world and switches.
			scenario := named(t, trace.Scenario)
			if scenario.Reconciler != nil {
				scenario.For = scenario.Given[0]
			}
			scenario.Given, scenario.CRDs, scenario.Input, scenario.Own, scenario.OnlyMoves = nil, nil, nil, nil, nil
			scenario.Faults, scenario.CollectorInGaps, scenario.ProtectStrangers = false, false, false
			result, err := harness.Replay(t.Context(), scenario, trace)
			check(t, err)
			if !slices.Contains(result.Kinds(), trace.Finding.Kind) {
				t.Errorf("want %s, got:\n%s", trace.Finding.Kind, result)
			}
		})
	}
}

func TestTheBaselineStillKnowsItsFindings(t *testing.T) {
	for _, trace := range storedTraces(t) {
		t.Run(trace.FileName(), func(t *testing.T) {
			result, err := harness.Explore(t.Context(), named(t, trace.Scenario),
				harness.WithBaseline(release+"baseline.json"), harness.WithDepth(max(1, len(trace.Case.Schedule))))
			check(t, err)
			if !slices.ContainsFunc(result.Findings, func(f reports.Finding) bool { return f.LegacyID == trace.Finding.ID && f.Baselined }) {
				t.Errorf("want %s found, and known:\n%s", trace.Finding.ID, result)
			}
		})
	}
}

func TestTheReportOpensWhole(t *testing.T) {
	const path = release + "out/report.json"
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
	for _, trace := range storedTraces(t) {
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
