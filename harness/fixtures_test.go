package harness_test

import (
	"context"
	"flag"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

type subject = func(context.Context, *harness.Env) error

var (
	ours   = client.MatchingLabels{"app": "demo"}
	webKey = client.ObjectKey{Namespace: "default", Name: "web"}
)

// The tests whose names end in OnEitherBackend must pass on a real API server too.
// `make test-all` runs them again with -backend=envtest.
var backend = flag.String("backend", string(harness.Fake), "the API server of the tests that take either")

func onBackend() harness.Option { return harness.WithBackend(harness.Backend(*backend)) }

func metaOf(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Namespace: "default", Labels: map[string]string{"app": "demo"}}
}

func configMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metaOf(name), Data: map[string]string{"size": "small"}}
}

func given(objects ...client.Object) []client.Object { return objects }

func unguarded(client.Object) client.Preconditions { return client.Preconditions{} }

func byUID(o client.Object) client.Preconditions { return client.Preconditions{UID: new(o.GetUID())} }

func byVersion(o client.Object) client.Preconditions {
	return client.Preconditions{UID: new(o.GetUID()), ResourceVersion: new(o.GetResourceVersion())}
}

// pruner deletes our ConfigMaps, each with the guard.
func pruner(guard func(client.Object) client.Preconditions) subject {
	return func(ctx context.Context, env *harness.Env) error {
		var list corev1.ConfigMapList
		if err := env.Client.List(ctx, &list, ours); err != nil {
			return err
		}
		for i := range list.Items {
			if err := env.Client.Delete(ctx, &list.Items[i], guard(&list.Items[i])); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
		return nil
	}
}

func pruning(guard func(client.Object) client.Preconditions) harness.Scenario {
	return harness.Scenario{Name: "prune", Given: given(configMap("web")), Subject: pruner(guard)}
}

func droppingErrors(s subject) subject {
	return func(ctx context.Context, env *harness.Env) error {
		_ = s(ctx, env)
		return nil
	}
}

// onWeb reads the ConfigMap "web" and, if it is there, hands it on.
func onWeb(write func(context.Context, *harness.Env, *corev1.ConfigMap) error) subject {
	return func(ctx context.Context, env *harness.Env) error {
		var web corev1.ConfigMap
		if err := env.Client.Get(ctx, webKey, &web); err != nil {
			return client.IgnoreNotFound(err)
		}
		return write(ctx, env, &web)
	}
}

// setting updates one value of "web", with its version.
func setting(key string, value func(*corev1.ConfigMap) string) subject {
	return onWeb(func(ctx context.Context, env *harness.Env, web *corev1.ConfigMap) error {
		if web.Data == nil {
			web.Data = map[string]string{}
		}
		web.Data[key] = value(web)
		return env.Client.Update(ctx, web)
	})
}

func reconcilerOf(s subject) func(*harness.Env) reconcile.Reconciler {
	return func(env *harness.Env) reconcile.Reconciler {
		return reconcile.Func(func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
			return reconcile.Result{}, s(ctx, env)
		})
	}
}

func explore(t *testing.T, scenario harness.Scenario, options ...harness.Option) *reports.Result {
	t.Helper()
	result, err := harness.Explore(t.Context(), scenario, options...)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// wantKinds fails unless the search ran to its end with just these kinds of finding.
func wantKinds(t *testing.T, result *reports.Result, kinds ...reports.Kind) {
	t.Helper()
	slices.Sort(kinds)
	if !slices.Equal(result.Kinds(), kinds) || result.Reason != "" || len(kinds) == 0 && (result.Verdict != reports.Clean || result.Schedules == 0) {
		t.Fatalf("want the findings %v, got:\n%s", kinds, result)
	}
}

func wantInconclusive(t *testing.T, result *reports.Result, words ...string) {
	t.Helper()
	if result.Verdict != reports.Inconclusive || result.AsExpected() {
		t.Fatalf("want inconclusive, got:\n%s", result)
	}
	wantWords(t, result.Reason, words...)
}

func wantWords(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("want %q in:\n%s", word, text)
		}
	}
}
