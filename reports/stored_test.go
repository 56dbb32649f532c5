package reports_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/racer/racer/reports"
)

// The files under testdata/v1, v2 and v3 stand for what users have saved. They are never rewritten.
const (
	reportV1   = "testdata/v1/report.json"
	traceV1    = "testdata/v1/widget.trace.json"
	baselineV1 = "testdata/v1/baseline.json"
	baselineV2 = "testdata/v2/baseline.json"
	traceV2    = "testdata/v2/counter.trace.json"
	traceV3    = "testdata/v3/secret.trace.json"
)

// leaves maps the path of each JSON value that holds no other to its text.
func leaves(path, text string, into map[string]string) map[string]string {
	var object map[string]json.RawMessage
	var list []json.RawMessage
	switch {
	case json.Unmarshal([]byte(text), &object) == nil:
		for key, value := range object {
			leaves(path+"."+key, string(value), into)
		}
	case json.Unmarshal([]byte(text), &list) == nil:
		for i, value := range list {
			leaves(path+strings.Repeat("+", i+1), string(value), into)
		}
	default:
		into[path] = text
	}
	return into
}

// checkWhole allows a later release to add fields, but not to lose one.
func checkWhole(t *testing.T, samplePath, again string) {
	t.Helper()
	got := leaves("", again, map[string]string{})
	for path, want := range leaves("", contents(t, samplePath), map[string]string{}) {
		// A trace is saved in the newest version.
		if got[path] != want && (path != ".version" || !strings.HasSuffix(samplePath, ".trace.json")) {
			t.Errorf("%s: %s is %q, want %s", samplePath, path, got[path], want)
		}
	}
}

func TestVersion1OpensWhole(t *testing.T) {
	scratch := filepath.Join(t.TempDir(), "again.json")

	trace, err := reports.LoadTrace(traceV1)
	must(t, err)
	must(t, trace.Save(scratch))
	checkWhole(t, traceV1, contents(t, scratch))

	baseline, err := reports.LoadBaseline(baselineV1)
	must(t, err)
	must(t, baseline.Save(scratch))
	checkWhole(t, baselineV1, contents(t, scratch))

	var decoded reports.Report
	must(t, json.Unmarshal([]byte(contents(t, reportV1)), &decoded))
	checkWhole(t, reportV1, written(t, decoded.WriteJSON))
	loaded, err := reports.Load(reportV1)
	must(t, err)
	// The sample ends with two shards, which Load joins.
	if diff := cmp.Diff(decoded.Scenarios[:8], loaded.Scenarios[:8]); diff != "" || loaded.Scenarios[8].Schedules != 824 {
		t.Errorf("%s\n%s", diff, loaded.Scenarios[8])
	}
}

// fuzzFile hands read a file of the fuzzer's bytes.
func fuzzFile(f *testing.F, read func(t *testing.T, path string), seeds ...string) {
	for _, seed := range seeds {
		f.Add([]byte(strings.Join(strings.Fields(seed), " ")))
	}
	path := filepath.Join(f.TempDir(), "fuzz.json")
	f.Fuzz(func(t *testing.T, data []byte) {
		must(t, os.WriteFile(path, data, 0o600))
		read(t, path)
	})
}

func FuzzLoad(f *testing.F) {
	fuzzFile(f, func(t *testing.T, path string) {
		report, err := reports.Load(path)
		if err != nil {
			checkInert(t, "the error", err.Error())
			return
		}
		for format, write := range formats(report) {
			checkInert(t, format, written(t, write))
		}
		_, err = reports.Load(put(t, path, written(t, report.WriteJSON)))
		must(t, err)
	}, contents(f, traceV1), written(f, reportOf(shard(violated("s", deletedReplacement()), 0, 2), shard(clean("s"), 1, 2)).WriteJSON))
}

func FuzzLoadTrace(f *testing.F) {
	fuzzFile(f, func(t *testing.T, path string) {
		if trace, err := reports.LoadTrace(path); err == nil {
			must(t, trace.Save(path))
			again, err := reports.LoadTrace(path)
			must(t, err)
			if again.FileName() != trace.FileName() || len(again.Case.Schedule) != len(trace.Case.Schedule) {
				t.Errorf("saved %+v, loaded %+v", trace, again)
			}
		}
	}, contents(f, traceV1))
}

func FuzzLoadBaseline(f *testing.F) {
	fuzzFile(f, func(t *testing.T, path string) {
		if baseline, err := reports.LoadBaseline(path); err == nil {
			result := clean("legacy/sweep")
			baseline.Apply(result)
			checkInert(t, "text", result.String())
			must(t, baseline.Save(path))
			_, err = reports.LoadBaseline(path)
			must(t, err)
		}
	}, contents(f, baselineV1), contents(f, baselineV2))
}

func TestLaterTracesOpenWhole(t *testing.T) {
	for _, path := range []string{traceV2, traceV3} {
		trace, err := reports.LoadTrace(path)
		must(t, err)
		scratch := filepath.Join(t.TempDir(), "again.json")
		must(t, trace.Save(scratch))
		checkWhole(t, path, contents(t, scratch))
	}
}
