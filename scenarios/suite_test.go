package scenarios_test

import (
	"context"
	"slices"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
	"github.com/racer/racer/scenarios"
)

// The specs that need a real control plane are labelled. To leave them out:
//
//	go test ./scenarios -ginkgo.label-filter='!envtest'
var needsEnvtest = Label("envtest")

var catalog = scenarios.All()

func TestCatalog(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Catalog")
}

func named(name string) harness.Scenario {
	GinkgoHelper()
	i := slices.IndexFunc(catalog, func(s harness.Scenario) bool { return s.Name == name })
	Expect(i).NotTo(Equal(-1), "the catalog has no %s", name)
	return catalog[i]
}

func explore(ctx context.Context, scenario harness.Scenario, options ...harness.Option) *reports.Result {
	GinkgoHelper()
	result, err := harness.Explore(ctx, scenario, options...)
	Expect(err).NotTo(HaveOccurred())
	return result
}
