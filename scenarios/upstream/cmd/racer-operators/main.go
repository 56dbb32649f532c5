// Racer-operators is racer with other projects' whole controllers as its catalog.
package main

import (
	"log"

	"github.com/racer/racer/harness/cli"
	"github.com/racer/racer/scenarios/upstream/operators"
)

func main() {
	scenarios, err := operators.All()
	if err != nil {
		log.Fatal(err)
	}
	cli.Main(scenarios...)
}
