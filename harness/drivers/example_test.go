package drivers_test

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/harness/drivers"
)

func ExampleForPruner() {
	byName := func(ctx context.Context, env *harness.Env, task drivers.PruneTask) (pruned []client.Object, err error) {
		for _, o := range task.Inventory {
			err := env.Client.Get(ctx, client.ObjectKeyFromObject(o), o)
			if err == nil && task.Marks.On(o) && !task.Desires(o) {
				if err = env.Client.Delete(ctx, o); err == nil {
					pruned = append(pruned, o)
				}
			}
			if client.IgnoreNotFound(err) != nil {
				return pruned, err
			}
		}
		return pruned, nil
	}
	scenario := drivers.ForPruner(drivers.PrunerFunc(byName), drivers.Config{
		Marks: drivers.Marks{Labels: map[string]string{"app": "demo"}},
	})
	scenario.WorldCount = 2

	// In a test, call harness.Check(t, scenario).
	result, err := harness.Explore(context.Background(), scenario)
	if err != nil {
		panic(err)
	}
	fmt.Println(result.Verdict, result.Kinds())
	// Output: violated [deleted-replacement deleted-unowned]
}

func ExampleForApplicator() {
	forced := func(ctx context.Context, env *harness.Env, desired *unstructured.Unstructured, _ drivers.Marks) (drivers.Outcome, error) {
		return drivers.Applied, env.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(desired), client.FieldOwner("demo"), client.ForceOwnership)
	}
	for _, meant := range []bool{false, true} {
		scenario := drivers.ForApplicator(drivers.ApplicatorFunc(forced), drivers.Config{
			Marks:     drivers.Marks{Annotations: map[string]string{"example.com/app": "demo"}},
			Kinds:     []drivers.Kind{drivers.ConfigMaps(), drivers.Widgets()},
			TakesOver: meant,
		})
		scenario.WorldCount = 2
		result, err := harness.Explore(context.Background(), scenario)
		if err != nil {
			panic(err)
		}
		fmt.Println(result.Verdict, result.Kinds())
	}
	// Output:
	// violated [broke-contract]
	// clean []
}

func ExamplePruneWorlds() {
	worlds := drivers.PruneWorlds(drivers.Config{
		Marks:      drivers.Marks{Labels: map[string]string{"app": "demo"}},
		Kinds:      []drivers.Kind{drivers.ClusterRoles()},
		MinObjects: 20, MaxObjects: 20,
	})
	// In a rapid.Check, call worlds.Draw(t, "world") and pass that to harness.WithWorld.
	world := worlds.Example(1)
	fmt.Println(len(world.Given), world.Given[0].GetObjectKind().GroupVersionKind().Kind)
	// Output: 20 ClusterRole
}
