package scenarios_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racer/racer/reports"
)

var _ = Describe("The catalog", func() {
	It("gives each scenario a name of its own and a line of description", func() {
		var names []string
		for _, scenario := range catalog {
			Expect(scenario.Name).To(MatchRegexp(`^[a-z0-9-]+(/[a-z0-9-]+)+$`))
			Expect(names).NotTo(ContainElement(scenario.Name))
			Expect(scenario.Description).To(MatchRegexp(`^.+$`), scenario.Name)
			names = append(names, scenario.Name)
		}
	})

	DescribeTable("shows that a lock costs a 409 and one more attempt", func(ctx SpecContext, name string) {
		cost := explore(ctx, named(name)).Cost
		Expect(cost.Conflicts).To(BeNumerically(">", 0))
		Expect(cost.MostAttempts).To(Equal(2))
	},
		Entry(nil, "apply-stale/patch-with-version"),
		Entry(nil, "apply-stale/get-then-update"),
		Entry(nil, "patch-disjoint/locked-patch"),
		Entry(nil, "patch-disjoint/locked-no-change"),
	)

	It("shows that a sparse patch meets no conflict", func(ctx SpecContext) {
		Expect(explore(ctx, named("apply-stale/sparse-patch")).Cost.Conflicts).To(BeZero())
	})

	DescribeTable("says whether the damage needs a race", func(ctx SpecContext, name string, noRace bool) {
		Expect(explore(ctx, named(name)).Findings).To(HaveEach(Satisfy(func(f reports.Finding) bool { return f.NoRace == noRace })))
	},
		Entry(nil, "patch-disjoint/update", true),
		Entry(nil, "adopt-then-delete/silent", true),
		Entry(nil, "adopt-then-delete/orphan-keeps-label", true),
		Entry(nil, "adopt-then-delete/two-apps-unlocked", false),
		Entry(nil, "prune-recreated/by-name", false),
	)
})
