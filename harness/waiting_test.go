package harness_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

func deployment() *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: metaOf("web"), Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: ours},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: ours}, Spec: pod().Spec},
	}}
}

// deletingAndPolling deletes "web" if it is ours, and waits until gone says that it is.
func deletingAndPolling(interval time.Duration, gone func(seen, now *corev1.ConfigMap) bool) subject {
	return onWeb(func(ctx context.Context, env *harness.Env, web *corev1.ConfigMap) error {
		if err := env.Client.Delete(ctx, web, byVersion(web)); err != nil {
			return client.IgnoreNotFound(err)
		}
		return wait.PollUntilContextCancel(ctx, interval, true, func(ctx context.Context) (bool, error) {
			now := &corev1.ConfigMap{}
			err := env.Client.Get(ctx, webKey, now)
			return apierrors.IsNotFound(err) || gone(web, now), client.IgnoreNotFound(err)
		})
	})
}

func replaced(seen, now *corev1.ConfigMap) bool { return seen.UID != now.UID }

func TestTheRivalLetsGoForASubjectThatWaitsOnEitherBackend(t *testing.T) {
	result := explore(t, harness.Scenario{
		Given: given(configMap("web")), Subject: deletingAndPolling(time.Millisecond, replaced),
		OnlyMoves: []reports.MoveKind{reports.MoveTerminate, reports.MoveListAdd},
	}, onBackend())
	wantKinds(t, result)
	if len(result.Acquittals) > 0 || strings.Contains(result.String(), "waits for ever") {
		t.Errorf("no wait may have been endless:\n%s", result)
	}
}

func TestAnEndlessWaitIsAFindingUnlessASerialOrderHasItToo(t *testing.T) {
	never := func(_, _ *corev1.ConfigMap) bool { return false }
	// In virtual time, an hour between polls costs nothing.
	scenario := harness.Scenario{Given: given(configMap("web")), Subject: deletingAndPolling(time.Minute, never), VirtualTime: true}
	result := explore(t, scenario)
	wantKinds(t, result, reports.Unfinished)
	wantWords(t, result.String(), "waits for ever", "another UID")

	scenario.Subject = deletingAndPolling(time.Minute, replaced)
	scenario.Moves = []harness.Move{{Name: "hold it", Do: onWeb(func(ctx context.Context, env *harness.Env, web *corev1.ConfigMap) error {
		web.Finalizers = []string{"example.com/for-ever"}
		return env.Client.Update(ctx, web)
	})}}
	result = explore(t, scenario)
	wantKinds(t, result)
	wantWords(t, result.String(), "of the schedules the subject waits for ever")
}

func TestWorkloadsProgressForASubjectThatWatchesOnEitherBackend(t *testing.T) {
	result := explore(t, harness.Scenario{
		OnlyMoves: []reports.MoveKind{reports.MoveRecreate}, Given: given(deployment()),
		Checks: []harness.Invariant{{Name: "the pod runs", Holds: func(run *harness.Run) error {
			if !slices.ContainsFunc(run.Calls(), func(c harness.Call) bool { return c.Actor == reports.Workloads && c.Object.Kind == "Pod" }) {
				return apierrors.NewBadRequest("no pod")
			}
			return nil
		}}},
		Subject: func(ctx context.Context, env *harness.Env) error {
			events, err := env.Clientset.AppsV1().Deployments("default").Watch(ctx, metav1.ListOptions{})
			if err != nil {
				return err
			}
			defer events.Stop()
			for event := range events.ResultChan() {
				if event.Type != watch.Error && event.Object.(*appsv1.Deployment).Status.AvailableReplicas == 1 {
					return nil
				}
			}
			return ctx.Err()
		},
	}, onBackend())
	wantKinds(t, result)
}

func TestAStatusCanLagBehindItsSpec(t *testing.T) {
	// It scales up, and reports "ready" by the Deployment's condition.
	scaling := func(current func(*appsv1.Deployment) bool) harness.Scenario {
		return harness.Scenario{
			Given: given(configMap("web"), deployment()), Workloads: true, OnlyMoves: onlyOrders,
			Change: setting("size", func(*corev1.ConfigMap) string { return "large" }),
			Reconciler: reconcilerOf(onWeb(func(ctx context.Context, env *harness.Env, web *corev1.ConfigMap) error {
				d, replicas := &appsv1.Deployment{}, int32(1)
				if web.Data["size"] == "large" {
					replicas++
				}
				if err := env.Client.Get(ctx, webKey, d); err != nil || web.Data["ready"] == web.Data["size"] {
					return err
				}
				if *d.Spec.Replicas != replicas {
					d.Spec.Replicas = &replicas
					return env.Client.Update(ctx, d)
				}
				if d.Status.AvailableReplicas == 0 || !current(d) {
					return nil
				}
				web.Data["ready"] = web.Data["size"]
				env.Record(map[bool]string{true: "right", false: "early"}[d.Status.AvailableReplicas == replicas])
				return env.Client.Update(ctx, web)
			})),
			Checks: []harness.Invariant{{Name: "ready is not reported early", Holds: func(run *harness.Run) error {
				if slices.ContainsFunc(run.Attempts(), func(a harness.Attempt) bool { return slices.Contains(a.Output, "early") }) {
					return apierrors.NewBadRequest("it was")
				}
				return nil
			}}},
		}
	}
	wantKinds(t, explore(t, scaling(func(*appsv1.Deployment) bool { return true })), reports.BrokeContract)
	wantKinds(t, explore(t, scaling(func(d *appsv1.Deployment) bool { return d.Status.ObservedGeneration == d.Generation })))
}

func TestAReconcilersOwnTimerGetsToRunOut(t *testing.T) {
	// After a failure it does nothing until its pause is over.
	pausing := func(pause time.Duration, virtual bool) *reports.Result {
		return explore(t, harness.Scenario{
			Given: given(configMap("web")), Faults: true, OnlyMoves: []reports.MoveKind{reports.MoveServerError}, VirtualTime: virtual,
			Reconciler: func(env *harness.Env) reconcile.Reconciler {
				var until time.Time
				return reconcile.Func(func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
					if time.Now().After(until) && setting("seen", func(*corev1.ConfigMap) string { return "yes" })(ctx, env) != nil {
						until = time.Now().Add(pause)
					}
					return reconcile.Result{RequeueAfter: time.Second}, nil
				})
			},
		})
	}
	assumed := pausing(time.Minute, false)
	wantKinds(t, assumed)
	wantWords(t, assumed.String(), "Set VirtualTime")
	wantKinds(t, pausing(time.Minute, true))
	wantKinds(t, pausing(1000*time.Hour, true), reports.Unfinished)
}
