//go:build unix

// Command bench measures whole searches, each in a process of its own. See docs/reference/performance.md.
// It runs in the folder of the test module.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"time"
)

func main() {
	log.SetFlags(0)
	only := flag.String("only", "", "measure only what this regular expression matches, such as 'apply/10|operator|per-pass'")
	against := flag.String("against", "", "measure this other checkout of racer too, and print the ratios")
	limit := flag.Duration("limit", 15*time.Minute, "give up on a search after this long")
	flag.Parse()
	if err := run(*only, *against, *limit); err != nil {
		log.Fatal(err)
	}
}

func run(only, against string, limit time.Duration) error {
	picked, err := regexp.Compile(only)
	if err != nil {
		return fmt.Errorf("-only: %w", err)
	}
	names := []string{perSchedule, perPass, twoWorkers}
	for _, s := range searches {
		names = append(names, s.name)
	}
	if !slices.ContainsFunc(names, picked.MatchString) {
		return fmt.Errorf("-only %s matches none of %s", only, strings.Join(names, ", "))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	scratch, err := os.MkdirTemp("", "racer-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	b := bench{limit: limit}
	b.ours, err = newBuild(ctx, "..", scratch)
	if err == nil && against != "" {
		b.other, err = newBuild(ctx, against, scratch)
	}
	if err != nil {
		return err
	}
	err = b.printSearches(ctx, slices.DeleteFunc(slices.Clone(searches), func(s search) bool { return !picked.MatchString(s.name) }))
	if picked.MatchString(twoWorkers) {
		err = errors.Join(err, b.printWorkers(ctx))
	}
	if picked.MatchString(perPass) {
		err = errors.Join(err, b.printPass(ctx))
	}
	if picked.MatchString(perSchedule) {
		err = errors.Join(err, b.printWays(ctx))
	}
	return err
}
