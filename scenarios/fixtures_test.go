package scenarios_test

import (
	"slices"
	"testing"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
	"github.com/racer/racer/scenarios"
)

var catalog = scenarios.All()

func named(t *testing.T, name string) harness.Scenario {
	t.Helper()
	i := slices.IndexFunc(catalog, func(s harness.Scenario) bool { return s.Name == name })
	if i < 0 {
		t.Fatalf("the catalog has no %s", name)
	}
	return catalog[i]
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func explore(t *testing.T, scenario harness.Scenario, options ...harness.Option) *reports.Result {
	t.Helper()
	result, err := harness.Explore(t.Context(), scenario, options...)
	check(t, err)
	return result
}
