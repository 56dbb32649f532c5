//go:build unix

package cli_test

import (
	"context"
	"errors"
	"os"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

func pruner(name string, guarded bool, expect ...reports.Kind) harness.Scenario {
	return harness.Scenario{
		Name: name, Description: "lists, then deletes", Expect: expect,
		Given: []client.Object{&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "web", Labels: map[string]string{"app": "demo"}}}},
		Subject: func(ctx context.Context, env *harness.Env) error {
			var list corev1.ConfigMapList
			err := env.Client.List(ctx, &list, client.InNamespace("default"), client.MatchingLabels{"app": "demo"})
			for _, o := range list.Items {
				var guard client.Preconditions
				if guarded {
					guard = client.Preconditions{UID: &o.UID, ResourceVersion: &o.ResourceVersion}
				}
				err = errors.Join(err, client.IgnoreNotFound(env.Client.Delete(ctx, &o, guard)))
			}
			return err
		},
	}
}

// passing is a catalog in which all is as expected.
func passing() []harness.Scenario {
	realOnly := pruner("real-only", true)
	realOnly.Backend = harness.Envtest
	return []harness.Scenario{
		pruner("prune/by-name", false, reports.DeletedReplacement, reports.DeletedUnowned),
		pruner("prune/by-name-too", false, reports.DeletedReplacement, reports.DeletedUnowned),
		pruner("prune/guarded", true),
		realOnly,
	}
}

// troubled has a scenario for each way to go wrong. MENDED in the environment mends the flawed one.
func troubled() []harness.Scenario {
	return []harness.Scenario{
		{Name: "invalid"},
		{Name: "panics", Subject: func(context.Context, *harness.Env) error { panic("boom") }},
		pruner("flawed", os.Getenv("MENDED") != ""),
		pruner("overrated", true, reports.LostWrite),
		stateful(),
	}
}

// stateful panics if two workers run it at once.
func stateful() harness.Scenario {
	var running atomic.Int32
	scenario := pruner("stateful", true)
	prune := scenario.Subject
	scenario.Reset = func() {}
	scenario.Subject = func(ctx context.Context, env *harness.Env) error {
		defer running.Add(-1)
		if running.Add(1) > 1 {
			panic("two runs at once")
		}
		return prune(ctx, env)
	}
	return scenario
}
