// Bench measures racer beside the loops that people write by hand, and prints ratios from within one run.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime/pprof"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/racer/racer/harness"
)

var (
	only      = flag.String("only", "", "the ratios to measure, with commas between; all if empty")
	rounds    = flag.Int("rounds", 3, "how often each side is timed; the median counts")
	schedules = flag.Int("schedules", 200_000, "the length of the memory run")
	profile   = flag.String("cpuprofile", "", "write a CPU profile to this file")
	child     = flag.Bool("first-finding", false, "time one Check and exit")
)

func main() {
	flag.Parse()
	ctrllog.SetLogger(logr.Discard())
	work := measure
	if *child {
		work = firstFinding
	}
	if err := work(); err != nil {
		log.Fatal(err)
	}
}

// side is one thing to time.
type side struct {
	name string
	time func() (time.Duration, error)
}

type comparison struct {
	name        string
	over, under side
}

func comparisons(ctx context.Context) []comparison {
	racer := side{"racer, one schedule again and again", func() (time.Duration, error) { return oneSchedule(ctx, 1) }}
	stock := side{"a loop over a new stock fake", func() (time.Duration, error) { return stockFakeLoop(ctx) }}
	with := func(name string, n int, measure func(context.Context, int) (time.Duration, error)) side {
		return side{fmt.Sprintf(name, n), func() (time.Duration, error) { return measure(ctx, n) }}
	}
	sweeping := func(ctx context.Context, n int) (time.Duration, error) {
		return perSchedule(ctx, sweep(n), harness.WithDepth(1), harness.WithRuns(120))
	}
	return []comparison{
		{"stock-fake", stock, racer},
		{"envtest", side{"a loop over a running envtest", func() (time.Duration, error) { return envtestLoop(ctx) }}, racer},
		{"workers", with("%d worker", 1, onCores), with("%d workers", 2, onCores)},
		{"bystanders", with("%d bystanders", 10_000, amongBystanders), with("%d bystanders", 0, amongBystanders)},
		{"growth", with("touching %d objects", 100, sweeping), with("touching %d objects", 10, sweeping)},
		{"stock-fake-unshared", stock, side{"racer, a new search of 11 different schedules", func() (time.Duration, error) {
			return perSchedule(ctx, recreated(objects(10)))
		}}},
	}
}

func measure() error {
	if *profile != "" {
		file, err := os.Create(*profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	ctx := context.Background()
	wanted := func(name string) bool { return *only == "" || slices.Contains(strings.Split(*only, ","), name) }
	var ratios []string
	for _, c := range comparisons(ctx) {
		if wanted(c.name) {
			times, err := medians("per schedule", c.over, c.under)
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			ratios = append(ratios, fmt.Sprintf("ratio %s %.2f", c.name, float64(times[0])/float64(times[1])))
		}
	}
	if wanted("first-finding") {
		if _, err := medians("in all", side{"Check of a naive pruner in a new process", func() (time.Duration, error) { return inNewProcess(ctx) }}); err != nil {
			return err
		}
	}
	if wanted("memory") {
		early, late, err := heapGrowth(ctx, *schedules)
		if err != nil {
			return fmt.Errorf("memory: %w", err)
		}
		fmt.Printf("live heap: %.1f MB after %d schedules, %.1f MB after %d\n", float64(early)/1e6, *schedules/10, float64(late)/1e6, *schedules)
		ratios = append(ratios, fmt.Sprintf("ratio memory %.2f", float64(late)/float64(early)))
	}
	fmt.Println(strings.Join(ratios, "\n"))
	return nil
}

// medians times the sides in turn, so that a slow spell of the machine hits them alike.
func medians(unit string, sides ...side) ([]time.Duration, error) {
	samples := make([][]time.Duration, len(sides))
	for range max(1, *rounds) {
		for i, s := range sides {
			took, err := s.time()
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], took)
		}
	}
	middle := make([]time.Duration, len(sides))
	for i, s := range sides {
		slices.Sort(samples[i])
		middle[i] = samples[i][len(samples[i])/2]
		fmt.Printf("%-48s %10s %s\n", s.name, middle[i].Round(time.Microsecond), unit)
	}
	return middle, nil
}
