package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/internal/search"
	"github.com/racer/racer/reports"
)

const repeats = 4000

// perSchedule times a whole search, set-up included. It must be clean: a search that stopped early would look fast.
func perSchedule(ctx context.Context, scenario harness.Scenario, options ...harness.Option) (time.Duration, error) {
	start := time.Now()
	result, err := harness.Explore(ctx, scenario, options...)
	if err != nil {
		return 0, err
	}
	if result.Verdict != reports.Clean {
		return 0, errors.New(result.String())
	}
	return time.Since(start) / time.Duration(result.Schedules), nil
}

func oneSchedule(ctx context.Context, workers int) (time.Duration, error) {
	return perSchedule(search.Repeating(ctx, repeats), recreated(objects(10)), harness.WithWorkers(workers))
}

// onCores gives each worker one core, so that a lone worker gets no help with its garbage.
func onCores(ctx context.Context, n int) (time.Duration, error) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(n))
	return oneSchedule(ctx, n)
}

// amongBystanders leaves out the one-off seeding, which grows with their number.
func amongBystanders(ctx context.Context, n int) (time.Duration, error) {
	var seeded time.Time
	clock := harness.WithProgress(func(int, int) {
		if seeded.IsZero() {
			seeded = time.Now()
		}
	})
	_, err := perSchedule(search.Repeating(ctx, repeats), recreated(slices.Concat(objects(10), bystanders(n))), clock)
	return time.Since(seeded) / repeats, err
}

// heapGrowth fuzzes with every move, and returns the live heap after a tenth of the schedules and after all.
func heapGrowth(ctx context.Context, schedules int) (early, late uint64, err error) {
	live := func() uint64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return stats.HeapAlloc
	}
	sample := harness.WithProgress(func(done, _ int) {
		if early == 0 && done >= schedules/10 {
			early = live()
		} else if late == 0 && done >= schedules {
			late = live()
		}
	})
	_, err = perSchedule(ctx, sweep(2), harness.WithRuns(schedules), harness.WithWorkers(2), sample)
	return early, late, err
}

// firstFinding runs in a new process, and prints how long a whole Check of a naive pruner took.
func firstFinding() error {
	scenario := harness.Scenario{Given: objects(1), Subject: func(ctx context.Context, env *harness.Env) error {
		var list corev1.ConfigMapList
		if err := env.Client.List(ctx, &list, client.MatchingLabels{"app": "demo"}); err != nil || len(list.Items) == 0 {
			return err
		}
		return env.Client.Delete(ctx, &list.Items[0])
	}}
	start := time.Now()
	if result := harness.Check(quietTest{}, scenario, harness.WithTraceDir("")); result == nil || len(result.Findings) == 0 {
		return errors.New("the naive pruner was not caught")
	}
	fmt.Println(time.Since(start))
	return nil
}

func inNewProcess(ctx context.Context) (time.Duration, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	printed, err := exec.CommandContext(ctx, self, "-first-finding").Output()
	if err != nil {
		return 0, err
	}
	return time.ParseDuration(strings.TrimSpace(string(printed)))
}

type quietTest struct{}

func (quietTest) Helper()               {}
func (quietTest) Name() string          { return "first" }
func (quietTest) Cleanup(func())        {}
func (quietTest) Logf(string, ...any)   {}
func (quietTest) Errorf(string, ...any) {}
