package harness_test

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// slowly makes each run of the scenario take a second. The tests run it in a bubble, where that is exact and costs nothing.
func slowly(scenario harness.Scenario) harness.Scenario {
	scenario.Reset = func() { time.Sleep(time.Second) }
	return scenario
}

// hurried is a test with a deadline.
type hurried struct {
	spy
	deadline time.Time
}

func (h *hurried) Deadline() (time.Time, bool) { return h.deadline, true }

func TestCheckStopsBeforeItsTestsDeadline(t *testing.T) {
	for name, c := range map[string]struct {
		scenario harness.Scenario
		want     []string
	}{
		"with a finding": {pruning(unguarded), []string{"deleted-unowned", "Saved"}},
		"with none":      {pruning(byVersion), []string{"deadline came before the search had ended", "would take about"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				test := &hurried{spy: spy{T: t}, deadline: time.Now().Add(25 * time.Second)}
				c.scenario.Given = append(c.scenario.Given, configMap("other"))
				harness.Check(test, slowly(c.scenario), harness.WithTraceDir(t.TempDir()))
				if over := time.Since(test.deadline); over > 0 {
					t.Errorf("it ran %s over", over)
				}
				wantWords(t, test.failures, c.want...)
			})
		})
	}
}

func TestAShortBudgetGoesToWhatNeedsNoRival(t *testing.T) {
	scenario := harness.Scenario{Given: given(configMap("web")), Faults: true, Subject: droppingErrors(pruner(unguarded))}
	result := explore(t, scenario, harness.WithRuns(3))
	if len(result.Findings) == 0 || slices.ContainsFunc(result.Findings, func(f reports.Finding) bool { return f.Takes != reports.TakesFault }) {
		t.Errorf("want only what a fault shows:\n%s", result)
	}
	var takes []reports.Takes
	for _, f := range explore(t, scenario).Findings {
		takes = append(takes, f.Takes)
	}
	if want := []reports.Takes{reports.TakesFault, reports.TakesEdit, reports.TakesRecreate}; !slices.Equal(slices.Compact(takes), want) {
		t.Errorf("the whole search reports what takes %v, want %v", takes, want)
	}
}

func TestFailOnSetsTheLeastThatFails(t *testing.T) {
	status := harness.Scenario{Given: given(pod()), Subject: patchingStatus(), OnlyMoves: movesOf(reports.MoveRecreate)}
	for _, c := range []struct {
		scenario harness.Scenario
		takes    reports.Takes
		loses    reports.Loses
		failing  []reports.Kind
	}{
		{pruning(unguarded), reports.TakesFault, "", nil},
		{pruning(unguarded), reports.TakesEdit, "", kinds(reports.DeletedUnowned)},
		{pruning(unguarded), reports.TakesRecreate, reports.LosesObject, kinds(reports.DeletedReplacement, reports.DeletedUnowned)},
		{status, "", reports.LosesData, nil},
		{status, "", reports.LosesStatus, kinds(reports.WroteReplacement)},
	} {
		result := explore(t, c.scenario, harness.WithFailOn(c.takes, c.loses))
		wantKinds(t, result, c.failing...)
		if len(result.Findings) == 0 {
			t.Errorf("what does not fail is not reported:\n%s", result)
		}
	}
}

func TestAFirstPageThatIsTakenForAllGetsANote(t *testing.T) {
	for name, c := range map[string]struct {
		limit        int64
		pages, noted bool
	}{"one page of two": {1, false, true}, "both pages": {1, true, false}, "one page of one": {5, false, false}} {
		result := explore(t, harness.Scenario{Given: given(configMap("a"), configMap("b")), OnlyMoves: movesOf(reports.MoveDelete), Subject: func(ctx context.Context, env *harness.Env) error {
			var list corev1.ConfigMapList
			err := env.Client.List(ctx, &list, ours, client.Limit(c.limit))
			if err == nil && c.pages && list.Continue != "" {
				err = env.Client.List(ctx, &list, ours, client.Limit(c.limit), client.Continue(list.Continue))
			}
			return err
		}})
		if strings.Contains(strings.Join(result.Notes, " "), "only the first page") != c.noted {
			t.Errorf("%s:\n%s", name, result)
		}
	}
}

func TestADurationIsABoundThatShrinkingShares(t *testing.T) {
	for _, budget := range []time.Duration{20 * time.Second, 40 * time.Second, 100 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			scenario := slowly(pruning(unguarded))
			for i := range 8 {
				scenario.Given = append(scenario.Given, configMap(fmt.Sprint("web-", i)))
			}
			began := time.Now()
			result := explore(t, scenario, harness.WithDuration(budget))
			if took := time.Since(began); took > budget+budget/10+time.Second || took < budget/2 || result.Verdict != reports.Violated {
				t.Errorf("with a budget of %s it took %s:\n%s", budget, took, result)
			}
		})
	}
}

func TestAWaitThatTheDurationCannotSitOutIsLeftUntried(t *testing.T) {
	never := func(_, _ *corev1.ConfigMap) bool { return false }
	scenario := harness.Scenario{Given: given(configMap("web")), Subject: deletingAndPolling(100*time.Millisecond, never), Timeout: time.Minute}
	for budget, want := range map[time.Duration]reports.Verdict{time.Minute: reports.Clean, time.Hour: reports.Violated} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			result := explore(t, scenario, harness.WithDuration(budget), harness.WithDepth(1), harness.WithFuzzing())
			left := result.Coverage.Left > 0 && strings.Contains(result.String(), "may wait for ever")
			if took := time.Since(began); took > budget || result.Verdict != want || left != (want == reports.Clean) {
				t.Errorf("with a budget of %s it took %s:\n%s", budget, took, result)
			}
		})
	}
}

func TestADurationTooShortForAVerdictNamesOneThatWillDo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		scenario := slowly(pruning(unguarded))
		result := explore(t, scenario, harness.WithDuration(5*time.Second))
		advice := regexp.MustCompile(`give the search (\S+) or more`).FindStringSubmatch(result.String())
		if advice == nil || result.Verdict != reports.Inconclusive {
			t.Fatal(result)
		}
		enough, err := time.ParseDuration(advice[1])
		if err != nil {
			t.Fatal(err)
		}
		if result = explore(t, scenario, harness.WithDuration(enough)); result.Schedules == 0 {
			t.Errorf("with a budget of %s:\n%s", enough, result)
		}
	})
}

func TestFailOnGoesByTheWorstThatACauseCosts(t *testing.T) {
	// The first object gets only a mark of the subject's own, and the second its data.
	scenario := harness.Scenario{Given: given(configMap("a"), configMap("b")), Faults: true, OnlyMoves: movesOf(reports.MoveServerError)}
	scenario.Reconciler = perKey(func(ctx context.Context, env *harness.Env, name string) error {
		patch := map[string]string{"a": `{"metadata":{"labels":{"seen":"yes"}}}`, "b": `{"data":{"size":"large"}}`}[name]
		_ = env.Client.Patch(ctx, configMap(name), client.RawPatch(types.MergePatchType, []byte(patch)))
		return nil
	})
	wantKinds(t, explore(t, scenario, harness.WithFailOn("", reports.LosesData)), reports.Unfinished)
}

func TestEachCauseIsToldOnceAndBeforeItIsConfirmed(t *testing.T) {
	var told []string
	result := explore(t, pruning(unguarded), harness.WithStatus(func(status harness.Status) {
		if status.Found != "" {
			told = append(told, status.Found)
			if status.Findings >= len(told) {
				t.Errorf("%s is told only once it is a finding", status.Found)
			}
		}
	}))
	if len(told) != len(result.Findings) {
		t.Errorf("told of %q for:\n%s", told, result)
	}
	wantWords(t, strings.Join(told, "\n"), "deleted-unowned DELETE ConfigMap", "with [recreate ConfigMap default/web]")
}

func TestEachFindingIsToldOnceItIsConfirmed(t *testing.T) {
	var told []string
	result := explore(t, pruning(unguarded), harness.WithStatus(func(status harness.Status) {
		if status.Confirmed != "" {
			if told = append(told, status.Confirmed); status.Findings != len(told) {
				t.Errorf("%q are counted as %d", told, status.Findings)
			}
		}
	}))
	if len(told) != len(result.Findings) {
		t.Errorf("told of %q for:\n%s", told, result)
	}
	wantWords(t, strings.Join(told, "\n"), "(deleted-unowned), ConfigMap default/web, at ", ". Fix: send the resourceVersion")
}

func TestADurationThatCutsTheDefaultSearchShortIsNoPass(t *testing.T) {
	baseline := filepath.Join(t.TempDir(), "baseline.json")
	known := &reports.Report{Scenarios: []*reports.Result{explore(t, pruning(unguarded))}}
	if err := reports.NewBaseline(known).Save(baseline); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		guard  func(client.Object) client.Preconditions
		budget time.Duration
		option harness.Option
		cut    bool
	}{
		"cut short":                {byVersion, 30 * time.Second, nil, true},
		"with only known findings": {unguarded, 30 * time.Second, harness.WithBaseline(baseline), true},
		"with a finding":           {unguarded, 30 * time.Second, nil, false},
		"fuzzing":                  {byVersion, 30 * time.Second, harness.WithFuzzing(), false},
		"out of runs first":        {byVersion, time.Hour, harness.WithRuns(3), false},
		"whole":                    {byVersion, time.Hour, harness.WithDepth(1), false},
	} {
		synctest.Test(t, func(t *testing.T) {
			scenario := slowly(pruning(c.guard))
			scenario.Given = append(scenario.Given, configMap("other"))
			result := explore(t, scenario, harness.WithDuration(c.budget), c.option)
			if strings.Contains(result.Reason, "time ran out") != c.cut || result.AsExpected() != (!c.cut && len(result.Findings) == 0) {
				t.Errorf("%s:\n%s", name, result)
			}
		})
	}
}

func TestASearchOfMinutesSaysSoUnasked(t *testing.T) {
	for perRun, want := range map[time.Duration]bool{9 * time.Second: true, time.Second / 2: false} {
		synctest.Test(t, func(t *testing.T) {
			scenario, told := pruning(byVersion), ""
			scenario.Reset = func() { time.Sleep(perRun) }
			explore(t, scenario, harness.WithStatus(harness.AnnounceIfLong("prune", func(line string) { told += line })))
			if strings.Contains(told, "to go") != want {
				t.Errorf("at %s a run it said %q", perRun, told)
			}
		})
	}
}

func TestTheRunsBeforeTheFirstScheduleAreTold(t *testing.T) {
	before := 0
	explore(t, pruning(byVersion), harness.WithStatus(func(status harness.Status) {
		if status.Schedules == 0 {
			before = status.Undisturbed
		}
	}))
	if before != 2 {
		t.Errorf("told of %d undisturbed runs", before)
	}
}
