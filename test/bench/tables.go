//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"
)

// A bench measures this checkout, and perhaps another beside it.
type bench struct {
	ours, other *build
	// limit bounds the wall time of one search.
	limit time.Duration
}

// A search is one row of the first table.
type search struct {
	name    string
	measure func(context.Context, *build) (measurement, error)
	// grownFrom names a smaller search to compare this one with.
	grownFrom string
	// oursOnly is set where the other checkout would not do the same work, or would take hours over it.
	oursOnly bool
}

func searchOf(workload string, size int) search {
	return search{name: fmt.Sprint(workload, "/", size), measure: func(ctx context.Context, b *build) (measurement, error) {
		return b.workload(ctx, workload, size, 1)
	}}
}

func grown(workload string, from, to int) search {
	s := searchOf(workload, to)
	s.grownFrom, s.oursOnly = searchOf(workload, from).name, true
	return s
}

var searches = []search{
	searchOf("readme-pruner", 1),
	searchOf("apply", 1), searchOf("apply", 10),
	searchOf("update", 1), searchOf("update", 10),
	searchOf("reconciler", 1), searchOf("reconciler", 10), grown("reconciler", 10, 100),
	searchOf("resources", 20), grown("resources", 20, 200),
	searchOf("keys", 500),
	{name: "operator", measure: func(ctx context.Context, b *build) (measurement, error) { return b.operator(ctx) }},
}

const otherCheckout = "  other checkout"

// printSearches goes on after a search that fails, so that one failure does not cost the other figures.
func (b bench) printSearches(ctx context.Context, picked []search) error {
	if len(picked) > 0 {
		fmt.Printf("%-18s %10s %8s %8s\n", "search/size", "schedules", "CPU s", "peak MB")
	}
	var failures error
	measured := map[string]measurement{}
	for _, s := range picked {
		ours, err := b.withinLimit(ctx, s, b.ours)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			failures = errors.Join(failures, err)
			continue
		}
		measured[s.name] = ours
		growth := ""
		if smaller, ok := measured[s.grownFrom]; ok {
			growth = fmt.Sprintf("  %.1f times the CPU of %s", ours.cpu.Seconds()/smaller.cpu.Seconds(), s.grownFrom)
		}
		fmt.Printf("%-18s %s%s\n", s.name, ours, growth)
		if b.other == nil || s.oursOnly {
			continue
		}
		theirs, err := b.withinLimit(ctx, s, b.other)
		if err != nil {
			failures = errors.Join(failures, err)
			continue
		}
		fmt.Printf("%-18s %s  %.1f times the CPU, %.1f times the memory\n", otherCheckout, theirs,
			theirs.cpu.Seconds()/ours.cpu.Seconds(), float64(theirs.peakBytes)/float64(ours.peakBytes))
	}
	return failures
}

func (b bench) withinLimit(ctx context.Context, s search, in *build) (measurement, error) {
	ctx, cancel := context.WithTimeout(ctx, b.limit)
	defer cancel()
	m, err := s.measure(ctx, in)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("not done within the -limit of %s", b.limit)
	}
	if err != nil {
		return m, fmt.Errorf("%s, in %s: %w", s.name, in.checkout, err)
	}
	return m, nil
}

// The names by which -only picks the other tables.
const (
	twoWorkers  = "two-workers"
	perPass     = "per-pass"
	perSchedule = "per-schedule"
)

// configMaps is how many objects the subjects of those tables work on.
const configMaps = 10

// printPass divides the cost of whole searches, verdicts included, by the passes that their reconciler made.
func (b bench) printPass(ctx context.Context) error {
	const workload, rounds = "unchanged", 3
	ours, err := b.ours.repeated(ctx, workload, configMaps, rounds)
	if err != nil {
		return fmt.Errorf("%s: %w", perPass, err)
	}
	fmt.Printf("\n%-18s %10s %8s\n", perPass, "passes", "CPU ms")
	fmt.Printf("%-18s %10d %8.2f\n", fmt.Sprint(workload, "/", configMaps), ours.count/rounds, ours.millisecondsEach())
	if b.other == nil {
		return nil
	}
	theirs, err := b.other.repeated(ctx, workload, configMaps, rounds)
	if err != nil {
		return fmt.Errorf("%s, in %s: %w", perPass, b.other.checkout, err)
	}
	fmt.Printf("%-18s %10d %8.2f  %.1f times the CPU\n", otherCheckout, theirs.count/rounds, theirs.millisecondsEach(),
		theirs.millisecondsEach()/ours.millisecondsEach())
	return nil
}

// The ways to race one pruner, racer's first, and how often each goes through its schedules.
var ways = []struct {
	workload string
	rounds   int
}{{"pruner", 5}, {"stock-fake-loop", 100}, {"envtest-loop", 20}}

func (b bench) printWays(ctx context.Context) error {
	fmt.Printf("\n%-18s %10s %8s %14s\n", perSchedule, "distinct", "CPU ms", "times racer's")
	var racers measurement
	for i, way := range ways {
		m, err := b.ours.repeated(ctx, way.workload, configMaps, way.rounds)
		if err != nil {
			return fmt.Errorf("%s: %w", way.workload, err)
		}
		if i == 0 {
			racers = m
		}
		fmt.Printf("%-18s %10d %8.1f %14.1f\n", way.workload, m.count/way.rounds, m.millisecondsEach(), m.millisecondsEach()/racers.millisecondsEach())
	}
	return nil
}

// printWorkers is the one table that goes by wall time, so it needs two idle cores.
func (b bench) printWorkers(ctx context.Context) error {
	fmt.Printf("\n%-18s %10s %8s\n", twoWorkers, "workers", "wall s")
	var walls [2]time.Duration
	for i := range walls {
		began := time.Now()
		if _, err := b.ours.workload(ctx, "resources", 50, 1, "-workers", strconv.Itoa(i+1)); err != nil {
			return fmt.Errorf("%s: %w", twoWorkers, err)
		}
		walls[i] = time.Since(began)
		fmt.Printf("%-18s %10d %8.2f  %.2f times the rate of one\n", "resources/50", i+1, walls[i].Seconds(), walls[0].Seconds()/walls[i].Seconds())
	}
	return nil
}
