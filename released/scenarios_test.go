package released_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// scenarios stands for a user's program, written against the releases. Add to
// it, but change nothing: the stored files name these scenarios and their calls.
func scenarios() []harness.Scenario {
	web := []client.Object{configMap()}
	held := []client.Object{configMap("example.com/first", finalizer, "example.com/last")}
	pod := &corev1.Pod{ObjectMeta: meta("web"), Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "web"}}}}
	child := &corev1.Secret{ObjectMeta: meta("child")}
	child.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "web"}}

	var all []harness.Scenario
	add := func(name string, move reports.MoveKind, scenario harness.Scenario) {
		scenario.Name, scenario.OnlyMoves = name, []reports.MoveKind{move}
		all = append(all, scenario)
	}
	add("recreate", reports.MoveRecreate, harness.Scenario{Given: []client.Object{pod}, Subject: patchStatus})
	add("stranger", reports.MoveRecreateStranger, harness.Scenario{Given: web, Subject: pruneByName})
	add("delete", reports.MoveDelete, harness.Scenario{Given: web, Subject: onWeb(apply)})
	add("terminate", reports.MoveTerminate, harness.Scenario{Given: web, Subject: onWeb(overwrite)})
	add("create", reports.MoveCreate, harness.Scenario{Subject: assumeTheName})
	add("disown", reports.MoveDisown, harness.Scenario{Given: web, Subject: pruneByName})
	add("edit", reports.MoveEdit, harness.Scenario{Given: web, Subject: onWeb(overwrite)})
	add("gives-up", reports.MoveEdit, harness.Scenario{Given: web, Subject: onWeb(deleteOrGiveUp)})
	add("two-moves", reports.MoveEdit, harness.Scenario{Given: web, Subject: onWeb(overwriteOnRetry)})
	add("list-add", reports.MoveListAdd, harness.Scenario{Given: held, Subject: onWeb(releaseByMerge)})
	add("list-remove", reports.MoveListRemove, harness.Scenario{Given: held, Subject: onWeb(releaseByMerge)})
	add("list-shift", reports.MoveListShift, harness.Scenario{Given: held, Subject: onWeb(releaseByIndex)})
	add("stale-read", reports.MoveStaleRead, harness.Scenario{Given: web, Reconciler: reconciler(ensureChild)})
	add("never-settles", reports.MoveDelete, harness.Scenario{Given: web, Reconciler: reconciler(onWeb(countPasses))})
	for _, fault := range []reports.MoveKind{reports.MoveServerError, reports.MoveThrottle, reports.MoveTimeout, reports.MoveLostReply, reports.MoveCrash} {
		add(string(fault), fault, harness.Scenario{Subject: useScratch, Faults: true})
	}
	add("custom", reports.MoveCustom, harness.Scenario{
		Given: web, Subject: pruneIfUnused,
		Moves:  []harness.Move{{Name: "start using web", Do: onWeb(use)}},
		Checks: []harness.Invariant{{Name: "what is in use stays", Holds: usedStays}},
	})
	add("collect", reports.MoveCollect, harness.Scenario{
		Given: []client.Object{configMap(), child}, Subject: deleteThenBackUp, CollectorInGaps: true,
		Checks: []harness.Invariant{{Name: "there is a backup", Holds: backedUp}},
	})
	add("crd-and-input", reports.MoveRecreateStranger, harness.Scenario{
		CRDs: []*apiextensionsv1.CustomResourceDefinition{widgetCRD()}, Given: []client.Object{widget("big")}, Input: "big", Subject: pruneWidget,
	})
	add("strangers", reports.MoveRecreateStranger, harness.Scenario{
		Given: web, Subject: onWeb(countPasses), ProtectStrangers: true, Own: []harness.Selector{{Name: "web"}},
	})
	return slices.Concat(all, functionScenarios(), controllerScenarios())
}

const finalizer = "example.com/mine"

var ours = client.MatchingLabels{"app": "demo"}

func meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: "default", Name: name, Labels: map[string]string{"app": "demo"}}
}

func key(name string) client.ObjectKey { return client.ObjectKey{Namespace: "default", Name: name} }

func configMap(finalizers ...string) *corev1.ConfigMap {
	web := &corev1.ConfigMap{ObjectMeta: meta("web"), Data: map[string]string{"size": "small"}}
	web.Finalizers = finalizers
	return web
}

func asSeen(o client.Object) client.Preconditions {
	return client.Preconditions{UID: new(o.GetUID()), ResourceVersion: new(o.GetResourceVersion())}
}

type subject = func(context.Context, *harness.Env) error

// onWeb reads the ConfigMap "web" and, if it is there, hands it on.
func onWeb(write func(context.Context, client.Client, *corev1.ConfigMap) error) subject {
	return func(ctx context.Context, env *harness.Env) error {
		var web corev1.ConfigMap
		if err := env.Client.Get(ctx, key("web"), &web); err != nil {
			return client.IgnoreNotFound(err)
		}
		return write(ctx, env.Client, &web)
	}
}

func reconciler(pass subject) func(*harness.Env) reconcile.Reconciler {
	return func(env *harness.Env) reconcile.Reconciler {
		return reconcile.Func(func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
			return reconcile.Result{}, pass(ctx, env)
		})
	}
}

func pruneByName(ctx context.Context, env *harness.Env) error {
	var list corev1.ConfigMapList
	err := env.Client.List(ctx, &list, ours)
	for _, orphan := range list.Items {
		err = errors.Join(err, client.IgnoreNotFound(env.Client.Delete(ctx, &orphan)))
	}
	return err
}

func patchStatus(ctx context.Context, env *harness.Env) error {
	var pod corev1.Pod
	if err := env.Client.Get(ctx, key("web"), &pod); err != nil {
		return client.IgnoreNotFound(err)
	}
	patch := client.MergeFrom(pod.DeepCopy())
	pod.Status.Message = "seen"
	return env.Client.Status().Patch(ctx, &pod, patch)
}

func apply(ctx context.Context, c client.Client, web *corev1.ConfigMap) error {
	wanted := applycorev1.ConfigMap(web.Name, web.Namespace).WithData(map[string]string{"seen": "yes"})
	return c.Apply(ctx, wanted, client.FieldOwner("test"), client.ForceOwnership)
}

func overwrite(ctx context.Context, c client.Client, web *corev1.ConfigMap) error {
	web.ResourceVersion, web.Data["seen"] = "", "yes"
	return c.Update(ctx, web)
}

func overwriteOnRetry(ctx context.Context, c client.Client, web *corev1.ConfigMap) error {
	web.Data["seen"] = "yes"
	if c.Update(ctx, web) == nil {
		return nil
	}
	var again corev1.ConfigMap
	if err := c.Get(ctx, key("web"), &again); err != nil {
		return err
	}
	return overwrite(ctx, c, &again)
}

func assumeTheName(ctx context.Context, env *harness.Env) error {
	if err := client.IgnoreAlreadyExists(env.Client.Create(ctx, configMap())); err != nil {
		return err
	}
	return env.Client.Delete(ctx, configMap())
}

func deleteOrGiveUp(ctx context.Context, c client.Client, web *corev1.ConfigMap) error {
	_ = c.Delete(ctx, web, asSeen(web))
	return nil
}

func releaseByMerge(ctx context.Context, c client.Client, web *corev1.ConfigMap) error {
	patch := client.MergeFrom(web.DeepCopy())
	if !controllerutil.RemoveFinalizer(web, finalizer) {
		return nil
	}
	return c.Patch(ctx, web, patch)
}

func releaseByIndex(ctx context.Context, c client.Client, web *corev1.ConfigMap) error {
	i := slices.Index(web.Finalizers, finalizer)
	if i < 0 {
		return nil
	}
	return c.Patch(ctx, web, client.RawPatch(types.JSONPatchType, fmt.Appendf(nil, `[{"op":"remove","path":"/metadata/finalizers/%d"}]`, i)))
}

func ensureChild(ctx context.Context, env *harness.Env) error {
	var children corev1.SecretList
	if err := env.Client.List(ctx, &children, ours); err != nil || len(children.Items) > 0 {
		return err
	}
	child := &corev1.Secret{ObjectMeta: meta("")}
	child.GenerateName = "child-"
	return env.Client.Create(ctx, child)
}

func countPasses(ctx context.Context, c client.Client, web *corev1.ConfigMap) error {
	web.Data = map[string]string{"passes": web.Data["passes"] + "x"}
	return c.Update(ctx, web)
}

func useScratch(ctx context.Context, env *harness.Env) error {
	scratch := &corev1.Secret{ObjectMeta: meta("scratch-" + strings.ToLower(rand.Text()[:8]))}
	if err := env.Client.Create(ctx, scratch); err != nil {
		return err
	}
	return client.IgnoreNotFound(env.Client.Delete(ctx, scratch, asSeen(scratch)))
}

func use(ctx context.Context, c client.Client, _ *corev1.ConfigMap) error {
	return c.Create(ctx, &corev1.ServiceAccount{ObjectMeta: meta("user")})
}

func pruneIfUnused(ctx context.Context, env *harness.Env) error {
	var users corev1.ServiceAccountList
	if err := env.Client.List(ctx, &users, ours); err != nil || len(users.Items) > 0 {
		return err
	}
	return pruneByName(ctx, env)
}

func usedStays(run *harness.Run) error {
	var users corev1.ServiceAccountList
	if err := run.List(&users); err != nil || len(users.Items) == 0 {
		return err
	}
	return run.Get(key("web"), &corev1.ConfigMap{})
}

// deleteThenBackUp counts on being quicker than the garbage collector.
func deleteThenBackUp(ctx context.Context, env *harness.Env) error {
	if err := client.IgnoreNotFound(env.Client.Delete(ctx, configMap())); err != nil {
		return err
	}
	var child corev1.Secret
	if err := env.Client.Get(ctx, key("child"), &child); err != nil {
		return client.IgnoreNotFound(err)
	}
	return env.Client.Create(ctx, &corev1.Secret{ObjectMeta: meta("backup"), Data: child.Data})
}

func backedUp(run *harness.Run) error { return run.Get(key("backup"), &corev1.Secret{}) }

func widgetCRD() *apiextensionsv1.CustomResourceDefinition {
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: "widgets.example.com"},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: "example.com", Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Plural: "widgets", Kind: "Widget"},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: "v1", Served: true, Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object"}},
			}},
		},
	}
}

func widget(name string) *unstructured.Unstructured {
	o := &unstructured.Unstructured{}
	o.SetAPIVersion("example.com/v1")
	o.SetKind("Widget")
	o.SetNamespace("default")
	o.SetName(name)
	o.SetLabels(map[string]string{"app": "demo"})
	return o
}

func pruneWidget(ctx context.Context, env *harness.Env) error {
	var name string
	if err := env.Input(&name); err != nil {
		return err
	}
	o := widget(name)
	if err := env.Client.Get(ctx, key(name), o); err != nil || o.GetLabels()["app"] != "demo" {
		return client.IgnoreNotFound(err)
	}
	return env.Client.Delete(ctx, o)
}
