package envtest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/internal/controlplane"
	"github.com/racer/racer/internal/manifest"
	"github.com/racer/racer/internal/scenariofile"
	"github.com/racer/racer/reports"
)

func putToolsOnPath(t *testing.T) {
	for _, tool := range []string{"helm", "kubectl"} {
		path, err := controlplane.FindBinary(tool)
		check(t, err)
		t.Setenv("PATH", filepath.Dir(path)+string(os.PathListSeparator)+os.Getenv("PATH"))
	}
}

func TestScenarioFilesOnBothBackends(t *testing.T) {
	putToolsOnPath(t)
	both := []reports.Kind{reports.DeletedReplacement, reports.DeletedUnowned}
	for path, want := range map[string][]reports.Kind{
		"kubectl-prune/by-label.yaml": both,
		"kubectl-prune/applyset.yaml": append(both, reports.LostWrite, reports.WroteReplacement),
		"helm-upgrade/scenario.yaml":  both,
		"script/sweep.yaml":           both,
		"script/sweep-fixed.yaml":     nil,
	} {
		for backend, other := range map[harness.Backend]harness.Backend{harness.Fake: harness.Envtest, harness.Envtest: harness.Fake} {
			t.Run(path+"/"+string(backend), func(t *testing.T) {
				t.Parallel() // kubectl spends most of its time throttling itself.
				file, err := scenariofile.Load("../../examples/" + path)
				check(t, err)
				scenario, err := file.Scenario(nil)
				check(t, err)
				result, err := harness.Explore(t.Context(), scenario.Scenario, harness.WithBackend(backend), harness.WithWorkers(2))
				check(t, err)
				if !result.AsExpected() || !slices.Equal(result.Kinds(), want) {
					t.Fatalf("want %v:\n%s", want, result)
				}
				if strings.HasPrefix(path, "helm") && !strings.Contains(strings.Join(result.Notes, " "), "deletes a stranger's") {
					t.Errorf("no note says that helm deletes a replacement in any order:\n%s", result)
				}
				for i, finding := range result.Findings {
					again, err := harness.Replay(t.Context(), scenario.Scenario, result.Trace(i), harness.WithBackend(other))
					check(t, err)
					if !slices.Contains(again.Kinds(), finding.Kind) {
						t.Errorf("%s does not replay on %s:\n%s", finding.Kind, other, again)
					}
				}
			})
		}
	}
}

func TestARealServerAcceptsTheIndexedJob(t *testing.T) {
	objects, err := manifest.Read([]string{"../../examples/ci/indexed-job.yaml"}, nil)
	check(t, err)
	plane, err := controlplane.Start(t.Context())
	check(t, err)
	defer plane.Stop()
	c, err := client.New(plane.Config(), client.Options{FieldValidation: "Strict"})
	check(t, err)
	for _, o := range objects {
		o.SetNamespace("default")
		check(t, c.Create(t.Context(), o.Unstructured))
	}
	if job := objects[len(objects)-1]; job.GetKind() != "Job" || job.GetUID() == "" {
		t.Errorf("the server stored %v", job)
	}
}
