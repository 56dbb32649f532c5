package harness_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/informers"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

var byDefault = harness.WithProcesses(harness.Default)

// labelling writes to a map of labels, which is nil once the rival has removed the only one.
func labelling(run func(work func())) func(context.Context, client.Client, *corev1.ConfigMap) error {
	return func(ctx context.Context, c client.Client, o *corev1.ConfigMap) error {
		run(func() { o.Labels["app"] = "web" })
		return c.Update(ctx, o)
	}
}

func onAGoroutine(work func()) {
	var group sync.WaitGroup
	group.Go(work)
	group.Wait()
}

func TestAPanicOnAnyGoroutineIsAFinding(t *testing.T) {
	scenario := harness.Scenario{Given: given(configMap("web")), OnlyMoves: movesOf(reports.MoveDisown), Subject: func(ctx context.Context, env *harness.Env) error {
		return onWeb(func(ctx context.Context, env *harness.Env, web *corev1.ConfigMap) error {
			return labelling(onAGoroutine)(ctx, env.Client, web)
		})(ctx, env)
	}}
	result := explore(t, scenario, byDefault)
	wantKinds(t, result, reports.Panicked)
	wantWords(t, result.String(), "nil map", "worker_test.go", "rival", "GET")
	// A worker for this call gets past the first by being told its result.
	again, err := harness.Replay(t.Context(), scenario, result.Trace(0), byDefault)
	if err != nil {
		t.Fatal(err)
	}
	wantKinds(t, again, reports.Panicked)
}

func TestAPanicOrAnExitWithNoMoveIsInconclusive(t *testing.T) {
	for words, end := range map[string]func(){"broken at once": func() { panic("broken at once") }, "exit status 7": func() { os.Exit(7) }} {
		t.Run(words, func(t *testing.T) {
			wantInconclusive(t, explore(t, harness.Scenario{Subject: func(context.Context, *harness.Env) error {
				onAGoroutine(end)
				return nil
			}}, byDefault), words)
		})
	}
}

func TestAControllerMayTurnRecoveryOff(t *testing.T) {
	scenario := controlling(controller.Options{RecoverPanic: new(false)}, labelling(func(work func()) { work() }))
	scenario.OnlyMoves = movesOf(reports.MoveDisown)
	wantKinds(t, explore(t, scenario), reports.Panicked)
}

func TestAContextFromOutsideTheRunDoesNotEndTheTestBinary(t *testing.T) {
	outside, cancel := context.WithCancel(context.Background())
	defer cancel()
	scenario := controlling(controller.Options{}, func(_ context.Context, c client.Client, o *corev1.ConfigMap) error { return markSeen(outside, c, o) })
	wantInconclusive(t, explore(t, scenario, byDefault), "context")
}

func TestATrialInAWorkerLeavesAnOrdinaryManagerInTheTestsProcess(t *testing.T) {
	scenario, runs := controlling(controller.Options{}, markSeen), 0
	scenario.OnlyMoves, scenario.Reset = movesOf(reports.MoveCrash), func() { runs++ }
	if wantKinds(t, explore(t, scenario, byDefault)); runs == 0 {
		t.Error("no run was made here")
	}
}

func TestWorkersGiveTheSameReport(t *testing.T) {
	scenario, runs := mirror{unwatched: true, generated: true}.scenario("web"), 0
	scenario.OnlyMoves, scenario.Reset = movesOf(reports.MoveDelete, reports.MoveDefer, reports.MoveLostReply), func() { runs++ }
	there := explore(t, scenario, harness.WithProcesses(harness.On), harness.WithWorkers(2))
	if runs > 0 {
		t.Errorf("%d runs were made here", runs)
	}
	here := explore(t, scenario)
	purposes := ""
	for _, effort := range there.Effort {
		if effort.Runs > 0 && effort.CPUSeconds > 0 {
			purposes += effort.Purpose
		}
	}
	wantWords(t, purposes, "schedules", "controls", "confirming", "shrinking")
	here.Effort, there.Effort = nil, nil
	if diff := gocmp.Diff(here, there); diff != "" || len(here.Findings) == 0 {
		t.Errorf("%s\n%s", here, diff)
	}
}

func TestAWorkerIsNotUsedWhereItCouldServeAnotherScenario(t *testing.T) {
	for _, scenario := range map[string]harness.Scenario{"only": pruning(byVersion)} {
		if _, err := harness.Explore(t.Context(), scenario, harness.WithProcesses(harness.On)); err == nil {
			t.Error("want a call in a loop over a map refused")
		}
	}
	result := explore(t, harness.Scenario{Given: given(configMap(strings.ToLower(rand.Text()))), Subject: pruner(byVersion)}, harness.WithProcesses(harness.On))
	wantInconclusive(t, result, "other objects")
}

func TestWorkersThatSleepWithALockGetAVerdict(t *testing.T) {
	// The run that meets the lock is abandoned, and its workers with it.
	var current atomic.Pointer[sync.Mutex]
	scenario := controlling(controller.Options{MaxConcurrentReconciles: 2}, func(ctx context.Context, c client.Client, o *corev1.ConfigMap) error {
		turn := current.Load()
		turn.Lock()
		defer turn.Unlock()
		time.Sleep(time.Second)
		return cmp.Or(c.List(ctx, &corev1.ServiceList{}), markSeen(ctx, c, o))
	})
	scenario.Given, scenario.Reset = append(scenario.Given, configMap("db")), func() { current.Store(new(sync.Mutex)) }
	scenario.OnlyMoves = movesOf(reports.MoveDelete, reports.MoveDefer)
	wantKinds(t, explore(t, scenario))
}

func TestWorkersThatMeetAtALockOnlyAfterARestartGetAVerdict(t *testing.T) {
	var current atomic.Pointer[sync.Mutex]
	scenario := controlling(controller.Options{MaxConcurrentReconciles: 2}, func(ctx context.Context, c client.Client, o *corev1.ConfigMap) error {
		turn := current.Load()
		turn.Lock()
		defer turn.Unlock()
		return cmp.Or(c.List(ctx, &corev1.ServiceList{}), markSeen(ctx, c, o))
	})
	scenario.Change = func(ctx context.Context, env *harness.Env) error { return env.Client.Create(ctx, configMap("db")) }
	scenario.OnlyMoves, scenario.Reset = movesOf(reports.MoveCrash), func() { current.Store(new(sync.Mutex)) }
	wantKinds(t, explore(t, scenario))
}

func TestADeadlockUnderOneScheduleIsNamedAndTheSearchGoesOn(t *testing.T) {
	scenario := controlling(controller.Options{}, func(ctx context.Context, c client.Client, o *corev1.ConfigMap) error {
		err := markSeen(ctx, c, o)
		if err != nil && client.IgnoreNotFound(err) == nil {
			var lock sync.Mutex
			lock.Lock()
			sync.OnceFunc(lock.Lock)()
		}
		return err
	})
	scenario.OnlyMoves = movesOf(reports.MoveDelete, reports.MoveCrash)
	result := explore(t, scenario, byDefault)
	if wantInconclusive(t, result, "[delete ConfigMap default/web] before UPDATE", "sync.Mutex.Lock in ", "TestADeadlockUnderOneSchedule", "deadlock"); result.Coverage.Depth != 1 {
		t.Errorf("want the other schedules tried:\n%s", result)
	}

	// What then ends the search is not hidden behind that.
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result, err := harness.Explore(ctx, scenario, byDefault, harness.WithStatus(func(status harness.Status) {
		if status.Schedules >= result.Schedules && status.Left == 0 {
			cancel()
		}
	}))
	if err != nil {
		t.Fatal(err)
	}
	wantInconclusive(t, result, "interrupted")
	wantWords(t, strings.Join(result.Notes, "\n"), "deadlock")
}

func TestACallThatPollsWithALockIsNoDeadlock(t *testing.T) {
	waiter := func(ctx context.Context, env *harness.Env) error {
		var (
			once  sync.Once
			group sync.WaitGroup
		)
		for range 2 {
			group.Go(func() {
				once.Do(func() {
					for range 5 {
						_ = env.Client.Get(ctx, webKey, &corev1.ConfigMap{})
					}
				})
			})
		}
		group.Wait()
		return counting(1, client.MergeFromWithOptimisticLock{})(ctx, env)
	}
	wantKinds(t, explore(t, harness.Scenario{Given: given(configMap("web")), Subject: waiter, Instances: 2, VirtualTime: true, OnlyMoves: onlyOrders}))
}

func TestAPlainInformerWithNoResyncLetsTimePass(t *testing.T) {
	wantKinds(t, explore(t, harness.Scenario{Given: given(configMap("web")), VirtualTime: true, OnlyMoves: movesOf(reports.MoveDelete), Subject: func(ctx context.Context, env *harness.Env) error {
		factory := informers.NewSharedInformerFactory(env.Clientset, 0)
		factory.Core().V1().ConfigMaps().Informer()
		factory.Start(ctx.Done())
		factory.WaitForCacheSync(ctx.Done())
		time.Sleep(time.Minute)
		return pruner(byVersion)(ctx, env)
	}}))
}
