// Command workload runs one thing that the benchmark measures, and prints how many schedules that was.
// It keeps to the API of the first release, so that it can be built against any later one.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/signal"
	"slices"

	"github.com/go-logr/logr"
	runtimelog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/racer/racer/harness"
)

// A workload goes through its schedules that many times, sharing nothing between the rounds.
type workload func(ctx context.Context, objects, rounds int) (schedules int, err error)

var workloads = map[string]workload{
	"apply":           searching(applying),
	"update":          searching(updating),
	"reconciler":      searching(reconciling),
	"readme-pruner":   searching(naivePruning),
	"pruner":          searching(safePruning),
	"stock-fake-loop": stockFakeLoop,
	"envtest-loop":    envtestLoop,
}

func main() {
	log.SetFlags(0)
	runtimelog.SetLogger(logr.Discard())
	objects := flag.Int("objects", 1, "how many objects the subject works on")
	rounds := flag.Int("rounds", 1, "how often to do it")
	flag.Parse()
	run := workloads[flag.Arg(0)]
	if run == nil {
		log.Fatalf("name one of %v", slices.Sorted(maps.Keys(workloads)))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	schedules, err := run(ctx, *objects, *rounds)
	stop()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(schedules, "schedules")
}

// searching runs the default search. One that is cut short or gives the wrong verdict measures nothing.
func searching(scenario func(objects int) harness.Scenario) workload {
	return func(ctx context.Context, objects, rounds int) (schedules int, err error) {
		for range rounds {
			result, err := harness.Explore(ctx, scenario(objects))
			if err != nil {
				return 0, err
			}
			if !result.AsExpected() || result.Coverage.Left > 0 {
				return 0, fmt.Errorf("want a whole search with the expected verdict:\n%s", result)
			}
			schedules += result.Schedules
		}
		return schedules, nil
	}
}
