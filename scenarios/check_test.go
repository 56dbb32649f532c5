package scenarios_test

import (
	"fmt"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racer/racer/harness"
	. "github.com/racer/racer/harness/matchers"
	"github.com/racer/racer/reports"
)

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
