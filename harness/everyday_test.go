package harness_test

import (
	"context"
	"strconv"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

func keyOf(name string) client.ObjectKey { return client.ObjectKey{Namespace: "default", Name: name} }

func setData(o *corev1.ConfigMap, key, value string) {
	if o.Data == nil {
		o.Data = map[string]string{}
	}
	o.Data[key] = value
}

// perKey makes a reconciler of a function of the key's name.
func perKey(pass func(ctx context.Context, env *harness.Env, name string) error) func(*harness.Env) reconcile.Reconciler {
	return func(env *harness.Env) reconcile.Reconciler {
		return reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
			return reconcile.Result{}, pass(ctx, env, request.Name)
		})
	}
}

func movesOf(list ...reports.MoveKind) []reports.MoveKind { return list }

var callFailures = movesOf(reports.MoveServerError, reports.MoveThrottle, reports.MoveTimeout, reports.MoveLostReply)

func TestADeleteThatOnlyLeavesItTerminatingIsDamageToo(t *testing.T) {
	held := configMap("web")
	held.Finalizers = []string{"example.com/in-use"}
	scenario := harness.Scenario{Given: given(held), OnlyMoves: movesOf(reports.MoveDisown), Subject: pruner(byUID)}
	wantKinds(t, explore(t, scenario), reports.DeletedUnowned)
	scenario.Subject = pruner(byVersion)
	wantKinds(t, explore(t, scenario))
}

func TestACounterThatHeedsOnlyNumbersLosesAWrite(t *testing.T) {
	web := configMap("web")
	web.Data = map[string]string{"visits": "41"}
	visiting := func(options ...client.MergeFromOption) harness.Scenario {
		return harness.Scenario{Given: given(web), Subject: onWeb(func(ctx context.Context, env *harness.Env, web *corev1.ConfigMap) error {
			patch := client.MergeFromWithOptions(web.DeepCopy(), options...)
			if visits, err := strconv.Atoi(web.Data["visits"]); err == nil {
				web.Data["visits"] = strconv.Itoa(visits + 1)
			}
			return client.IgnoreNotFound(env.Client.Patch(ctx, web, patch))
		})}
	}
	wantKinds(t, explore(t, visiting()), reports.LostWrite)
	wantKinds(t, explore(t, visiting(client.MergeFromWithOptimisticLock{})))
}

// marking is a reconciler that does some work for "web" unless an annotation says that it has, and then writes that annotation.
func marking(isDone func(web *corev1.ConfigMap, mark string) bool, work func(context.Context, *harness.Env, *corev1.ConfigMap) (mark string, err error)) harness.Scenario {
	return harness.Scenario{
		Given: given(configMap("web")), OnlyMoves: movesOf(reports.MoveEdit),
		SubjectOnly: []harness.Selector{{Kind: "Secret"}, {Fields: []string{"metadata.annotations"}}},
		Reconciler: reconcilerOf(onWeb(func(ctx context.Context, env *harness.Env, web *corev1.ConfigMap) error {
			if mark, marked := web.Annotations["mark"]; marked && isDone(web, mark) {
				return nil
			}
			mark, err := work(ctx, env, web)
			if err != nil {
				return err
			}
			metav1.SetMetaDataAnnotation(&web.ObjectMeta, "mark", mark)
			return env.Client.Update(ctx, web)
		})),
	}
}

func TestToMarkANewerSpecAsDoneLeavesTheChildBehind(t *testing.T) {
	for refetches, want := range map[bool][]reports.Kind{true: kinds(reports.Unfinished), false: nil} {
		isCurrent := func(web *corev1.ConfigMap, mark string) bool { return mark == web.Data["size"] }
		wantKinds(t, explore(t, marking(isCurrent, func(ctx context.Context, env *harness.Env, web *corev1.ConfigMap) (string, error) {
			child := &corev1.Secret{ObjectMeta: metaOf("child")}
			_, err := controllerutil.CreateOrPatch(ctx, env.Client, child, func() error {
				child.Data = map[string][]byte{"size": []byte(web.Data["size"])}
				return nil
			})
			if err == nil && refetches {
				err = env.APIReader.Get(ctx, webKey, web)
			}
			return web.Data["size"], err
		})), want...)
	}
}

func TestAConflictOnRecordingAGeneratedNameMakesTwo(t *testing.T) {
	for name, want := range map[string][]reports.Kind{"": kinds(reports.Duplicated), "child": nil} {
		scenario := marking(func(*corev1.ConfigMap, string) bool { return true }, func(ctx context.Context, env *harness.Env, _ *corev1.ConfigMap) (string, error) {
			child := &corev1.Secret{ObjectMeta: metaOf(name)}
			child.GenerateName = "child-"
			err := env.Client.Create(ctx, child)
			return child.Name, client.IgnoreAlreadyExists(err)
		})
		scenario.StaleReads = harness.Off
		wantKinds(t, explore(t, scenario), want...)
	}
}

// finish marks the named ConfigMap. It takes any error of its read for "not there".
func finish(ctx context.Context, env *harness.Env, name string) error {
	var o corev1.ConfigMap
	if found := env.Client.Get(ctx, keyOf(name), &o) == nil; !found || o.Data["finished"] != "" {
		return nil
	}
	setData(&o, "finished", "yes")
	return env.Client.Update(ctx, &o)
}

func TestOnlyWhatWouldWakeAKeyMakesUpForAFailedCall(t *testing.T) {
	for name, c := range map[string]struct {
		handle func(error) (reconcile.Result, error)
		want   []reports.Kind
	}{
		// This is clean only since a read of a cache cannot fail.
		"the error":              {func(err error) (reconcile.Result, error) { return reconcile.Result{}, err }, nil},
		"a requeue":              {func(error) (reconcile.Result, error) { return reconcile.Result{RequeueAfter: time.Minute}, nil }, nil},
		"not another key's work": {func(error) (reconcile.Result, error) { return reconcile.Result{}, nil }, kinds(reports.Unfinished)},
		"not a requeue beside a terminal error": {func(err error) (reconcile.Result, error) {
			return reconcile.Result{RequeueAfter: time.Minute}, reconcile.TerminalError(err)
		}, kinds(reports.Unfinished)},
	} {
		t.Run(name, func(t *testing.T) {
			scenario := harness.Scenario{Given: given(configMap("one"), configMap("two")), Faults: true, OnlyMoves: callFailures}
			scenario.Reconciler = func(env *harness.Env) reconcile.Reconciler {
				return reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
					if err := finish(ctx, env, request.Name); err != nil {
						return c.handle(err)
					}
					return reconcile.Result{}, nil
				})
			}
			wantKinds(t, explore(t, scenario), c.want...)
		})
	}
}

func TestAStoredWriteCanEndInOtherErrorsThanATimeout(t *testing.T) {
	tidying := func(mayBeStored func(error) bool) harness.Scenario {
		return harness.Scenario{Faults: true, OnlyMoves: callFailures, Subject: func(ctx context.Context, env *harness.Env) error {
			if err := client.IgnoreAlreadyExists(env.Client.Create(ctx, configMap("probe"))); err != nil && !mayBeStored(err) {
				return reconcile.TerminalError(err)
			}
			return client.IgnoreNotFound(env.Client.Delete(ctx, configMap("probe")))
		}}
	}
	wantKinds(t, explore(t, tidying(apierrors.IsTimeout)), reports.Leaked)
	wantKinds(t, explore(t, tidying(func(error) bool { return true })))
}

func TestToDeleteByNameInEveryPassIsNoBlindWrite(t *testing.T) {
	retired := &corev1.Secret{ObjectMeta: metaOf("retired")}
	wantKinds(t, explore(t, harness.Scenario{Given: given(configMap("web"), retired), Reconciler: reconcilerOf(func(ctx context.Context, env *harness.Env) error {
		return client.IgnoreNotFound(env.Client.Delete(ctx, retired.DeepCopy()))
	})}))
}

func TestAReconcilerMeetsTheServersDefaults(t *testing.T) {
	wanted := func() *appsv1.Deployment {
		template := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: ours}, Spec: pod().Spec}
		return &appsv1.Deployment{ObjectMeta: metaOf("web"), Spec: appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: ours}, Template: template}}
	}
	deploying := func(same func(want, have any) bool) harness.Scenario {
		return harness.Scenario{Given: given(configMap("web")), OnlyMoves: movesOf(reports.MoveDelete), Reconciler: reconcilerOf(func(ctx context.Context, env *harness.Env) error {
			var have appsv1.Deployment
			err := env.Client.Get(ctx, webKey, &have)
			if apierrors.IsNotFound(err) {
				return env.Client.Create(ctx, wanted())
			}
			// Only a default keeps this from a panic.
			if err != nil || *have.Spec.Replicas == 1 && same(wanted().Spec.Template.Spec, have.Spec.Template.Spec) {
				return err
			}
			have.Spec.Template = wanted().Spec.Template
			have.Spec.Template.Annotations = map[string]string{"rollout": strconv.FormatInt(have.Generation, 10)}
			return env.Client.Update(ctx, &have)
		})}
	}
	wantKinds(t, explore(t, deploying(equality.Semantic.DeepEqual)), reports.NeverSettles)
	wantKinds(t, explore(t, deploying(equality.Semantic.DeepDerivative)))
}

// pruningAndWaiting deletes "web" if it is ours, and polls until that has gone.
func pruningAndWaiting(guard func(client.Object) client.Preconditions, policy metav1.DeletionPropagation) subject {
	return onWeb(func(ctx context.Context, env *harness.Env, web *corev1.ConfigMap) error {
		if web.Labels["app"] != "demo" {
			return nil
		}
		if err := env.Client.Delete(ctx, web, guard(web), client.PropagationPolicy(policy)); err != nil {
			return client.IgnoreNotFound(err)
		}
		return wait.PollUntilContextCancel(ctx, time.Millisecond, true, func(ctx context.Context) (bool, error) {
			var now corev1.ConfigMap
			err := env.APIReader.Get(ctx, webKey, &now)
			return now.UID != web.UID, client.IgnoreNotFound(err)
		})
	})
}

func TestAWaitAfterADeleteNeitherHidesNorMakesARace(t *testing.T) {
	scenario := harness.Scenario{Given: given(configMap("web")), Subject: pruningAndWaiting(byUID, metav1.DeletePropagationBackground)}
	wantKinds(t, explore(t, scenario), reports.DeletedUnowned)
	scenario.Subject = pruningAndWaiting(byVersion, metav1.DeletePropagationBackground)
	wantKinds(t, explore(t, scenario))
	// Only the collector ends this wait, and it does so within a pass.
	scenario.Subject, scenario.Reconciler, scenario.GarbageCollector = nil, reconcilerOf(pruningAndWaiting(byVersion, metav1.DeletePropagationOrphan)), true
	wantKinds(t, explore(t, scenario))
}
