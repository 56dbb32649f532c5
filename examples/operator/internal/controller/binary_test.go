package controller

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/racer/racer/harness/cli"
	"github.com/racer/racer/reports"
)

// asRacer is the variable that makes this test binary the racer command, which saves building one.
const asRacer = "BE_RACER"

func TestMain(m *testing.M) {
	if os.Getenv(asRacer) != "" {
		cli.Main()
	}
	m.Run()
}

func TestTheBinary(t *testing.T) {
	result := raceBinary(t)
	NewWithT(t).Expect(result.Verdict).To(Equal(reports.Clean), result.String())
}

func TestAMissingOwnsIsCaughtInTheBinary(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	original, err := filepath.Abs("website_controller.go")
	g.Expect(err).NotTo(HaveOccurred())
	source, err := os.ReadFile(original)
	g.Expect(err).NotTo(HaveOccurred())
	flawed, overlay := filepath.Join(dir, "flawed.go"), filepath.Join(dir, "overlay.json")
	g.Expect(os.WriteFile(flawed, bytes.Replace(source, []byte("Owns(&corev1.ConfigMap{})."), nil, 1), 0o600)).To(Succeed())
	g.Expect(os.WriteFile(overlay, fmt.Appendf(nil, `{"Replace": {%q: %q}}`, original, flawed), 0o600)).To(Succeed())

	result := raceBinary(t, "-overlay", overlay)
	g.Expect(result.Kinds()).To(ConsistOf(reports.NotWoken), result.String())
	t.Log(result)
}

// raceBinary builds the operator and runs binary.yaml on it. A run takes real time, so the rival only deletes.
func raceBinary(t *testing.T, buildFlags ...string) *reports.Result {
	t.Helper()
	g, dir := NewWithT(t), t.TempDir()
	build := exec.CommandContext(t.Context(), "go", "build", "-o", filepath.Join(dir, "bin", "website"))
	build.Args = append(append(build.Args, buildFlags...), "../../cmd")
	output, err := build.CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), string(output))

	scenario, err := os.ReadFile("../../binary.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	file := filepath.Join(dir, "binary.yaml")
	g.Expect(os.WriteFile(file, append(scenario, "onlyMoves: [delete]\n"...), 0o600)).To(Succeed())
	g.Expect(os.CopyFS(filepath.Join(dir, "config"), os.DirFS("../../config"))).To(Succeed())

	self, err := os.Executable()
	g.Expect(err).NotTo(HaveOccurred())
	racer := exec.CommandContext(t.Context(), self, "run", file, "--format", "json")
	var stderr bytes.Buffer
	racer.Env, racer.Stderr = append(os.Environ(), asRacer+"=1"), &stderr
	output, err = racer.Output()
	var report reports.Report
	g.Expect(json.Unmarshal(output, &report)).To(Succeed(), "%v: %s", err, &stderr)
	g.Expect(report.Scenarios).To(HaveLen(1))
	return report.Scenarios[0]
}
