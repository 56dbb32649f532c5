package controller

import (
	"context"
	"flag"
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	webv1 "github.com/racer/racer/examples/operator/api/v1"
	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

var schedules = flag.Int("schedules", 0, "fuzz this many schedules on the fake, in place of the one-move search")

func TestRaces(t *testing.T) {
	harness.Check(t, scenario(), harness.WithRuns(*schedules))
}

// A real server is slower, so it gets the likeliest schedules.
func TestRacesOnEnvtest(t *testing.T) {
	harness.Check(t, scenario(), harness.WithBackend(harness.Envtest), harness.WithRuns(100))
}

// The same scenario must catch the same reconciler once its deletes lose their preconditions.
func TestDeleteByNameIsCaught(t *testing.T) {
	flawed := scenario()
	flawed.Reconciler = func(env *harness.Env) reconcile.Reconciler {
		r := newReconciler(env)
		r.Client = deleteByName{r.Client}
		return r
	}
	flawed.Expect = []reports.Kind{reports.DeletedReplacement, reports.DeletedUnowned}
	harness.Check(t, flawed, harness.WithRuns(100))
}

type deleteByName struct{ client.Client }

func (c deleteByName) Delete(ctx context.Context, o client.Object, _ ...client.DeleteOption) error {
	return c.Client.Delete(ctx, o)
}

func scenario() harness.Scenario {
	site := newSite()
	return harness.Scenario{
		Reconciler: func(env *harness.Env) reconcile.Reconciler { return newReconciler(env) },
		Scheme:     newScheme(),
		CRDPaths:   []string{crdPath},
		Indexes:    []harness.Index{{Object: &corev1.ConfigMap{}, Field: controllerField, Extract: controllerUID}},
		Given:      []client.Object{site, oldPage(site), newDirectory()},
		Cluster:    func(ctx context.Context, env *harness.Env) error { return rollOut(ctx, env.Client) },

		StaleReads:      harness.On,
		Faults:          true,
		CollectorInGaps: true,

		Protect: []harness.Selector{{Kind: "ConfigMap", Name: directoryName, Fields: []string{"data.blog"}}},
		Checks:  []harness.Invariant{{Name: "ready unless a rival interferes", Holds: readyWithoutRival}},
	}
}

func newReconciler(env *harness.Env) *WebsiteReconciler {
	return &WebsiteReconciler{Client: env.Client, APIReader: env.APIReader, Scheme: env.Scheme, Recorder: env.Events}
}

// rollOut plays the Deployment controller.
func rollOut(ctx context.Context, c client.Client) error {
	var deployments appsv1.DeploymentList
	if err := c.List(ctx, &deployments); err != nil {
		return err
	}
	for _, d := range deployments.Items {
		if rolledOut(&d) {
			continue
		}
		n := *d.Spec.Replicas
		d.Status.ObservedGeneration = d.Generation
		d.Status.Replicas, d.Status.UpdatedReplicas, d.Status.ReadyReplicas, d.Status.AvailableReplicas = n, n, n, n
		if err := c.Status().Update(ctx, &d); err != nil {
			return err
		}
	}
	return nil
}

// readyWithoutRival says what the reconciler is for. Comparing runs cannot: one that did nothing would have no race.
func readyWithoutRival(run *harness.Run) error {
	for _, call := range run.Calls() {
		if call.Actor == reports.Rival {
			return nil
		}
	}
	var sites webv1.WebsiteList
	if err := run.List(&sites); err != nil {
		return err
	}
	for _, site := range sites.Items {
		if !meta.IsStatusConditionTrue(site.Status.Conditions, webv1.ConditionReady) {
			return fmt.Errorf("%s ends with the conditions %v", site.Name, site.Status.Conditions)
		}
	}
	return nil
}

const crdPath = "../../config/crd"

func newScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	utilruntime.Must(webv1.AddToScheme(scheme))
	return scheme
}

func newSite() *webv1.Website {
	return &webv1.Website{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "shop"},
		Spec:       webv1.WebsiteSpec{HTML: "Open", Replicas: 2},
	}
}

func oldPage(site *webv1.Website) *corev1.ConfigMap {
	owner := metav1.NewControllerRef(site, webv1.GroupVersion.WithKind("Website"))
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "shop-old", OwnerReferences: []metav1.OwnerReference{*owner}},
	}
}

func newDirectory() *corev1.ConfigMap {
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: directoryName},
		Data:       map[string]string{"blog": "/blog"},
	}
}
