package reports_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/racer/racer/reports"
)

func ExampleLoad() {
	report, err := reports.Load("testdata/v1") // a folder of reports and traces
	if err != nil {
		log.Fatal(err)
	}
	for _, result := range report.Scenarios {
		for _, finding := range result.Unexpected() {
			fmt.Println(result.Name, finding.Kind, finding.Source())
		}
	}
	// Output: widget/finalizer lost-write widget.go:74
}

func ExampleLoadTrace() {
	trace, err := reports.LoadTrace("testdata/v1/widget.trace.json")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(trace.Finding.Title)
	fmt.Println(trace.Case.Schedule[1].Move)
	// Output:
	// undid the rival's write
	// list-add Widget default/db: write metadata.finalizers
}

func ExampleTrace_FileName() {
	trace := reports.Trace{Scenario: "prune/by name", Finding: reports.Finding{Kind: reports.Leaked, ID: "leaked/ConfigMap"}}
	fmt.Println(trace.FileName())
	// Output: prune-by-name-leaked-ce1c3ccb28.trace.json
}

func ExampleReport_WriteText() {
	report := reports.Report{Scenarios: []*reports.Result{{
		Name: "prune", Backend: "fake", Verdict: reports.Clean, Schedules: 14,
		Coverage: reports.Coverage{Gaps: 2, Moves: 8, Skipped: 2, Depth: 1},
	}}}
	if err := report.WriteText(os.Stdout, reports.TextOptions{}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// ok prune: clean (fake)
	//   Covered: 2 gaps, 8 moves, 14 schedules; depth 1 complete; 2 skipped
	//
	// 1 scenario, 14 schedules: 1 clean
}

func ExampleWriteFile() {
	report, err := reports.Load("testdata/v1/report.json")
	if err != nil {
		log.Fatal(err)
	}
	folder, err := os.MkdirTemp("", "racer")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	fmt.Println(reports.WriteFile(filepath.Join(folder, "out", "report.html"), report.WriteHTML))
	// Output: <nil>
}

func ExampleBaseline_Apply() {
	baseline, err := reports.LoadBaseline("testdata/v1/baseline.json")
	if err != nil {
		log.Fatal(err)
	}
	result := &reports.Result{Name: "widget/finalizer", Verdict: reports.Violated, Findings: []reports.Finding{
		{Kind: reports.LostWrite, ID: "lost-write/PATCH Widget"},
	}}
	fmt.Println("before:", result.AsExpected())
	baseline.Apply(result)
	fmt.Println("after:", result.AsExpected())
	// Output:
	// before: false
	// after: true
}
