package scenarios_test

import (
	"context"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racer/racer/harness"
	. "github.com/racer/racer/harness/matchers"
	"github.com/racer/racer/reports"
)

// replays is how often each trace must replay. The race detector makes a replay
// several times dearer, so `make test` runs the suite again without it.
func replays() int {
	if raceDetector || testing.Short() {
		return 2
	}
	return 100
}

var _ = Describe("The scenario", func() {
	for _, scenario := range catalog {
		// Ordered keeps a scenario's specs in one process, where they share one search.
		Describe(scenario.Name, Ordered, ContinueOnFailure, func() {
			if scenario.Backend == harness.Envtest {
				describeOnEnvtest(scenario)
			} else {
				describeOnBoth(scenario)
			}
		})
	}
})

func describeOnEnvtest(scenario harness.Scenario) {
	It("is as expected on envtest, and its traces replay", needsEnvtest, func(ctx SpecContext) {
		result := explore(ctx, scenario)
		Expect(result).To(BeAsExpected())
		for i, finding := range result.Findings {
			if finding.Case != nil {
				expectReplay(ctx, scenario, stored(result.Trace(i)), harness.Envtest)
			}
		}
	})
}

func describeOnBoth(scenario harness.Scenario) {
	var onFake *reports.Result
	var traces []*reports.Trace
	BeforeAll(func(ctx SpecContext) {
		onFake = explore(ctx, scenario, harness.WithWorkers(2))
		for i := range onFake.Findings {
			traces = append(traces, stored(onFake.Trace(i)))
		}
	})

	It("is as expected on the fake", func() {
		Expect(onFake).To(BeAsExpected())
	})

	if len(scenario.Expect) > 0 {
		It("replays each trace every time on the fake", func(ctx SpecContext) {
			Expect(traces).NotTo(BeEmpty())
			for _, trace := range traces {
				for range replays() {
					expectReplay(ctx, scenario, trace, harness.Fake)
				}
			}
		})
	}

	if handMade := scenario.Worlds == nil || len(scenario.Given) > 0 || scenario.Input != nil; handMade && len(scenario.ExpectDeeper) > 0 {
		It("shows none of its deeper findings with one move in the hand-made world", func(ctx SpecContext) {
			shallow := onFake
			if plain := scenario; plain.Worlds != nil {
				plain.Worlds = nil
				shallow = explore(ctx, plain)
			}
			for _, kind := range scenario.ExpectDeeper {
				Expect(shallow).NotTo(HaveFinding(kind))
			}
		})
	}

	if scenario.Backend != harness.Fake {
		It("has the same findings on envtest, where its traces replay too", needsEnvtest, func(ctx SpecContext) {
			onEnvtest := explore(ctx, scenario, harness.WithBackend(harness.Envtest))
			Expect(onEnvtest.Backend).To(BeEquivalentTo(harness.Envtest))
			Expect(onEnvtest).To(BeAsExpected())
			Expect(onEnvtest.Kinds()).To(Equal(onFake.Kinds()), "%s\n\n%s", onFake, onEnvtest)
			for _, trace := range traces {
				expectReplay(ctx, scenario, trace, harness.Envtest)
			}
			for i := range onEnvtest.Findings {
				expectReplay(ctx, scenario, stored(onEnvtest.Trace(i)), harness.Fake)
			}
		})
	}
}

// stored returns the trace as it comes back from a file.
func stored(trace *reports.Trace) *reports.Trace {
	GinkgoHelper()
	path := filepath.Join(GinkgoT().TempDir(), trace.FileName())
	Expect(trace.Save(path)).To(Succeed())
	loaded, err := reports.LoadTrace(path)
	Expect(err).NotTo(HaveOccurred())
	return loaded
}

func expectReplay(ctx context.Context, scenario harness.Scenario, trace *reports.Trace, backend harness.Backend) {
	GinkgoHelper()
	result, err := harness.Replay(ctx, scenario, trace, harness.WithBackend(backend))
	Expect(err).NotTo(HaveOccurred())
	Expect(result).To(HaveFinding(trace.Finding.Kind))
	var causes []string
	for _, finding := range result.Findings {
		causes = append(causes, finding.ID)
	}
	Expect(causes).To(ContainElement(trace.Finding.ID), "%s", result)
}
