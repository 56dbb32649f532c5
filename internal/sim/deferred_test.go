package sim_test

import (
	"context"
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	mt "github.com/racer/racer/internal/model/modeltest"
	"github.com/racer/racer/internal/sim"
	"github.com/racer/racer/internal/sim/gate"
	st "github.com/racer/racer/internal/sim/simtest"
	"github.com/racer/racer/internal/terms"
)

// persistent is a controller that makes many futile writes for each state that it hears of.
func persistent(write func(ctx context.Context, c *model.Clients, n int)) func(context.Context, *model.Clients) error {
	return func(ctx context.Context, c *model.Clients) error {
		gate.SessionOf(ctx).Announce(gate.Traits{Resident: true})
		maps := c.Clientset.CoreV1().ConfigMaps("default")
		list, err := maps.List(ctx, metav1.ListOptions{ResourceVersion: "0"})
		if err != nil {
			return err
		}
		events, err := maps.Watch(ctx, metav1.ListOptions{ResourceVersion: list.ResourceVersion})
		if err != nil {
			return err
		}
		defer events.Stop()
		for open := true; open; _, open = <-events.ResultChan() {
			for n := range 6 {
				write(ctx, c, n)
			}
		}
		return ctx.Err()
	}
}

// restartStale runs the controller through three steps, and restarts it with a cache from before them.
func restartStale(t *testing.T, controller func(context.Context, *model.Clients) error) *sim.Run {
	t.Helper()
	worker, err := sim.NewWorker(t.Context(), &model.Scenario{
		Backend: backend.Fake, Scheme: scheme.Scheme, Attempts: 3, MaxCalls: 1000, Timeout: time.Minute, VirtualTime: true, Subjects: st.Function(controller),
		Step: func(ctx context.Context, access model.Access, n int) error {
			c, err := access.Clients(rest.ImpersonationConfig{})
			if err != nil {
				return err
			}
			return c.Live.Create(ctx, st.ConfigMap("step-"+strconv.Itoa(n)))
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer worker.Close()
	world, err := worker.Seed(t.Context(), model.World{Given: mt.Given(mt.Object("web")), Steps: []string{"a", "b", "c"}})
	if err != nil {
		t.Fatal(err)
	}
	move := model.Move{Kind: terms.MoveStaleRead, Variant: model.AfterRestart, Target: kube.Ref{Kind: "ConfigMap"}, Count: 1}
	run, err := worker.Run(t.Context(), world, sim.Plan{Schedule: model.Schedule{{Move: move}}})
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func TestACacheThatBeginsStaleShowsEachStateToAControllerThatCircles(t *testing.T) {
	run := restartStale(t, persistent(func(ctx context.Context, c *model.Clients, _ int) {
		_ = c.Live.Create(ctx, st.ConfigMap("web"))
	}))
	alone := 0
	for i, step := range run.Steps {
		if step.Attempt == 2 && step.Verb == terms.Deliver && run.Steps[i-1].Verb != terms.Deliver {
			alone++
		}
	}
	if alone != 3 {
		t.Errorf("it got to act on %d of 3 old states: %s", alone, st.Calls(run.History))
	}
}

func TestAFightThatLastsOnlyWhileTheCacheIsHeldBackIsNoCycle(t *testing.T) {
	run := restartStale(t, persistent(func(ctx context.Context, c *model.Clients, n int) {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web"}}
		if n%2 == 0 {
			_ = c.Live.Create(ctx, secret)
		} else {
			_ = c.Live.Delete(ctx, secret)
		}
	}))
	if run.Ending != model.Finished {
		t.Errorf("%s: %s", run.Detail, st.Calls(run.History))
	}
}
