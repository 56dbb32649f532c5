package controller

import (
	"context"
	"flag"
	"testing"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/harness"
)

var schedules = flag.Int("schedules", 150, "how many schedules each of the further searches tries, likeliest first; 0 is the whole one-move search")

func TestRaces(t *testing.T) {
	harness.Check(t, scenario())
}

// A real server is slower, so it gets fewer schedules.
func TestRacesOnEnvtest(t *testing.T) {
	harness.Check(t, scenario(), harness.WithBackend(harness.Envtest), harness.WithRuns(10))
}

func TestNewContent(t *testing.T) {
	harness.Check(t, newContent(), harness.WithRuns(*schedules))
}

func TestDeletion(t *testing.T) {
	s := scenario()
	s.Change = func(ctx context.Context, env *harness.Env) error { return env.Client.Delete(ctx, newSite()) }
	harness.Check(t, s, harness.WithRuns(*schedules))
}

// An old leader can still be at work when the new one starts.
func TestTwoLeaders(t *testing.T) {
	s := scenario()
	s.Instances = 2
	harness.Check(t, s, harness.WithRuns(*schedules))
}

func TestTheReconcilerAlone(t *testing.T) {
	s := scenario()
	s.Manager = nil
	s.Reconciler = func(env *harness.Env) reconcile.Reconciler {
		return &WebsiteReconciler{Client: env.Client, APIReader: env.APIReader, Scheme: env.Scheme, Recorder: env.Events}
	}
	s.Indexes = []harness.Index{{Object: &corev1.ConfigMap{}, Field: controllerField, Extract: controllerUID}}
	harness.Check(t, s, harness.WithRuns(*schedules))
}

func scenario() harness.Scenario {
	site := newSite()
	return harness.Scenario{
		Manager: func(mgr ctrl.Manager) error {
			return newReconciler(mgr).SetupWithManager(context.Background(), mgr)
		},
		Scheme:   newScheme(),
		CRDPaths: []string{"../../config/crd"},
		Given:    []client.Object{site, oldPage(site), newDirectory()},

		Protect: []harness.Selector{{Kind: "ConfigMap", Name: directoryName, Fields: []string{"data.blog"}}},
		Checks: []harness.Invariant{
			{Name: "ready unless a rival interferes", Holds: readyWithoutRival},
			{Name: "ready only for a spec that has rolled out", Holds: readyOnlyOnceServed},
			{Name: "no page is deleted while a pod mounts it", Holds: mountedPagesStay},
		},
	}
}

func newContent() harness.Scenario {
	s := scenario()
	s.Change = func(ctx context.Context, env *harness.Env) error {
		site := newSite()
		patch := client.MergeFrom(site.DeepCopy())
		site.Spec.HTML = "Closed"
		return env.Client.Patch(ctx, site, patch)
	}
	return s
}

func newReconciler(mgr ctrl.Manager) *WebsiteReconciler {
	return &WebsiteReconciler{
		Client: mgr.GetClient(), APIReader: mgr.GetAPIReader(), Scheme: mgr.GetScheme(), Recorder: mgr.GetEventRecorder("website"),
	}
}
