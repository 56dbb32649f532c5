package harness_test

import (
	"context"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/racer/racer/harness"
	engine "github.com/racer/racer/internal/search"
	"github.com/racer/racer/reports"
)

func TestADeploymentHasPodsForWhoeverComesToLookAtThem(t *testing.T) {
	// It looks only after an error, so undisturbed it seems to have no use for pods.
	var found atomic.Int32
	scenario := harness.Scenario{
		Given: given(configMap("web")), OnlyMoves: movesOf(reports.MoveServerError),
		Reconciler: reconcilerOf(func(ctx context.Context, env *harness.Env) error {
			d := deployment()
			if env.Client.Get(ctx, webKey, d) != nil {
				return env.Client.Create(ctx, d)
			}
			if d.Status.ReadyReplicas == 0 || d.Labels["ready"] != "" {
				return nil
			}
			d.Labels = map[string]string{"ready": "true"}
			err := env.Client.Update(ctx, d)
			if pods := (&corev1.PodList{}); err != nil && env.Client.List(ctx, pods) == nil {
				found.Add(int32(len(pods.Items)))
			}
			return err
		}),
	}
	if wantKinds(t, explore(t, scenario, harness.WithProcesses(harness.Off))); found.Load() == 0 {
		t.Error("it never saw a pod")
	}
}

func TestAFindingIsToldWithThePodsThatItsSearchLeftOut(t *testing.T) {
	var revisions atomic.Int32
	scenario := harness.Scenario{
		Given: given(configMap("web")), OnlyMoves: movesOf(reports.MoveServerError),
		Reconciler: reconcilerOf(func(ctx context.Context, env *harness.Env) error {
			d := deployment()
			if env.Client.Get(ctx, webKey, d) != nil {
				return env.Client.Create(ctx, d)
			}
			if container := &d.Spec.Template.Spec.Containers[0]; d.Status.ReadyReplicas > 0 && container.Image != "app:2" {
				container.Image = "app:2"
				_ = env.Client.Update(ctx, d)
			} else if d.Status.ObservedGeneration == 2 && d.Annotations["deployment.kubernetes.io/revision"] == "1" {
				// Only a rollout with no ReplicaSets leaves that as it was.
				revisions.Add(1)
			}
			return nil
		}),
	}
	result := explore(t, scenario, harness.WithAllSteps(), harness.WithProcesses(harness.Off))
	wantKinds(t, result, reports.Unfinished)
	if wantWords(t, result.String(), "ReplicaSet"); revisions.Load() == 0 {
		t.Error("no run left the pods out")
	}
}

func TestAnEndStateIsRestartedInOnce(t *testing.T) {
	starts := func(reset func()) int32 {
		var count atomic.Int32
		scenario := mirror{}.scenario("web")
		register := scenario.Manager
		scenario.Manager = func(mgr manager.Manager) error {
			count.Add(1)
			return register(mgr)
		}
		scenario.OnlyMoves, scenario.Reset = movesOf(reports.MoveRecreate), reset
		wantKinds(t, explore(t, scenario, harness.WithProcesses(harness.Off), harness.WithWorkers(1)))
		return count.Load()
	}
	// What a mock holds is no part of that state.
	if plain, mocked := starts(nil), starts(func() {}); plain >= mocked {
		t.Errorf("the manager started %d times, and %d times with a mock", plain, mocked)
	}
}

func TestAShortBudgetIsNotSpentOnTheEditsOfOneObject(t *testing.T) {
	scenario := harness.Scenario{Given: given(large("web")), Subject: onWeb(func(ctx context.Context, env *harness.Env, web *corev1.ConfigMap) error {
		return client.IgnoreNotFound(env.Client.Delete(ctx, web))
	})}
	defer engine.AsIfLarge()()
	wantKinds(t, explore(t, scenario, harness.WithRuns(4)), reports.DeletedReplacement)
}
