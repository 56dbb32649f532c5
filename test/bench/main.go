//go:build unix

// Command bench measures whole searches, each in a process of its own. See docs/performance.md.
// It runs in the folder of the test module.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
)

// A search is one run of the workload command: what it races, and on how many objects.
type search struct {
	workload string
	objects  int
}

var searches = []search{
	{"readme-pruner", 1},
	{"apply", 1}, {"apply", 10},
	{"update", 1}, {"update", 10},
	{"reconciler", 1}, {"reconciler", 10},
}

// The ways to race one pruner that are compared by schedule, and how often each goes through its schedules.
var ways = []struct {
	workload string
	rounds   int
}{{"pruner", 5}, {"stock-fake-loop", 100}, {"envtest-loop", 20}}

const prunedObjects = 10

func main() {
	log.SetFlags(0)
	only := flag.String("only", "", "measure only what this regular expression matches, such as 'apply/10|operator|per-schedule'")
	against := flag.String("against", "", "measure this other checkout of racer too, and print the ratios")
	flag.Parse()
	if err := run(*only, *against); err != nil {
		log.Fatal(err)
	}
}

func run(only, against string) error {
	picked, err := regexp.Compile(only)
	if err != nil {
		return fmt.Errorf("-only: %w", err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	scratch, err := os.MkdirTemp("", "racer-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	var builds []*build
	for _, checkout := range []string{"..", against} {
		if checkout == "" {
			continue
		}
		b, err := newBuild(ctx, checkout, scratch)
		if err != nil {
			return err
		}
		builds = append(builds, b)
	}
	if err := printSearches(ctx, builds, picked); err != nil || !picked.MatchString("per-schedule") {
		return err
	}
	return printWays(ctx, builds[0])
}

func printSearches(ctx context.Context, builds []*build, picked *regexp.Regexp) error {
	type row struct {
		name    string
		measure func(*build) (measurement, error)
	}
	var rows []row
	for _, s := range searches {
		rows = append(rows, row{fmt.Sprint(s.workload, "/", s.objects), func(b *build) (measurement, error) { return b.workload(ctx, s.workload, s.objects, 1) }})
	}
	rows = append(rows, row{"operator", func(b *build) (measurement, error) { return b.operator(ctx) }})

	fmt.Printf("%-18s %10s %8s %8s\n", "search/objects", "schedules", "CPU s", "peak MB")
	for _, r := range rows {
		if !picked.MatchString(r.name) {
			continue
		}
		ours, err := r.measure(builds[0])
		if err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
		fmt.Printf("%-18s %s\n", r.name, ours)
		for _, other := range builds[1:] {
			theirs, err := r.measure(other)
			if err != nil {
				return fmt.Errorf("%s, in %s: %w", r.name, other.checkout, err)
			}
			fmt.Printf("%-18s %s  %.1f times the CPU, %.1f times the memory\n", "  other checkout", theirs,
				theirs.cpu.Seconds()/ours.cpu.Seconds(), float64(theirs.peakBytes)/float64(ours.peakBytes))
		}
	}
	return nil
}

func printWays(ctx context.Context, b *build) error {
	fmt.Printf("\n%-18s %10s %8s %14s\n", "per schedule", "distinct", "CPU ms", "times racer's")
	var racers float64
	for i, way := range ways {
		// A run of no rounds costs what it takes to start and end the process, and envtest's servers.
		idle, err := b.workload(ctx, way.workload, prunedObjects, 0)
		if err != nil {
			return fmt.Errorf("%s: %w", way.workload, err)
		}
		busy, err := b.workload(ctx, way.workload, prunedObjects, way.rounds)
		if err != nil {
			return fmt.Errorf("%s: %w", way.workload, err)
		}
		each := (busy.cpu - idle.cpu).Seconds() * 1000 / float64(busy.schedules)
		if i == 0 {
			racers = each
		}
		fmt.Printf("%-18s %10d %8.1f %14.1f\n", way.workload, busy.schedules/way.rounds, each, each/racers)
	}
	return nil
}
