package upstream

import (
	"net/http"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

func TestCLIUtilsReportsAConflictAsAFailure(t *testing.T) {
	conflicts := 0
	scenario := scenarioNamed(t, "cli-utils/prune")
	scenario.Checks = []harness.Invariant{{Name: "a 409 fails the prune", Holds: func(run *harness.Run) error {
		for _, call := range run.Calls() {
			if call.Actor != reports.Subject || call.Status != http.StatusConflict {
				continue
			}
			conflicts++
			if err := run.Attempts()[call.Attempt-1].Err; !apierrors.IsConflict(err) {
				t.Errorf("after a 409 the pruner reported %v", err)
			}
		}
		return nil
	}}}
	harness.Check(t, scenario, harness.WithTraceDir(""))
	if conflicts == 0 {
		t.Error("no delete got a 409, so none had a precondition")
	}
}
