package cli_test

import (
	"github.com/racer/racer/harness/cli"
	"github.com/racer/racer/scenarios"
)

// The main function of a racer binary. Pass your own scenarios in place of the catalog.
func ExampleMain() {
	cli.Main(scenarios.All()...)
}
