package harness_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/racer/racer/harness"
)

func TestCRDPathsTakesAKustomizeFolder(t *testing.T) {
	folder := t.TempDir()
	for name, text := range map[string]string{
		"kustomization.yaml": "resources: [bases]\n",
		"webhook.yaml":       "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: websites.web.example.com}, spec: {conversion: {strategy: Webhook}}}",
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	scenario := pruning(byVersion)
	scenario.CRDPaths = []string{folder, "../examples/operator/config/crd"}
	harness.Check(t, scenario, harness.WithTraceDir(""), harness.WithRuns(3))
}
