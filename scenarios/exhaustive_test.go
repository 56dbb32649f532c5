package scenarios_test

import (
	"slices"
	"testing"

	"github.com/racer/racer/harness"
	engine "github.com/racer/racer/internal/search"
	"github.com/racer/racer/reports"
)

// causes returns the IDs of all that a search found.
func causes(result *reports.Result) (ids []string) {
	for _, f := range result.Findings {
		ids = append(append(ids, f.ID), f.OtherIDs...)
	}
	return slices.Sorted(slices.Values(ids))
}

// wantSameCausesExhaustively fails if a schedule that another stands in for shows more. The default search has been either.
func wantSameCausesExhaustively(t *testing.T, scenario harness.Scenario, found *reports.Result) {
	t.Helper()
	if scenario.Worlds != nil {
		scenario.Worlds = nil
		found = explore(t, scenario, harness.WithWorkers(2))
	}
	defer engine.AsIfLarge()()
	options := []harness.Option{harness.WithWorkers(2)}
	if found.Coverage.Represented > 0 {
		options = append(options, harness.WithExhaustive())
	}
	if other := explore(t, scenario, options...); !slices.Equal(causes(found), causes(other)) || other.Reason != found.Reason {
		t.Errorf("one search finds %q, and the other %q. %s", causes(found), causes(other), other.Reason)
	}
}
