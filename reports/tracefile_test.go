package reports_test

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/racer/racer/reports"
)

func savedTrace(t *testing.T) (*reports.Trace, string) {
	trace := violated("widget/finalizer", lostWrite()).Trace(0)
	path := filepath.Join(t.TempDir(), "new", "folder", trace.FileName())
	must(t, trace.Save(path))
	return trace, contents(t, path)
}

func TestTraceSurvivesEditorsAndShells(t *testing.T) {
	want, saved := savedTrace(t)
	utf16 := func(order unicode.Endianness) string {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(saved)
		must(t, err)
		return encoded
	}
	for name, variant := range map[string]string{
		"as saved": saved, "BOM": "\ufeff" + saved, "CRLF": strings.ReplaceAll(saved, "\n", "\r\n"),
		"UTF-16LE": utf16(unicode.LittleEndian), "UTF-16BE": utf16(unicode.BigEndian),
	} {
		t.Run(name, func(t *testing.T) {
			path := put(t, filepath.Join(t.TempDir(), "t.json"), variant)
			got, err := reports.LoadTrace(path)
			must(t, err)
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
			must(t, got.Save(path))
			if contents(t, path) != saved {
				t.Error("saving it again gives other bytes")
			}
		})
	}
}

func TestBadTraces(t *testing.T) {
	_, saved := savedTrace(t)
	swap := func(old, replacement string) string { return strings.Replace(saved, old, replacement, 1) }
	for _, c := range []struct{ data, want string }{
		{"", "the file is empty"},
		{"\ufeff \n", "the file is empty"},
		{saved[:len(saved)/2], "cut off"},
		{saved + saved, "more text after the JSON"},
		{"kind: ConfigMap", "line 1 is not valid JSON"},
		{swap(`"backend"`, "<<<<<<< HEAD"), "line 4 is not valid JSON"},
		{strings.Repeat("[", 100000), "not valid JSON"},
		{"[]", "not a racer trace"},
		{`{"kind":"ConfigMap"}`, "not a racer trace"},
		{`{"version":1,"scenarios":[]}`, "it is a report"},
		{`{"version":1,"finding":{"kind":"leaked"}}`, `no "case"`},
		{`{"version":1,"finding":{"kind":"leaked"},"case":{"given":[null]}}`, "may only list objects"},
		{`{"version":4,"story":[]}`, "use a newer racer"},
		{swap(`"version": 3`, `"version": 4`), "format version 4"},
		{swap(`"version": 3`, `"version": "3"`), "whole number"},
		{swap(`"schedule"`, `"schedul"`), `lost its "schedule"`},
		{swap(`"schedule"`, `"schedule": null, "was"`), `lost its "schedule"`},
		{swap(`"schedule"`, `"schedule": [], "was"`), `lost its "schedule"`},
		{swap(`"deciding": 3`, `"deciding": "3"`), "finding.deciding cannot hold a JSON string"},
		{swap(`"lost-write"`, `"melted"`), `unknown kind of finding "melted"`},
		{swap(`"list-add"`, `"teleport"`), `move 2 is of the unknown kind "teleport"`},
	} {
		path := put(t, filepath.Join(t.TempDir(), "t.json"), c.data)
		_, err := reports.LoadTrace(path)
		wantError(t, err, path, c.want)
	}

	huge := put(t, filepath.Join(t.TempDir(), "huge.json"), "")
	must(t, os.Truncate(huge, 257<<20))
	_, err := reports.LoadTrace(huge)
	wantError(t, err, "too large", "256 MiB")
	_, err = reports.LoadTrace(t.TempDir())
	wantError(t, err, "folder")
	if _, err = reports.LoadTrace(huge + ".absent"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestDamageThatNeedsNoMoveHasAnEmptySchedule(t *testing.T) {
	alone := reports.Finding{Kind: reports.BrokeContract, Steps: []reports.Step{{Number: 1, Actor: reports.Subject}}}
	path := filepath.Join(t.TempDir(), "t.json")
	must(t, violated("s", alone).Trace(0).Save(path))
	_, err := reports.LoadTrace(path)
	must(t, err)
}

func TestScenariosOfOneNameKeepTheirTracesApart(t *testing.T) {
	folder := t.TempDir()
	for _, origin := range []string{"one", "other"} {
		result := violated("sh", lostWrite())
		result.Origin = origin
		must(t, result.Trace(0).Save(filepath.Join(folder, result.Trace(0).FileName())))
	}
	report, err := reports.Load(folder)
	must(t, err)
	if len(report.Scenarios) != 2 {
		t.Errorf("got %d results", len(report.Scenarios))
	}
}

func TestEveryDeclaredMoveKindLoads(t *testing.T) {
	declared := regexp.MustCompile(`MoveKind = "(.*)"`).FindAllStringSubmatch(contents(t, "../internal/terms/move.go"), -1)
	if len(declared) == 0 {
		t.Fatal("found no move kinds")
	}
	trace, _ := savedTrace(t)
	for _, match := range declared {
		trace.Case.Schedule = append(trace.Case.Schedule, reports.Event{Move: reports.Move{Kind: reports.MoveKind(match[1])}})
	}
	path := filepath.Join(t.TempDir(), "t.json")
	must(t, trace.Save(path))
	_, err := reports.LoadTrace(path)
	must(t, err)
}

func TestFileName(t *testing.T) {
	name := func(scenario, id string) string {
		return (&reports.Trace{Scenario: scenario, Finding: reports.Finding{Kind: reports.Leaked, ID: id}}).FileName()
	}
	if got := name("Prune/by name", "x"); !regexp.MustCompile(`^prune-by-name-leaked-[0-9a-f]{10}\.trace\.json$`).MatchString(got) {
		t.Errorf("got %s", got)
	}
	safe := regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,99}\.trace\.json$`)
	seen := map[string]bool{}
	long := strings.Repeat("long", 200)
	for _, scenario := range []string{"", "a", "A", "ab", "a/b", "a-b", "../../etc", `C:\x`, "CON", "nul.txt", "-rf", "日本", "\x00\n\x1b", long, long + "2"} {
		for _, id := range []string{"", "b", "../b"} {
			got := name(scenario, id)
			if !safe.MatchString(got) || seen[got] {
				t.Errorf("%q, %q: %s is unsafe or taken", scenario, id, got)
			}
			seen[got] = true
		}
	}
}

func TestSaveRefusesABrokenCase(t *testing.T) {
	trace, saved := savedTrace(t)
	path := put(t, filepath.Join(t.TempDir(), "t.json"), saved)
	trace.Case.Input = json.RawMessage("{")
	wantError(t, trace.Save(path), path)
	if contents(t, path) != saved {
		t.Error("the earlier file is gone")
	}
}
