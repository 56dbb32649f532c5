// Package envtest tests what racer does on a real API server.
package envtest

import (
	"slices"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/internal/controlplane"
	"github.com/racer/racer/reports"
	"github.com/racer/racer/scenarios"
)

var (
	catalog   = scenarios.All()
	onEnvtest = harness.WithBackend(harness.Envtest)
)

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	defer controlplane.StopShared()
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func named(t *testing.T, name string) harness.Scenario {
	t.Helper()
	i := slices.IndexFunc(catalog, func(s harness.Scenario) bool { return s.Name == name })
	if i < 0 {
		t.Fatalf("the catalog has no %s", name)
	}
	return catalog[i]
}

func explore(t *testing.T, scenario harness.Scenario, options ...harness.Option) *reports.Result {
	t.Helper()
	result, err := harness.Explore(t.Context(), scenario, options...)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// wantKinds fails unless the search ran to its end with just these kinds of finding.
func wantKinds(t *testing.T, result *reports.Result, kinds ...reports.Kind) {
	t.Helper()
	slices.Sort(kinds)
	if !slices.Equal(result.Kinds(), kinds) || result.Reason != "" || len(kinds) == 0 && (result.Verdict != reports.Clean || result.Schedules == 0) {
		t.Fatalf("want the findings %v, got:\n%s", kinds, result)
	}
}

func wantInconclusive(t *testing.T, result *reports.Result, words ...string) {
	t.Helper()
	if result.Verdict != reports.Inconclusive || result.AsExpected() {
		t.Fatalf("want inconclusive, got:\n%s", result)
	}
	wantWords(t, result.Reason, words...)
}

func wantWords(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("want %q in:\n%s", word, text)
		}
	}
}
