package harness_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// keeping returns a manager that creates a child for the ConfigMap "web", and notes there what state says of it.
// It stops once that is "done".
func keeping[T client.Object](child func() T, watched bool, state func(T) string, moves ...reports.MoveKind) harness.Scenario {
	return harness.Scenario{Given: given(configMap("web")), OnlyMoves: moves, Manager: func(mgr manager.Manager) error {
		c, b := mgr.GetClient(), builder.ControllerManagedBy(mgr).For(&corev1.ConfigMap{})
		if watched {
			b = b.Watches(child(), &handler.EnqueueRequestForObject{})
		}
		return b.Complete(reconcile.Func(func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
			web, o := &corev1.ConfigMap{}, child()
			if err := c.Get(ctx, webKey, web); err != nil || web.Data["state"] == "done" {
				return reconcile.Result{}, client.IgnoreNotFound(err)
			}
			if err := c.Get(ctx, webKey, o); err != nil {
				return reconcile.Result{}, client.IgnoreAlreadyExists(c.Create(ctx, o))
			}
			if now := state(o); now != web.Data["state"] {
				setData(web, "state", now)
				return reconcile.Result{}, c.Update(ctx, web)
			}
			return reconcile.Result{}, nil
		}))
	}}
}

func doneIf(done bool) string { return map[bool]string{true: "done", false: "waiting"}[done] }

// wantReplayed fails unless there is one finding, of that kind and rank, whose story has the words and whose trace shows it again.
func wantReplayed(t *testing.T, scenario harness.Scenario, kind reports.Kind, takes reports.Takes, words ...string) {
	t.Helper()
	result := explore(t, scenario)
	if f := onlyFinding(t, result, kind); f.Takes != takes {
		t.Errorf("it takes %s, want %s", f.Takes, takes)
	}
	wantWords(t, result.String(), words...)
	again, err := harness.Replay(t.Context(), scenario, result.Trace(0))
	if err != nil {
		t.Fatal(err)
	}
	wantKinds(t, again, kind)
}

func TestAnEvictionWakesOnlyAControllerThatWatchesItsPod(t *testing.T) {
	nothing := func(*corev1.Pod) string { return "" }
	wantReplayed(t, keeping(pod, false, nothing, reports.MoveEvict), reports.NotWoken, reports.TakesFault, "evicts Pod default/web")
	wantKinds(t, explore(t, keeping(pod, true, nothing, reports.MoveEvict)))
}

func TestARestartedContainerIsNotReadyForAWhile(t *testing.T) {
	scenario := keeping(pod, true, func(p *corev1.Pod) string {
		return doneIf(slices.ContainsFunc(p.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return !c.Ready }))
	}, reports.MoveRestartContainer)
	scenario.Checks = []harness.Invariant{{Name: "it keeps serving", Holds: func(run *harness.Run) error {
		web := &corev1.ConfigMap{}
		if err := run.Get(webKey, web); err != nil || web.Data["state"] != "done" {
			return err
		}
		return errors.New("it gave up")
	}}}
	wantReplayed(t, scenario, reports.BrokeContract, reports.TakesFault, "has crashed, and is restarted")
}

func job() *batchv1.Job {
	spec := pod().Spec
	spec.RestartPolicy = corev1.RestartPolicyNever
	return &batchv1.Job{ObjectMeta: metaOf("web"), Spec: batchv1.JobSpec{BackoffLimit: new(int32(1)), Template: corev1.PodTemplateSpec{Spec: spec}}}
}

func TestAFailedJobIsNoFindingByItself(t *testing.T) {
	awaiting := func(done func(*batchv1.Job) bool) harness.Scenario {
		s := keeping(job, true, func(j *batchv1.Job) string { return doneIf(done(j)) }, reports.MoveFailJob)
		s.Checks = []harness.Invariant{{Name: "done means succeeded", Holds: func(run *harness.Run) error {
			web, j := &corev1.ConfigMap{}, &batchv1.Job{}
			if run.Get(webKey, web) == nil && run.Get(webKey, j) == nil && web.Data["state"] == "done" && j.Status.Succeeded == 0 {
				return errors.New("it has not")
			}
			return nil
		}}}
		return s
	}
	wantReplayed(t, awaiting(func(j *batchv1.Job) bool { return len(j.Status.Conditions) > 0 }), reports.BrokeContract, reports.TakesFault, "until the Job fails")
	wantKinds(t, explore(t, awaiting(func(j *batchv1.Job) bool { return j.Status.Succeeded > 0 })))
}

func TestSlowPodsShowAStatusInBetween(t *testing.T) {
	pair := func() *appsv1.Deployment {
		d := deployment()
		d.Spec.Replicas = new(int32(2))
		return d
	}
	counting := func(final func(*appsv1.Deployment) bool) harness.Scenario {
		return keeping(pair, true, func(d *appsv1.Deployment) string {
			if final(d) {
				return "done"
			}
			return fmt.Sprint(d.Status.ReadyReplicas, " ready")
		}, reports.MoveSlowPods)
	}
	givesUp := func(d *appsv1.Deployment) bool { return d.Status.UnavailableReplicas == 1 }
	wantReplayed(t, counting(givesUp), reports.Unfinished, reports.TakesNothing, "the states in between", "read Deployment default/web as step")
	wantKinds(t, explore(t, counting(func(*appsv1.Deployment) bool { return false })))
}

func TestAJobLivesForItsTimeAndIsMadeAgainOnce(t *testing.T) {
	scenario := keeping(func() *batchv1.Job {
		j := job()
		j.Spec.TTLSecondsAfterFinished = new(int32(7200))
		return j
	}, true, func(*batchv1.Job) string { return "" }, reports.MoveSlowPods)
	scenario.Checks = []harness.Invariant{{Name: "the first expires", Holds: func(run *harness.Run) error {
		var made []time.Time
		for _, call := range run.Calls() {
			for _, change := range call.Changes {
				if change.Object.Kind == "Job" && change.Before == nil {
					made = append(made, change.After.GetCreationTimestamp().Time)
				}
			}
		}
		if len(made) != 2 || made[1].Sub(made[0]).Round(time.Minute) != 2*time.Hour {
			return fmt.Errorf("the Jobs were made at %v", made)
		}
		return nil
	}}}
	wantKinds(t, explore(t, scenario))
}

func TestEachNamespaceHasItsAccountOnEitherBackend(t *testing.T) {
	account := func(ctx context.Context, env *harness.Env, namespace string) error {
		return env.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: "default"}, &corev1.ServiceAccount{})
	}
	old, fresh := &corev1.Namespace{}, &corev1.Namespace{}
	old.Name, fresh.Name = "old", "fresh"
	wantKinds(t, explore(t, harness.Scenario{
		Given: given(old), Workloads: true, GarbageCollector: true, Faults: true, OnlyMoves: movesOf(reports.MoveServerError), Attempts: 3,
		Subject: func(ctx context.Context, env *harness.Env) error {
			return errors.Join(account(ctx, env, "default"), client.IgnoreNotFound(env.Client.Delete(ctx, old.DeepCopy())),
				client.IgnoreAlreadyExists(env.Client.Create(ctx, fresh.DeepCopy())), account(ctx, env, "fresh"))
		},
		Checks: []harness.Invariant{{Name: "it goes with its namespace", Holds: func(run *harness.Run) error {
			if !slices.ContainsFunc(run.Calls(), func(c harness.Call) bool { return c.Actor == reports.Collector && c.Object.Kind == "ServiceAccount" }) {
				return errors.New("it stayed")
			}
			return nil
		}}},
	}, onBackend()))
}

func TestAStrangersPodRunsHoweverLateItIsAdopted(t *testing.T) {
	scenario := harness.Scenario{Given: given(configMap("web")), OnlyMoves: movesOf(reports.MoveCreate), Reconciler: reconcilerOf(onWeb(
		func(ctx context.Context, env *harness.Env, web *corev1.ConfigMap) error {
			p := pod()
			p.Spec.RestartPolicy = corev1.RestartPolicyNever
			_, err := controllerutil.CreateOrUpdate(ctx, env.Client, p, func() error { return controllerutil.SetControllerReference(web, p, env.Scheme) })
			if err != nil || web.Data["phase"] == string(p.Status.Phase) {
				return err
			}
			setData(web, "phase", string(p.Status.Phase))
			return env.Client.Update(ctx, web)
		}))}
	wantKinds(t, explore(t, scenario))
}

func TestALoopThatLooksUpOneThingIsNoWait(t *testing.T) {
	for name, c := range map[string]struct {
		pause time.Duration
		reads int
		ends  bool
	}{"a loop": {0, 20, false}, "a poll": {time.Millisecond, 20, true}, "a poll with no pause": {0, 200, true}} {
		t.Run(name, func(t *testing.T) {
			scenario := harness.Scenario{VirtualTime: true, OnlyMoves: movesOf(reports.MoveDelete), Subject: func(ctx context.Context, env *harness.Env) error {
				j := job()
				err := client.IgnoreAlreadyExists(env.Client.Create(ctx, j))
				for i := 0; i < c.reads && err == nil && j.Status.Succeeded == 0; i++ {
					err = env.Client.Get(ctx, webKey, j)
					time.Sleep(c.pause)
				}
				return client.IgnoreNotFound(err)
			}}
			scenario.Checks = []harness.Invariant{{Name: "the Job ends only for one that waits", Holds: func(run *harness.Run) error {
				j := &batchv1.Job{}
				if run.Get(webKey, j) == nil && j.Status.Succeeded > 0 != c.ends {
					return errors.New("it does not")
				}
				return nil
			}}}
			wantKinds(t, explore(t, scenario))
		})
	}
}
