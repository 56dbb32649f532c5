// Racer-upstream is racer with other projects' real code as its catalog.
package main

import (
	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"github.com/racer/racer/harness/cli"
	"github.com/racer/racer/scenarios/upstream"
)

func main() {
	klog.SetLogger(logr.Discard()) // cli-utils warns of every 404
	cli.Main(upstream.All()...)
}
