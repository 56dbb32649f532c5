//go:build unix

package cli_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/racer/racer/internal/controlplane"
	"github.com/racer/racer/reports"
)

// resultOf runs racer on one scenario, and returns its result whatever the verdict.
func resultOf(t *testing.T, args ...string) *reports.Result {
	t.Helper()
	var (
		stderr strings.Builder
		report reports.Report
	)
	cmd := exec.CommandContext(t.Context(), "racer", append(args, "--format", "json")...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if json.Unmarshal(stdout, &report) != nil || len(report.Scenarios) != 1 {
		t.Fatalf("racer %v: %v\n%s%s", args, err, stdout, &stderr)
	}
	return report.Scenarios[0]
}

func putToolsOnPath(t *testing.T) {
	for _, tool := range []string{"helm", "kubectl"} {
		path, err := controlplane.FindBinary(tool)
		check(t, err)
		t.Setenv("PATH", filepath.Dir(path)+":"+os.Getenv("PATH"))
	}
}

// Runs on envtest go one at a time, so only the quickest example is searched there. The others' findings are replayed.
func TestScenarioFilesOnBothBackends(t *testing.T) {
	putToolsOnPath(t)
	both := []reports.Kind{reports.DeletedReplacement, reports.DeletedUnowned}
	for path, want := range map[string][]reports.Kind{
		"kubectl-prune/by-label.yaml": both,
		"kubectl-prune/applyset.yaml": append(both, reports.LostWrite, reports.WroteReplacement),
		"helm-upgrade/scenario.yaml":  both,
		"script/sweep.yaml":           both,
		"script/sweep-fixed.yaml":     nil,

		"shell-controller/mirror.yaml":       {reports.NotWoken},
		"shell-controller/mirror-fixed.yaml": nil,
	} {
		for backend, other := range map[string]string{"fake": "envtest", "envtest": "fake"} {
			if backend == "envtest" && path != "script/sweep.yaml" {
				continue
			}
			t.Run(path+"/"+backend, func(t *testing.T) {
				t.Parallel() // kubectl spends most of its time throttling itself.
				file, out := "../../examples/"+path, t.TempDir()
				result := resultOf(t, "run", file, "--backend", backend, "--out", out)
				if !result.AsExpected() || !slices.Equal(result.Kinds(), want) {
					t.Fatalf("want %v:\n%s", want, result)
				}
				if strings.HasPrefix(path, "helm") && !strings.Contains(strings.Join(result.Notes, " "), "deletes a stranger's") {
					t.Errorf("no note says that helm deletes a replacement in any order:\n%s", result)
				}
				for i, finding := range result.Findings {
					again := resultOf(t, "replay", filepath.Join(out, result.Trace(i).FileName()), file, "--backend", other)
					if !slices.Contains(again.Kinds(), finding.Kind) {
						t.Errorf("%s does not replay on %s:\n%s", finding.Kind, other, again)
					}
				}
			})
		}
	}
}
