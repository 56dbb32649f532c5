package harness_test

import (
	"context"
	"fmt"
	"log"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/harness"
)

// Prune deletes by name what it has listed, so it can hit an object that was recreated or disowned since.
func Prune(ctx context.Context, c client.Client) error {
	var list corev1.ConfigMapList
	if err := c.List(ctx, &list, client.MatchingLabels{"app": "demo"}); err != nil {
		return err
	}
	for _, orphan := range list.Items {
		if err := c.Delete(ctx, &orphan); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

func ExampleCheck() {
	_ = func(t *testing.T) {
		harness.Check(t, harness.Scenario{
			Given:   []client.Object{configMap("web")},
			Subject: func(ctx context.Context, env *harness.Env) error { return Prune(ctx, env.Client) },
		})
	}
}

func ExampleExplore() {
	result, err := harness.Explore(context.Background(), harness.Scenario{
		Given:   []client.Object{configMap("web")},
		Subject: func(ctx context.Context, env *harness.Env) error { return Prune(ctx, env.Client) },
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, finding := range result.Findings {
		fmt.Printf("%s %s: guard with the %s\n", finding.Kind, finding.Case.Schedule[0].Gap, finding.Fix.Guard)
	}
	// Output:
	// deleted-unowned before DELETE ConfigMap default/web: guard with the resourceVersion
	// deleted-replacement before DELETE ConfigMap default/web: guard with the uid
}

func ExampleReplay() {
	ctx := context.Background()
	found, err := harness.Explore(ctx, harness.Scenario{Given: []client.Object{configMap("web")}, Subject: pruner(unguarded)})
	if err != nil {
		log.Fatal(err)
	}
	// The trace holds the world, so the scenario needs only the mended subject.
	mended, err := harness.Replay(ctx, harness.Scenario{Subject: pruner(byVersion)}, found.Trace(0))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(found.Verdict, "then", mended.Verdict)
	// Output: violated then clean
}

func ExampleScenario_reconciler() {
	result, err := harness.Explore(context.Background(), harness.Scenario{
		Given: []client.Object{configMap("web")},
		Reconciler: func(env *harness.Env) reconcile.Reconciler {
			return reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
				// A new name on every try: a lagging cache makes this create two.
				var children corev1.SecretList
				if err := env.Client.List(ctx, &children); err != nil || len(children.Items) > 0 {
					return reconcile.Result{}, err
				}
				child := &corev1.Secret{}
				child.GenerateName, child.Namespace = request.Name+"-", request.Namespace
				return reconcile.Result{}, env.Client.Create(ctx, child)
			})
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Kinds())
	// Output: [duplicated]
}

func ExampleSelector() {
	result, err := harness.Explore(context.Background(), harness.Scenario{
		Given:   []client.Object{configMap("web")},
		Subject: pruner(byVersion),
		Protect: []harness.Selector{{Kind: "ConfigMap", Name: "w*"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Findings[0].Title, "- no race needed:", result.Findings[0].NoRace)
	// Output: deleted a protected object - no race needed: true
}

func ExampleWithRuns() {
	scenario := harness.Scenario{Given: []client.Object{configMap("web")}, Subject: pruner(byVersion)}
	result, err := harness.Explore(context.Background(), scenario, harness.WithRuns(100))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Verdict, "after", result.Schedules, "schedules")
	// Output: clean after 100 schedules
}
