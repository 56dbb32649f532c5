// Command workload runs one thing that the benchmark measures, and prints how many schedules or passes that was.
// It keeps to the API of release 68e6534, so that it can be built against any later one.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/signal"
	"runtime/pprof"
	"slices"

	"github.com/go-logr/logr"
	runtimelog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/racer/racer/harness"
)

// A workload goes through its schedules that many times, sharing nothing between the rounds.
// Its size is a number of objects, or of keys.
type workload func(ctx context.Context, size, rounds int) (fmt.Stringer, error)

type schedules int

func (n schedules) String() string { return fmt.Sprintf("%d schedules", int(n)) }

type passes int

func (n passes) String() string { return fmt.Sprintf("%d passes", int(n)) }

var workloads = map[string]workload{
	"apply":           searching(applying),
	"update":          searching(updating),
	"reconciler":      searching(reconciling),
	"keys":            searching(reconcilingKeys),
	"resources":       searching(managing),
	"unchanged":       countingPasses,
	"readme-pruner":   searching(naivePruning),
	"pruner":          searching(safePruning),
	"stock-fake-loop": stockFakeLoop,
	"envtest-loop":    envtestLoop,
}

var workers = flag.Int("workers", 1, "how many runs a search makes at once")

func main() {
	log.SetFlags(0)
	runtimelog.SetLogger(logr.Discard())
	size := flag.Int("size", 1, "how many objects or keys the subject works on")
	rounds := flag.Int("rounds", 1, "how often to do it")
	profile := flag.String("cpuprofile", "", "write a CPU profile to this file")
	flag.Parse()
	run := workloads[flag.Arg(0)]
	if run == nil {
		log.Fatalf("name one of %v", slices.Sorted(maps.Keys(workloads)))
	}
	if *profile != "" {
		file, err := os.Create(*profile)
		if err == nil {
			err = pprof.StartCPUProfile(file)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	count, err := run(ctx, *size, *rounds)
	stop()
	pprof.StopCPUProfile()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(count)
}

// searching runs the default search. One that is cut short or gives the wrong verdict measures nothing.
func searching(scenario func(size int) harness.Scenario) workload {
	return func(ctx context.Context, size, rounds int) (fmt.Stringer, error) {
		var count schedules
		for range rounds {
			result, err := harness.Explore(ctx, scenario(size), harness.WithWorkers(*workers))
			if err != nil {
				return nil, err
			}
			if !result.AsExpected() || result.Coverage.Left > 0 {
				return nil, fmt.Errorf("want a whole search with the expected verdict:\n%s", result)
			}
			count += schedules(result.Schedules)
		}
		return count, nil
	}
}
