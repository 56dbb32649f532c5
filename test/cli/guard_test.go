//go:build unix

package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

func TestTheGuardExample(t *testing.T) {
	putToolsOnPath(t)
	const example = "../../examples/deletion-guard/"
	for values, want := range map[string][]string{
		"unused=1": nil,
		"controllers={system:serviceaccount:kube-system:namespace-controller}": {"broke-contract namespace-no-sa hangs: janitor, operator"},
	} {
		rendered, err := exec.CommandContext(t.Context(), "helm", "template", example+"chart", "--include-crds", "--set", values).Output()
		check(t, err)
		path := filepath.Join(t.TempDir(), "rendered.yaml")
		check(t, os.WriteFile(path, rendered, 0o600))
		result := resultOf(t, "guard", path, example+"sample.yaml", "--expect", example+"expected.yaml")
		var got []string
		for _, finding := range result.Findings {
			got = append(got, finding.ID)
		}
		if !slices.Equal(got, want) || result.Schedules != 10 {
			t.Errorf("with %s:\n%s", values, result)
		}
	}
}
