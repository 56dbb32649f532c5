package envtest

import (
	"flag"
	"path/filepath"
	"slices"
	"testing"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

var whole = flag.Bool("whole", false, "search all of the catalog on envtest, which takes a quarter of an hour")

// sampled is how many schedules of a correct subject are run on envtest, unless the search is to be whole.
const sampled = 6

func TestTheCatalogOnEnvtest(t *testing.T) {
	for _, scenario := range catalog {
		if scenario.Backend == harness.Fake {
			continue
		}
		t.Run(scenario.Name, func(t *testing.T) {
			switch {
			case *whole || scenario.Backend == harness.Envtest:
				wantSameOnBoth(t, scenario)
			case len(scenario.Expect)+len(scenario.ExpectDeeper) == 0:
				result := explore(t, scenario, onEnvtest, harness.WithDepth(1), harness.WithRuns(sampled))
				if result.Reason != "" {
					// A subject that writes only after some moves may not get to that in a sample.
					result = explore(t, scenario, onEnvtest)
				}
				wantKinds(t, result)
			default:
				onFake := explore(t, scenario)
				if !onFake.AsExpected() {
					t.Fatalf("want it as expected:\n%s", onFake)
				}
				wantReplays(t, scenario, onFake, harness.Envtest)
			}
		})
	}
}

func wantSameOnBoth(t *testing.T, scenario harness.Scenario) {
	t.Helper()
	found := explore(t, scenario, onEnvtest)
	if found.Backend != string(harness.Envtest) || !found.AsExpected() {
		t.Fatalf("want it as expected on envtest:\n%s", found)
	}
	if scenario.Backend == harness.Envtest {
		wantReplays(t, scenario, found, harness.Envtest)
		return
	}
	if onFake := explore(t, scenario); !slices.Equal(found.Kinds(), onFake.Kinds()) {
		t.Errorf("the backends differ:\n%s\n\n%s", onFake, found)
	}
	wantReplays(t, scenario, found, harness.Fake)
}

// wantReplays fails unless the trace of each finding, read back from a file, shows the same cause on the backend.
func wantReplays(t *testing.T, scenario harness.Scenario, found *reports.Result, backend harness.Backend) {
	t.Helper()
	for i, finding := range found.Findings {
		if finding.Case == nil { // A deletion table has no schedule.
			continue
		}
		path := filepath.Join(t.TempDir(), found.Trace(i).FileName())
		check(t, found.Trace(i).Save(path))
		trace, err := reports.LoadTrace(path)
		check(t, err)
		again, err := harness.Replay(t.Context(), scenario, trace, harness.WithBackend(backend))
		check(t, err)
		if !slices.ContainsFunc(again.Findings, func(f reports.Finding) bool { return f.ID == finding.ID && f.Kind == finding.Kind }) {
			t.Errorf("%s, found on %s, does not replay on %s:\n%s", finding.ID, found.Backend, backend, again)
		}
	}
}
