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
func racer(t *testing.T, status int, args ...string) *reports.Report {
	t.Helper()
	self, err := os.Executable()
	check(t, err)
	bin := t.TempDir()
	check(t, errors.Join(os.Symlink(self, filepath.Join(bin, "racer")), os.Symlink(self, filepath.Join(bin, "prune"))))
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), filepath.Join(bin, "racer"), append(args, "--format", "json")...)
	cmd.Dir, cmd.Env, cmd.Stderr = release, append(os.Environ(), "PATH="+bin+":"+os.Getenv("PATH")), &stderr
	output, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != status {
		t.Fatalf("racer %v: want the status %d, got %v:\n%s%s", args, status, err, output, &stderr)
	}
	var report reports.Report
	check(t, json.Unmarshal(output, &report))
	return &report
}

func TestTheScenarioFileRunsAndItsTraceReplays(t *testing.T) {
	traces, err := fs.Glob(os.DirFS(release), "out-of-file/*.trace.json")
	if err != nil || len(traces) != 1 {
		t.Fatalf("want one trace, got %v, %v", traces, err)
	}
	for _, args := range [][]string{{"run", "scenario.yaml"}, {"replay", traces[0], "scenario.yaml"}} {
		result := racer(t, 0, args...).Scenarios[0]
		if !slices.Equal(result.Kinds(), []reports.Kind{reports.DeletedReplacement}) {
			t.Errorf("racer %v:\n%s", args, result)
		}
	}
}

func TestTheFolderOfResultsFailsUnlessTheBaselineIsGiven(t *testing.T) {
	racer(t, 1, "report", "out")
	racer(t, 0, "report", "out", "--baseline", "baseline.json")
}
