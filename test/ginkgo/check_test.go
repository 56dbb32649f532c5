// Package ginkgo_test uses racer from a Ginkgo suite.
package ginkgo_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racer/racer/harness"
	. "github.com/racer/racer/harness/matchers"
	"github.com/racer/racer/reports"
	"github.com/racer/racer/scenarios"
)

func TestSuite(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "racer")
}

func named(name string) harness.Scenario {
	GinkgoHelper()
	catalog := scenarios.All()
	i := slices.IndexFunc(catalog, func(s harness.Scenario) bool { return s.Name == name })
	Expect(i).NotTo(Equal(-1), "the catalog has no %s", name)
	return catalog[i]
}

// failures is a GinkgoT that keeps its errors, so that a spec can expect one.
type failures struct {
	FullGinkgoTInterface
	messages []string
}

func (f *failures) Errorf(format string, args ...any) {
	f.messages = append(f.messages, fmt.Sprintf(format, args...))
}

var _ = Describe("Check with GinkgoT", func() {
	It("passes a fixed subject", func() {
		result := harness.Check(GinkgoT(), named("prune-recreated/uid-and-version"), harness.WithTraceDir(GinkgoT().TempDir()))
		Expect(result).To(BeFreeOfRaces())
	})

	It("fails a flawed subject with its trace, saves that, and says how to run the spec again", func() {
		flawed, t, traces := named("prune-recreated/uid"), &failures{FullGinkgoTInterface: GinkgoT()}, GinkgoT().TempDir()
		flawed.Expect = nil
		Expect(harness.Check(t, flawed, harness.WithTraceDir(traces))).To(HaveFinding(reports.DeletedUnowned))
		Expect(t.messages).To(ConsistOf(And(ContainSubstring("removed uid A"), ContainSubstring("-ginkgo.focus"))))
		Expect(filepath.Glob(filepath.Join(traces, "*", "*.trace.json"))).To(HaveLen(1))
	})
})

// Under ginkgo -p these run in several processes at once, each with its own control plane.
var _ = DescribeTable("Explore with the matchers", func(ctx SpecContext, name string, backend harness.Backend) {
	result, err := harness.Explore(ctx, named(name), harness.WithBackend(backend))
	Expect(err).NotTo(HaveOccurred())
	Expect(result).To(BeAsExpected())
},
	Entry(nil, "prune-recreated/by-name", harness.Fake),
	Entry(nil, "prune-recreated/by-name", harness.Envtest),
	Entry(nil, "prune-recreated/uid-and-version", harness.Fake),
	Entry(nil, "prune-recreated/uid-and-version", harness.Envtest),
)
