package reports_test

import (
	"encoding/json"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/racer/racer/reports"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", "golden", name)
	if *update {
		put(t, path, got)
	}
	if diff := cmp.Diff(strings.ReplaceAll(contents(t, path), "\r\n", "\n"), got); diff != "" {
		t.Errorf("%s differs (-want +got); -update rewrites it:\n%s", path, diff)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t testing.TB, path, text string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func contents(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func written(t testing.TB, write func(io.Writer) error) string {
	t.Helper()
	var out strings.Builder
	must(t, write(&out))
	return out.String()
}

func text(t testing.TB, report *reports.Report, options reports.TextOptions) string {
	t.Helper()
	return written(t, func(w io.Writer) error { return report.WriteText(w, options) })
}

func reportOf(results ...*reports.Result) *reports.Report {
	return &reports.Report{Version: reports.Version, Scenarios: results}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

var (
	configMaps = reports.Ref{Kind: "ConfigMap", Namespace: "default"}
	web        = reports.Ref{Kind: "ConfigMap", Namespace: "default", Name: "web"}
	widget     = reports.Ref{Group: "example.com", Kind: "Widget", Namespace: "default", Name: "db"}
)

func effect(object reports.Ref, uid string, change reports.Change, fields ...reports.FieldDiff) []reports.Effect {
	return []reports.Effect{{Object: object, UID: uid, Change: change, Fields: fields}}
}

func at(file string, line int) *reports.Source {
	return &reports.Source{File: file, Line: line, Function: "example.com/operator/internal.Run"}
}

func deletedReplacement() reports.Finding {
	list := reports.Step{Actor: reports.Subject, Attempt: 1, Verb: reports.List, Object: configMaps, Selector: "app=demo", Status: 200, Source: at("internal/prune.go", 31)}
	remove := reports.Step{Actor: reports.Rival, Verb: reports.Delete, Object: web, Status: 200, Summary: "removed uid A", Effects: effect(web, "A", reports.Removed)}
	create := reports.Step{Actor: reports.Rival, Verb: reports.Create, Object: web, Status: 201, Summary: "created uid B",
		Effects: effect(web, "B", reports.Created, reports.FieldDiff{Path: "data.owner", After: `"rival-1"`})}
	damage := reports.Step{Actor: reports.Subject, Attempt: 1, Verb: reports.Delete, Object: web, Status: 200, Summary: "removed uid B", Effects: effect(web, "B", reports.Removed), Source: at("internal/prune.go", 38)}
	numbered := func(steps ...reports.Step) []reports.Step {
		for i := range steps {
			steps[i].Number = i + 1
		}
		return steps
	}
	emptyList := list
	emptyList.Summary = "saw nothing"
	list.Saw = []reports.Sighting{{Object: web, UID: "A"}}
	return reports.Finding{
		Kind: reports.DeletedReplacement, ID: "deleted-replacement/DELETE ConfigMap", Title: "deleted a recreated object", Object: web,
		Explanation: "Step 4 was decided on uid A and had no precondition. Had the rival gone first, B would have survived.",
		Steps:       numbered(list, remove, create, damage), Deciding: 1, Damaging: 4,
		Control:  &reports.Control{Name: "rival first", Steps: numbered(remove, create, emptyList)},
		Attempts: []reports.Attempt{{}},
		Fix: reports.Fix{
			Advice: "send the UID from step 1 as a precondition; on 409, list again.", Guard: reports.GuardUID,
			Go: "uid := obj.GetUID()\nerr := c.Delete(ctx, obj, client.Preconditions{UID: &uid})",
		},
		Schedules: 2, Confirmation: &reports.Confirmation{Confirmed: true},
		Replay: []string{"racer", "replay", "my traces/by-name.trace.json"},
		Case: &reports.Case{
			Given: []json.RawMessage{json.RawMessage(`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"web","namespace":"default","labels":{"app":"demo"}}}`)},
			Schedule: []reports.Event{{
				Gap:  reports.Gap{Verb: reports.Delete, Object: web, Occurrence: 1},
				Move: reports.Move{Kind: reports.MoveRecreateStranger, Target: web},
			}},
		},
	}
}

// lostWrite sets every field that deletedReplacement leaves out.
func lostWrite() reports.Finding {
	finalizers := func(before, after string) reports.FieldDiff {
		return reports.FieldDiff{Path: "metadata.finalizers", Before: before, After: after}
	}
	return reports.Finding{
		Kind: reports.LostWrite, ID: "lost-write/PATCH Widget", Title: "undid the rival's write", Object: widget,
		Explanation: "Step 12 sent the list that step 3 read, without the rival's finalizer.",
		Steps: []reports.Step{
			{Number: 3, Actor: reports.Subject, Attempt: 1, Verb: reports.Get, Object: widget, Status: 200, Saw: []reports.Sighting{{Object: widget, UID: "A"}},
				Fault: reports.MoveStaleRead, Stale: &reports.Stale{Served: "spec.size 1", True: "spec.size 2"}, Source: at("internal/widget.go", 52)},
			{Number: 4, Actor: reports.Rival, Verb: reports.Update, Object: widget, Status: 200,
				Effects: effect(widget, "A", reports.Changed, finalizers("", `["rival.example/hold"]`))},
			{Number: 5, Actor: reports.Subject, Attempt: 1, Verb: reports.Patch, Object: widget, Subresource: "status", Status: 504, Summary: "changed uid A", Fault: reports.MoveLostReply,
				Effects: effect(widget, "A", reports.Changed, reports.FieldDiff{Path: "status.phase", Before: `"New"`, After: `"Ready"`}), Source: at("internal/widget.go", 60)},
			{Number: 6, Actor: reports.Collector, Verb: reports.Delete, Object: web, Status: 200, Effects: effect(web, "B", reports.Removed)},
			{Number: 11, Actor: reports.Subject, Attempt: 2, Verb: reports.Patch, Object: widget, DryRun: true, Status: 200, Source: at("internal/widget.go", 71)},
			{Number: 12, Actor: reports.Subject, User: "system:serviceaccount:default:operator", Attempt: 2, Verb: reports.Patch, Object: widget, Status: 200,
				Effects: effect(widget, "A", reports.Changed, finalizers(`["rival.example/hold"]`, `["example.com/widget"]`), reports.FieldDiff{Path: "spec.paused", Before: "true"}),
				Source:  at("internal/widget.go", 74)},
		},
		Deciding: 3, Damaging: 12, NoRace: true,
		Attempts:  []reports.Attempt{{Error: "the server timed out", Output: []string{"patching status\nretrying"}}, {Output: []string{"widget/db patched"}}},
		Fix:       reports.Fix{Advice: "no guard helps: read the object again and decide anew."},
		Schedules: 1, Confirmation: &reports.Confirmation{Reason: "the server refused step 4"},
		Case: &reports.Case{
			CRDs:  []json.RawMessage{json.RawMessage(`{"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition","metadata":{"name":"widgets.example.com"}}`)},
			Given: []json.RawMessage{json.RawMessage(`{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"db","namespace":"default"},"spec":{"size":9007199254740993}}`)},
			Own:   []reports.Ref{widget}, Input: json.RawMessage(`{"size":2}`), Collector: true, Faults: true, ProtectStrangers: true,
			Schedule: []reports.Event{
				{Gap: reports.Gap{Verb: reports.List, Object: configMaps, Selector: "app=demo", Occurrence: 1}, Move: reports.Move{Kind: reports.MoveStaleRead, Count: 1}},
				{Gap: reports.Gap{Verb: reports.Patch, Object: widget, Subresource: "status", DryRun: true, Occurrence: 2},
					Move: reports.Move{Kind: reports.MoveListAdd, Target: widget, Path: "metadata.finalizers", Value: json.RawMessage(`"rival.example/hold"`)}},
				{Move: reports.Move{Kind: reports.MoveCustom, Name: "pause"}},
			},
		},
	}
}

func violated(name string, findings ...reports.Finding) *reports.Result {
	const list, remove = "before LIST ConfigMap default app=demo", "before DELETE ConfigMap default/web"
	return &reports.Result{
		Name: name, Backend: "fake", Verdict: reports.Violated, Schedules: 14, Findings: findings,
		Cost: reports.Cost{Attempts: 14, MostAttempts: 1},
		Coverage: reports.Coverage{Gaps: 2, Moves: 8, Skipped: 1, Equivalent: 1, Depth: 1, Grid: []reports.Cell{
			{Gap: list, Move: "recreate-stranger ConfigMap default/web", Outcome: reports.Passed},
			{Gap: remove, Move: "recreate-stranger ConfigMap default/web", Outcome: reports.Failed},
			{Gap: list, Move: "create ConfigMap default/web", Outcome: reports.Skipped},
			{Gap: remove, Move: "edit ConfigMap default/web: write data.rival", Outcome: reports.Passed},
		}},
	}
}

func clean(name string) *reports.Result {
	return &reports.Result{
		Name: name, Backend: "fake", Verdict: reports.Clean, Schedules: 412, Findings: []reports.Finding{}, Seed: new(int64(7)),
		Coverage: reports.Coverage{Gaps: 2, Moves: 8, Skipped: 3, Depth: 2, Worlds: 20},
		Cost:     reports.Cost{Conflicts: 96, Attempts: 508, MostAttempts: 3},
	}
}

// sample has a result of every standing.
func sample() *reports.Report {
	caught := violated("prune-recreated/by-name", deletedReplacement(), lostWrite())
	caught.Expected, caught.ExpectedDeeper = []reports.Kind{reports.DeletedReplacement}, []reports.Kind{reports.LostWrite}
	allowed := violated("cache/evict", deletedReplacement())
	allowed.Verdict, allowed.Findings[0].Allowed = reports.Clean, "cache entries are rebuilt on demand"
	known := violated("legacy/sweep", deletedReplacement())
	known.Findings[0].Baselined = true
	missed := clean("apply-stale/fresh-version")
	missed.Expected = []reports.Kind{reports.LostWrite}
	noted := clean("prune-recreated/guarded")
	noted.Notes = []string{"it overwrites a stranger's ConfigMap default/web in every order"}
	failed := violated("widget/finalizer", lostWrite())
	failed.Reason, failed.Coverage.Depth, failed.Coverage.Left = "interrupted", 0, 5
	failed.Shard = &reports.Shard{Index: 1, Count: 4}
	return reportOf(caught, noted, allowed, known, missed, failed,
		&reports.Result{Name: "idle", Backend: "fake", Verdict: reports.Inconclusive, Reason: "the subject made no call", Findings: []reports.Finding{}},
		&reports.Result{Name: "helm/upgrade", Backend: "envtest", Verdict: reports.NotRun, Reason: "helm is not on PATH", Findings: []reports.Finding{}},
	)
}
