// Racer finds the races in code that writes to Kubernetes.
package main

import (
	"github.com/racer/racer/harness/cli"
	"github.com/racer/racer/scenarios"
)

func main() { cli.Main(scenarios.All()...) }
