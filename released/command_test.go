//go:build unix

package released_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/harness/cli"
	"github.com/racer/racer/reports"
)

// TestMain lets the test binary stand in for racer, and for the command of the scenario file.
func TestMain(m *testing.M) {
	switch filepath.Base(os.Args[0]) {
	case "racer":
		cli.Main(scenarios()...)
	case "prune":
		if err := pruneByKubeconfig(); err != nil {
			log.Fatal(err)
		}
	default:
		m.Run()
	}
}

func pruneByKubeconfig() error {
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		return err
	}
	c, err := client.NewWithWatch(config, client.Options{})
	if err != nil {
		return err
	}
	return pruneByName(context.Background(), &harness.Env{Client: c})
}

// racer runs the command line in the release's folder, checks its exit status, and returns its report.
func (r release) racer(t *testing.T, status int, args ...string) *reports.Report {
	t.Helper()
	self, err := os.Executable()
	check(t, err)
	bin := t.TempDir()
	check(t, errors.Join(os.Symlink(self, filepath.Join(bin, "racer")), os.Symlink(self, filepath.Join(bin, "prune"))))
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), filepath.Join(bin, "racer"), append(args, "--format", "json")...)
	cmd.Dir, cmd.Env, cmd.Stderr = r.path("."), append(os.Environ(), "PATH="+bin+":"+os.Getenv("PATH")), &stderr
	output, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != status {
		t.Fatalf("racer %v: want the status %d, got %v:\n%s%s", args, status, err, output, &stderr)
	}
	var report reports.Report
	check(t, json.Unmarshal(output, &report))
	return &report
}

func TestTheScenarioFileRunsAndItsTracesReplay(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r release) {
		stored, err := reports.Load(r.path("out-of-file/report.json"))
		check(t, err)
		if result := r.racer(t, 0, "run", "scenario.yaml").Scenarios[0]; !slices.Equal(result.Kinds(), stored.Scenarios[0].Kinds()) {
			t.Errorf("want %v, got:\n%s", stored.Scenarios[0].Kinds(), result)
		}
		paths, err := fs.Glob(os.DirFS(r.path(".")), "out-of-file/*.trace.json")
		if err != nil || len(paths) == 0 {
			t.Fatalf("the file has no traces: %v", err)
		}
		for _, path := range paths {
			trace, err := reports.LoadTrace(r.path(path))
			check(t, err)
			result := r.racer(t, 0, "replay", path, "scenario.yaml").Scenarios[0]
			if !slices.ContainsFunc(result.Findings, func(f reports.Finding) bool { return isStored(f, trace) }) {
				t.Errorf("want %s from %s, got:\n%s", trace.Finding.ID, path, result)
			}
		}
	})
}

func TestTheFolderOfResultsFailsUnlessTheBaselineIsGiven(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r release) {
		r.racer(t, 1, "report", "out")
		r.racer(t, 0, "report", "out", "--baseline", "baseline.json")
	})
}
