package operators

import (
	"encoding/json"
	"os"
	"os/exec"
	"testing"

	"github.com/racer/racer/harness/cli"
	"github.com/racer/racer/reports"
)

// asRacer, in the environment, makes the test binary the racer command, which alone reads scenario files.
const asRacer = "TEST_AS_RACER"

func TestMain(m *testing.M) {
	if os.Getenv(asRacer) != "" {
		cli.Main()
		return
	}
	m.Run()
}

func TestTheTTLControllerStillDeletesAJobThatWasToBeKept(t *testing.T) {
	racer := exec.CommandContext(t.Context(), os.Args[0], "replay", "--format", "json",
		"testdata/commands/ttl.trace.json", "../controllermanager/ttl.yaml")
	racer.Env, racer.Stderr = append(os.Environ(), asRacer+"=1"), t.Output()
	out, exit := racer.Output()
	var report reports.Report
	if err := json.Unmarshal(out, &report); err != nil {
		t.Fatalf("racer ended with %v, and printed no report: %v", exit, err)
	}
	if len(report.Scenarios) != 1 || len(report.Scenarios[0].Findings) != 1 || report.Scenarios[0].Findings[0].Kind != reports.DeletedUnowned {
		t.Errorf("want one %s, got:\n%s", reports.DeletedUnowned, out)
	}
}
