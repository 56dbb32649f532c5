//go:build unix

package cli_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/racer/racer/internal/input/manifest"
	"github.com/racer/racer/reports"
)

// interrupt runs racer, sends it the signal once ready returns, and returns its report and exit status.
func interrupt(t *testing.T, signal os.Signal, ready func(stderr io.Reader), args ...string) (report reports.Report, status int) {
	var stdout bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "racer", args...)
	cmd.Stdout = &stdout
	stderr, err := cmd.StderrPipe()
	check(t, err)
	check(t, cmd.Start())
	ready(stderr)
	check(t, cmd.Process.Signal(signal))
	_, _ = io.Copy(io.Discard, stderr)
	_ = cmd.Wait()
	check(t, json.Unmarshal(stdout.Bytes(), &report))
	return report, cmd.ProcessState.ExitCode()
}

func TestCtrlCLeavesAWholeReport(t *testing.T) {
	t.Parallel()
	out := t.TempDir()
	report, status := interrupt(t, os.Interrupt, func(stderr io.Reader) {
		for lines := bufio.NewScanner(stderr); lines.Scan() && !strings.Contains(lines.Text(), " 2 findings"); {
		}
	}, "fuzz", "prune/by-name", "prune/guarded", "--duration", "2h", "--format", "json", "--out", out)
	if len(report.Scenarios) != 2 || len(report.Scenarios[0].Findings) != 2 || report.Scenarios[1].Verdict != reports.Inconclusive || status != 3 {
		t.Fatalf("exit status %d, with %v", status, report.Scenarios)
	}
	if saved, _ := filepath.Glob(filepath.Join(out, "*.json")); len(saved) != 3 {
		t.Errorf("saved %v, want a report and two traces", saved)
	}
}

// The command's child holds a named pipe open, so the pipe's end of file says that it has died.
func TestASignalEndsTheCommandsChildren(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		// Nothing writes to the second pipe, so the child waits on it for ever.
		path, never := filepath.Join(t.TempDir(), "pipe"), filepath.Join(t.TempDir(), "never")
		check(t, syscall.Mkfifo(path, 0o600))
		check(t, syscall.Mkfifo(never, 0o600))
		var pipe *os.File
		report, status := interrupt(t, signal, func(io.Reader) {
			var err error
			pipe, err = os.Open(path)
			check(t, err)
		}, "exec", "--format", "json", "--", "sh", "-c", `(read -r _ <"$1") >"$0" & wait`, path, never)
		_, err := io.ReadAll(pipe)
		check(t, err)
		check(t, pipe.Close())
		if status != 3 || !strings.Contains(report.Scenarios[0].Reason, "interrupted") {
			t.Errorf("%s: exit status %d, with %v", signal, status, report.Scenarios)
		}
	}
}

// checkWholeCampaign fails unless the folder holds every shard of one scenario.
func checkWholeCampaign(t *testing.T, folder string) {
	report, err := reports.Load(folder)
	check(t, err)
	if len(report.Scenarios) != 1 || report.Scenarios[0].Shard != nil || !report.Scenarios[0].AsExpected() {
		t.Errorf("the shards add up to %v", report.Scenarios)
	}
}

func TestTheIndexedJobsPodsMakeAWholeCampaign(t *testing.T) {
	t.Parallel()
	objects, err := manifest.Read([]string{"../../examples/ci/indexed-job.yaml"}, nil)
	check(t, err)
	var job batchv1.Job
	check(t, runtime.DefaultUnstructuredConverter.FromUnstructured(objects[1].Object, &job))
	out := t.TempDir()
	for index := range *job.Spec.Completions {
		cmd := exec.Command("racer", append(job.Spec.Template.Spec.Containers[0].Args, "--runs=20", "--out="+out, "prune/by-name")...)
		cmd.Env = append(os.Environ(), fmt.Sprint("JOB_COMPLETION_INDEX=", index))
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v:\n%s", err, output)
		}
	}
	checkWholeCampaign(t, out)
}

func TestTheMatrixJobsMakeAWholeCampaign(t *testing.T) {
	t.Parallel()
	workflow, err := os.ReadFile("../../examples/ci/github-matrix.yaml")
	check(t, err)
	indexes := regexp.MustCompile(`index: \[(.*)\]`).FindSubmatch(workflow)[1]
	steps := regexp.MustCompile(`run: \./(racer .*)`).FindAllSubmatch(workflow, -1)
	script := ""
	for index := range strings.SplitSeq(string(indexes), ", ") {
		fuzz := strings.NewReplacer("${{ matrix.index }}", index, "${{ github.run_number }}", "7").Replace(string(steps[0][1]))
		script += fuzz + " --runs 20 prune/by-name\n"
	}
	cmd := exec.Command("sh", "-ec", script+string(steps[1][1]))
	cmd.Dir = t.TempDir()
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	checkWholeCampaign(t, filepath.Join(cmd.Dir, "results"))
}
