package scenarios_test

import (
	"slices"
	"testing"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// causes returns the IDs of all that a search found.
func causes(result *reports.Result) (ids []string) {
	for _, f := range result.Findings {
		ids = append(append(ids, f.ID), f.OtherIDs...)
	}
	return slices.Sorted(slices.Values(ids))
}

// wantSameCausesExhaustively fails if a schedule that another stood in for shows more.
func wantSameCausesExhaustively(t *testing.T, scenario harness.Scenario, found *reports.Result) {
	t.Helper()
	if all := explore(t, scenario, harness.WithWorkers(2), harness.WithExhaustive()); !slices.Equal(causes(found), causes(all)) || all.Reason != "" {
		t.Errorf("the default search finds %q, and the exhaustive one %q. %s", causes(found), causes(all), all.Reason)
	}
}
