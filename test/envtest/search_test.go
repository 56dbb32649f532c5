package envtest

import (
	"context"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/internal/controlplane"
	"github.com/racer/racer/reports"
)

func TestConfirmTellsRealFindingsFromTheFakes(t *testing.T) {
	confirmed := explore(t, named(t, "prune-recreated/by-name"), harness.WithConfirm())
	wantKinds(t, confirmed, reports.DeletedReplacement, reports.DeletedUnowned)
	for _, f := range confirmed.Findings {
		if f.Confirmation == nil || !f.Confirmation.Confirmed {
			t.Errorf("%s: %+v", f.ID, f.Confirmation)
		}
	}
	// Only the fake takes a pod with no containers.
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web", Labels: map[string]string{"app": "demo"}}}
	patchStatus := func(ctx context.Context, env *harness.Env) error {
		var web corev1.Pod
		if err := env.Client.Get(ctx, client.ObjectKeyFromObject(pod), &web); err != nil {
			return client.IgnoreNotFound(err)
		}
		patch := client.MergeFrom(web.DeepCopy())
		web.Status.Message = "seen"
		return env.Client.Status().Patch(ctx, &web, patch)
	}
	result := explore(t, harness.Scenario{Given: []client.Object{pod}, Subject: patchStatus}, harness.WithConfirm())
	wantKinds(t, result, reports.WroteReplacement)
	if c := result.Findings[0].Confirmation; c.Confirmed || !strings.Contains(c.Reason, "containers") {
		t.Errorf("got %+v", c)
	}
}

func TestFindingsSurviveTheDeathOfTheServer(t *testing.T) {
	stopAt := func(stop func(schedules, findings int) bool) harness.Option {
		stopped := false
		return harness.WithStatus(func(status harness.Status) {
			if !stopped && stop(status.Schedules, status.Findings) {
				stopped = true
				controlplane.StopShared()
			}
		})
	}
	flawed := named(t, "prune-recreated/by-name")
	flawed.Expect = nil
	result := explore(t, flawed, onEnvtest, harness.WithRuns(1000), stopAt(func(_, findings int) bool { return findings == 2 }))
	if len(result.Findings) != 2 || result.AsExpected() {
		t.Errorf("want both findings kept:\n%s", result)
	}
	wantWords(t, result.Reason, "API server")
	wantInconclusive(t, explore(t, named(t, "prune-recreated/uid-and-version"), onEnvtest, stopAt(func(schedules, _ int) bool { return schedules > 2 })), "API server")
}

// Such a client puts a channel into each request, which must stay in its bubble.
func TestAClientWithATimeoutWorksInVirtualTime(t *testing.T) {
	web := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web"}}
	wantKinds(t, explore(t, harness.Scenario{VirtualTime: true, Subject: func(ctx context.Context, env *harness.Env) error {
		config := rest.CopyConfig(env.Config)
		config.Timeout = time.Minute
		_, err := kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps(web.Namespace).Create(ctx, web, metav1.CreateOptions{})
		return client.IgnoreAlreadyExists(err)
	}}, onEnvtest))
}
