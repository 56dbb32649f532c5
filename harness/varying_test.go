package harness_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// claim updates one ConfigMap, and refuses one that is not ours.
func claim(ctx context.Context, env *harness.Env, name string) error {
	var o corev1.ConfigMap
	if err := env.Client.Get(ctx, keyOf(name), &o); err != nil {
		return err
	}
	if o.Labels["app"] != "demo" {
		return fmt.Errorf("%s is another's", name)
	}
	setData(&o, "claimed", "yes")
	return env.Client.Update(ctx, &o)
}

func TestToStopAtTheFirstErrorInAnyOrderIsNoRace(t *testing.T) {
	names := map[string]bool{"x": true, "y": true, "z": true}
	scenario := harness.Scenario{Given: given(configMap("x"), configMap("y"), configMap("z")), OnlyMoves: movesOf(reports.MoveDisown, reports.MoveDelete)}
	scenario.Subject = func(ctx context.Context, env *harness.Env) error {
		for name := range names {
			if err := claim(ctx, env, name); err != nil {
				return err
			}
		}
		return nil
	}
	if result := explore(t, scenario); len(result.Findings) > 0 || result.Schedules == 0 {
		t.Errorf("in the order of a map:\n%s", result)
	}
	scenario.Subject = func(ctx context.Context, env *harness.Env) error {
		group, ctx := errgroup.WithContext(ctx)
		for name := range names {
			group.Go(func() error { return claim(ctx, env, name) })
		}
		return group.Wait()
	}
	wantKinds(t, explore(t, scenario))
}

func TestANameFromTheClockNeitherHidesNorMakesARace(t *testing.T) {
	archiving := func(guard func(client.Object) client.Preconditions) harness.Scenario {
		return harness.Scenario{Given: given(configMap("web")), Subject: func(ctx context.Context, env *harness.Env) error {
			archive := &corev1.Secret{ObjectMeta: metaOf(fmt.Sprint("archive-", time.Now().UnixMilli()))}
			if err := env.Client.Create(ctx, archive); client.IgnoreAlreadyExists(err) != nil {
				return err
			}
			return pruner(guard)(ctx, env)
		}}
	}
	wantKinds(t, explore(t, archiving(byUID)), reports.DeletedUnowned)
	wantKinds(t, explore(t, archiving(byVersion)))
}

func TestWorkThatOnlyTheFirstRunDoesIsNoPass(t *testing.T) {
	pruned := false
	scenario := harness.Scenario{Given: given(configMap("web"), &corev1.Secret{ObjectMeta: metaOf("other")}), Subject: func(ctx context.Context, env *harness.Env) error {
		if err := env.Client.List(ctx, &corev1.SecretList{}); err != nil || pruned {
			return err
		}
		pruned = true
		return pruner(byUID)(ctx, env)
	}}
	wantInconclusive(t, explore(t, scenario), "Reset")
	scenario.Reset = func() { pruned = false }
	wantKinds(t, explore(t, scenario), reports.DeletedUnowned)
}

func TestAWriteAfterTheSubjectHasReturnedIsNoPass(t *testing.T) {
	result := explore(t, harness.Scenario{Given: given(configMap("web")), Subject: onWeb(func(ctx context.Context, env *harness.Env, web *corev1.ConfigMap) error {
		go func() {
			time.Sleep(time.Millisecond)
			_ = env.Client.Delete(context.WithoutCancel(ctx), web)
		}()
		return nil
	})})
	if result.Verdict == reports.Clean || !strings.Contains(result.String(), "DELETE") {
		t.Errorf("want no pass, and the call named:\n%s", result)
	}
}

func TestAProtectionThatCanPickNothingIsNoPass(t *testing.T) {
	protecting := func(selector harness.Selector) harness.Scenario {
		return harness.Scenario{Given: given(configMap("web")), Subject: pruner(byVersion), OnlyMoves: movesOf(reports.MoveDisown), Protect: []harness.Selector{selector}}
	}
	if _, err := harness.Explore(t.Context(), protecting(harness.Selector{Kind: "ConfgMap"})); err == nil || !strings.Contains(err.Error(), "ConfgMap") {
		t.Errorf("an unknown kind gives %v", err)
	}
	wantInconclusive(t, explore(t, protecting(harness.Selector{Name: "wbe"})), "picks no object")
	for _, spelling := range []string{"cm", "configmaps"} {
		wantKinds(t, explore(t, protecting(harness.Selector{Kind: spelling})), reports.BrokeContract)
	}
}
