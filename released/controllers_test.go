package released_test

import (
	"context"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// A pass is the work of a controller on one ConfigMap.
type pass func(context.Context, client.Client, *corev1.ConfigMap) error

// controllerScenarios runs most of its passes both as a reconciler and in a manager.
func controllerScenarios() []harness.Scenario {
	web := given(configMap())
	two := given(&corev1.ConfigMap{ObjectMeta: meta("api")}, configMap())
	enlarge := func(ctx context.Context, env *harness.Env) error { return resize(ctx, env.Client, "large") }
	deleteInForeground := func(ctx context.Context, env *harness.Env) error {
		return env.Client.Delete(ctx, configMap(), client.PropagationPolicy(metav1.DeletePropagationForeground))
	}

	var all []harness.Scenario
	add := func(name string, work, peer pass, scenario harness.Scenario) {
		asReconciler, asManager := scenario, scenario
		asReconciler.Name, asReconciler.Reconciler, asReconciler.For = "reconciler-"+name, work.reconciler, &corev1.ConfigMap{}
		asManager.Name, asManager.Manager = "manager-"+name, work.manager(1, &corev1.Secret{})
		if peer != nil {
			asReconciler.Peers = []harness.Peer{{Name: "scaler", Reconciler: peer.reconciler, For: &corev1.ConfigMap{}}}
			asManager.Peers = []harness.Peer{{Name: "scaler", Manager: peer.manager(1, &corev1.Secret{})}}
		}
		all = append(all, asReconciler, asManager)
	}
	add("edit", overwriteOnce, nil, harness.Scenario{Given: web, OnlyMoves: only(reports.MoveEdit)})
	add("panics", relabel, nil, harness.Scenario{Given: web, OnlyMoves: only(reports.MoveDisown)})
	add("lags", generateThenMark, nil, harness.Scenario{Given: web, OnlyMoves: only(reports.MoveDefer, reports.MoveStaleRead)})
	add("crash", markThenMirror, nil, harness.Scenario{Given: web, OnlyMoves: only(reports.MoveCrash), Faults: true})
	add("lost-reply", markThenMirror, nil, harness.Scenario{Given: web, OnlyMoves: only(reports.MoveLostReply), Faults: true})
	add("edit-unseen", markThenMirror, nil, harness.Scenario{
		Given: web, OnlyMoves: only(reports.MoveEdit, reports.MoveDefer, reports.MoveStaleRead), Checks: []harness.Invariant{neverMissesAnEarlierEdit},
		SubjectOnly: []harness.Selector{{Kind: "Secret"}, {Kind: "ConfigMap", Fields: []string{"metadata"}}},
	})
	add("late-write", generate, nil, harness.Scenario{Given: web, OnlyMoves: only(reports.MoveLateWrite), Faults: true})
	add("change", markThenMirror, nil, harness.Scenario{Given: web, Change: enlarge, OnlyMoves: only(reports.MoveServerError), Faults: true})
	add("change-and-crash", markThenMirror, nil, harness.Scenario{Given: web, Change: enlarge, OnlyMoves: only(reports.MoveCrash), Faults: true})
	add("instances", generate, nil, harness.Scenario{Given: web, Instances: 2, OnlyMoves: only(reports.MoveDefer), StaleReads: harness.Off})
	add("peer", appendOnce("a"), appendOnce("b"), harness.Scenario{Given: web, OnlyMoves: only(reports.MoveDefer), StaleReads: harness.Off})
	add("peer-lags", markSeen, generateThenMark, harness.Scenario{Given: web, OnlyMoves: only(reports.MoveDefer, reports.MoveStaleRead)})
	add("peer-crashes", markSeen, markThenMirror, harness.Scenario{Given: web, OnlyMoves: only(reports.MoveCrash), Faults: true})
	add("key-order", mirror, nil, harness.Scenario{Given: two, OnlyMoves: only(reports.MoveDefer, reports.MoveShuffle), Checks: []harness.Invariant{neverFirst("web")}})
	add("list-order", listNames, nil, harness.Scenario{Given: given(configMap(), childOfWeb("child"), childOfWeb("sibling")), OnlyMoves: only(reports.MoveShuffle)})

	return append(all, harness.Scenario{
		Name: "reconciler-slow-collector", Given: web, Reconciler: pass(mirror).reconciler, Change: deleteInForeground,
		OnlyMoves: only(reports.MoveCollect), CollectorInGaps: true,
	}, harness.Scenario{
		Name: "reconciler-slow-rollout", Given: web, Reconciler: pass(judgeTheRolloutOnce).reconciler,
		OnlyMoves: only(reports.MoveDefer), Workloads: true, StaleReads: harness.Off,
	}, harness.Scenario{
		Name: "manager-unwatched", Given: web, Manager: pass(mirror).manager(1), OnlyMoves: only(reports.MoveDelete), GarbageCollector: true,
	}, harness.Scenario{
		Name: "manager-workers", Given: two, Manager: pass(generateShared).manager(2), OnlyMoves: only(reports.MoveDefer),
		ManagerOptions: func(options *manager.Options) {
			options.Client.Cache = &client.CacheOptions{DisableFor: given(&corev1.Secret{})}
		},
	})
}

func (p pass) with(c client.Client) reconcile.Reconciler {
	return reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		var parent corev1.ConfigMap
		if err := c.Get(ctx, request.NamespacedName, &parent); err != nil {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
		return reconcile.Result{}, p(ctx, c, &parent)
	})
}

func (p pass) reconciler(env *harness.Env) reconcile.Reconciler { return p.with(env.Client) }

func (p pass) manager(workers int, owns ...client.Object) func(manager.Manager) error {
	return func(mgr manager.Manager) error {
		b := builder.ControllerManagedBy(mgr).For(&corev1.ConfigMap{}).WithOptions(controller.Options{MaxConcurrentReconciles: workers})
		for _, kind := range owns {
			b = b.Owns(kind)
		}
		return b.Complete(p.with(mgr.GetClient()))
	}
}

func annotate(ctx context.Context, c client.Client, parent *corev1.ConfigMap, name, value string) error {
	if parent.Annotations[name] == value {
		return nil
	}
	return c.Patch(ctx, parent, merge(`{"metadata":{"annotations":{%q:%q}}}`, name, value))
}

func overwriteOnce(ctx context.Context, c client.Client, parent *corev1.ConfigMap) error {
	if parent.Data["seen"] != "" || parent.Data == nil {
		return nil
	}
	return overwrite(ctx, c, parent)
}

// appendOnce does not notice that its letter has been overwritten.
func appendOnce(letter string) pass {
	return func(ctx context.Context, c client.Client, parent *corev1.ConfigMap) error {
		if parent.Annotations[letter] != "" {
			return nil
		}
		if err := appendToSize(letter)(ctx, c, parent); err != nil {
			return err
		}
		return annotate(ctx, c, parent, letter, "done")
	}
}

// mirror keeps a Secret beside the ConfigMap, even beside one that is being deleted.
func mirror(ctx context.Context, c client.Client, parent *corev1.ConfigMap) error {
	child := &corev1.Secret{ObjectMeta: meta(parent.Name)}
	_, err := controllerutil.CreateOrUpdate(ctx, c, child, func() error {
		child.Labels = map[string]string{"size": parent.Data["size"]}
		return controllerutil.SetControllerReference(parent, child, c.Scheme())
	})
	return err
}

func markThenMirror(ctx context.Context, c client.Client, parent *corev1.ConfigMap) error {
	if parent.Annotations["mirrored"] == parent.Data["size"] {
		return nil
	}
	if err := annotate(ctx, c, parent, "mirrored", parent.Data["size"]); err != nil {
		return err
	}
	return mirror(ctx, c, parent)
}

func generate(ctx context.Context, c client.Client, parent *corev1.ConfigMap) error {
	return generateWith(ctx, c, func(child *corev1.Secret) error {
		return controllerutil.SetControllerReference(parent, child, c.Scheme())
	})
}

// generateShared makes one Secret for all ConfigMaps.
func generateShared(ctx context.Context, c client.Client, _ *corev1.ConfigMap) error {
	return generateWith(ctx, c, func(*corev1.Secret) error { return nil })
}

func generateWith(ctx context.Context, c client.Client, prepare func(*corev1.Secret) error) error {
	var children corev1.SecretList
	if err := c.List(ctx, &children, ours); err != nil || len(children.Items) > 0 {
		return err
	}
	child := &corev1.Secret{ObjectMeta: meta("")}
	child.GenerateName = "child-"
	if err := prepare(child); err != nil {
		return err
	}
	return c.Create(ctx, child)
}

// generateThenMark wakes itself, perhaps before its cache shows the child.
func generateThenMark(ctx context.Context, c client.Client, parent *corev1.ConfigMap) error {
	if err := generate(ctx, c, parent); err != nil {
		return err
	}
	return annotate(ctx, c, parent, "generated", "yes")
}

func listNames(ctx context.Context, c client.Client, parent *corev1.ConfigMap) error {
	var children corev1.SecretList
	if err := c.List(ctx, &children, ours); err != nil {
		return err
	}
	var names []string
	for _, child := range children.Items {
		names = append(names, child.Name)
	}
	return annotate(ctx, c, parent, "children", strings.Join(names, " "))
}

// judgeTheRolloutOnce counts on the Deployment being ready by its next pass.
func judgeTheRolloutOnce(ctx context.Context, c client.Client, parent *corev1.ConfigMap) error {
	var deployment appsv1.Deployment
	switch err := c.Get(ctx, key(parent.Name), &deployment); {
	case apierrors.IsNotFound(err):
		deployment = appsv1.Deployment{ObjectMeta: meta(parent.Name), Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: ours},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: ours}, Spec: runningPod().Spec},
		}}
		if err := controllerutil.SetControllerReference(parent, &deployment, c.Scheme()); err != nil {
			return err
		}
		return c.Create(ctx, &deployment)
	case err != nil || parent.Annotations["rollout"] != "":
		return err
	case deployment.Status.ReadyReplicas == 0:
		return annotate(ctx, c, parent, "rollout", "failed")
	}
	return annotate(ctx, c, parent, "rollout", "done")
}
