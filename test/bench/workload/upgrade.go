package main

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/yaml"

	"github.com/racer/racer/harness"
)

// The scenarios here are three correct ways to upgrade some apps from release 1 to release 2.

//go:embed app.yaml
var appManifest string

// A bundle is the wanted objects, in the two forms that subjects use.
type bundle struct {
	untyped []*unstructured.Unstructured
	typed   []client.Object
}

// newBundle takes the objects of as many apps as it needs, in the manifest's order.
func newBundle(objects int, release string) bundle {
	var b bundle
	documents := strings.Split(appManifest, "\n---\n")
	for i := range objects {
		app := fmt.Sprint("shop-", i/len(documents))
		text := []byte(strings.NewReplacer("$APP", app, "$RELEASE", release).Replace(documents[i%len(documents)]))
		untyped := &unstructured.Unstructured{}
		utilruntime.Must(yaml.Unmarshal(text, untyped))
		typed, _, err := scheme.Codecs.UniversalDeserializer().Decode(text, nil, nil)
		utilruntime.Must(err)
		b.untyped, b.typed = append(b.untyped, untyped), append(b.typed, typed.(client.Object))
	}
	return b
}

func applying(objects int) harness.Scenario {
	return harness.Scenario{Setup: newBundle(objects, "1").apply, Subject: newBundle(objects, "2").apply}
}

func updating(objects int) harness.Scenario {
	return harness.Scenario{Setup: newBundle(objects, "1").update, Subject: newBundle(objects, "2").update}
}

func reconciling(objects int) harness.Scenario {
	return reconcilingTo(newBundle(objects, "1"), newBundle(objects, "2"), func() {})
}

// reconcilingTo gives a parent the installed objects, and a reconciler that wants others. It calls onPass before each pass.
func reconcilingTo(installed, wanted bundle, onPass func()) harness.Scenario {
	// Any kind will do for the parent, and a built-in one needs no CRD.
	parent := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "shop"}}
	return harness.Scenario{
		Given: []client.Object{parent},
		Setup: func(ctx context.Context, env *harness.Env) error {
			return installed.reconcile(ctx, env.Client, client.ObjectKeyFromObject(parent))
		},
		Reconciler: func(env *harness.Env) reconcile.Reconciler {
			return reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
				onPass()
				return reconcile.Result{}, wanted.reconcile(ctx, env.Client, request.NamespacedName)
			})
		},
	}
}

func (b bundle) apply(ctx context.Context, env *harness.Env) error {
	for _, o := range b.untyped {
		if err := env.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(o.DeepCopy()), client.FieldOwner("bench"), client.ForceOwnership); err != nil {
			return err
		}
	}
	return nil
}

func (b bundle) update(ctx context.Context, env *harness.Env) error {
	return b.createOrUpdate(ctx, env.Client, func(client.Object) error { return nil })
}

func (b bundle) reconcile(ctx context.Context, c client.Client, key client.ObjectKey) error {
	var parent corev1.ServiceAccount
	if err := c.Get(ctx, key, &parent); err != nil || !parent.DeletionTimestamp.IsZero() {
		return client.IgnoreNotFound(err)
	}
	return b.createOrUpdate(ctx, c, func(child client.Object) error {
		return controllerutil.SetControllerReference(&parent, child, c.Scheme())
	})
}

func (b bundle) createOrUpdate(ctx context.Context, c client.Client, adopt func(client.Object) error) error {
	for _, wanted := range b.typed {
		live, setContent := blankOf(wanted)
		_, err := controllerutil.CreateOrUpdate(ctx, c, live, func() error {
			setContent()
			live.SetLabels(labels.Merge(live.GetLabels(), wanted.GetLabels()))
			return adopt(live)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// blankOf returns an empty object of the same kind and name, and a function that gives it the wanted content.
func blankOf(wanted client.Object) (client.Object, func()) {
	name := metav1.ObjectMeta{Namespace: wanted.GetNamespace(), Name: wanted.GetName()}
	switch wanted := wanted.DeepCopyObject().(type) {
	case *appsv1.Deployment:
		live := &appsv1.Deployment{ObjectMeta: name}
		return live, func() { live.Spec = wanted.Spec }
	case *corev1.Service:
		live := &corev1.Service{ObjectMeta: name}
		return live, func() { live.Spec.Selector, live.Spec.Ports = wanted.Spec.Selector, wanted.Spec.Ports }
	case *corev1.ConfigMap:
		live := &corev1.ConfigMap{ObjectMeta: name}
		return live, func() { live.Data = wanted.Data }
	default:
		panic(fmt.Sprintf("app.yaml has a %T", wanted))
	}
}
