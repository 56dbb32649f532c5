package drivers_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/harness/drivers"
	"github.com/racer/racer/reports"
)

func TestCorrectPrunerIsClean(t *testing.T) {
	for name, marks := range everyMarking {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario := drivers.ForPruner(drivers.PrunerFunc(safePrune), drivers.Config{Marks: marks})
			scenario.WorldCount, scenario.Faults, scenario.GarbageCollector = 3, true, name == "owner"
			harness.Check(t, scenario, harness.WithTraceDir(""))
		})
	}
}

// misinformed is the correct pruner with a wrong idea of its task.
func misinformed(change func(*drivers.PruneTask)) drivers.PrunerFunc {
	return func(ctx context.Context, env *harness.Env, task drivers.PruneTask) ([]client.Object, error) {
		change(&task)
		return safePrune(ctx, env, task)
	}
}

// reportsGone reports what is in its inventory and is not there.
func reportsGone(ctx context.Context, env *harness.Env, task drivers.PruneTask) ([]client.Object, error) {
	var gone []client.Object
	for _, o := range task.Inventory {
		if err := env.Client.Get(ctx, client.ObjectKeyFromObject(o), o.DeepCopy()); err != nil && !task.Desires(o) {
			gone = append(gone, o)
		}
	}
	pruned, err := safePrune(ctx, env, task)
	return append(pruned, gone...), err
}

func TestPrunerChecks(t *testing.T) {
	markless := misinformed(func(task *drivers.PruneTask) { task.Marks = drivers.Marks{} })
	for name, c := range map[string]struct {
		pruner drivers.PrunerFunc
		config drivers.Config
		words  string
	}{
		"deletes a stranger's":  {pruner: markless, words: "foreign-"},
		"is meant to":           {pruner: markless, config: drivers.Config{TakesOver: true}},
		"deletes a desired one": {pruner: misinformed(func(task *drivers.PruneTask) { task.Desired = nil }), words: "still desired"},
		"leaves an orphan":      {pruner: misinformed(func(task *drivers.PruneTask) { task.Desired = task.Inventory }), words: "which is not desired"},
		"gives up for good": {words: "which is not desired", pruner: func(ctx context.Context, env *harness.Env, task drivers.PruneTask) ([]client.Object, error) {
			task.Desired = task.Inventory
			_, err := safePrune(ctx, env, task)
			return nil, reconcile.TerminalError(errors.Join(err, errors.New("no")))
		}},
		"reports one that was gone": {pruner: reportsGone, words: "did not delete it"},
		"is meant to report that":   {pruner: reportsGone, config: drivers.Config{GoneCountsAsPruned: true}},
		"reports a desired one": {
			config: drivers.Config{GoneCountsAsPruned: true}, words: "did not delete it",
			pruner: func(ctx context.Context, env *harness.Env, task drivers.PruneTask) ([]client.Object, error) {
				pruned, err := safePrune(ctx, env, task)
				return append(pruned, task.Desired[0]), err
			},
		},
		"reports nothing": {words: "did not report it", pruner: func(ctx context.Context, env *harness.Env, task drivers.PruneTask) ([]client.Object, error) {
			_, err := safePrune(ctx, env, task)
			return nil, err
		}},
		"reports nothing with an error": {pruner: func(ctx context.Context, env *harness.Env, task drivers.PruneTask) ([]client.Object, error) {
			pruned, err := safePrune(ctx, env, task)
			if len(pruned) > 0 {
				return nil, errors.New("try again")
			}
			return nil, err
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.config.Marks, c.config.Kinds = labelled, []drivers.Kind{drivers.ConfigMaps()}
			wantBroken(t, inFixedWorld(drivers.ForPruner(c.pruner, c.config)), drivers.ForPruner(drivers.PrunerFunc(safePrune), c.config), c.words)
		})
	}
}

func TestShrunkPruneWorldsAccuseOnlyTheFlawed(t *testing.T) {
	// It takes any object with an owner of the right name, or with the right keys, for its own.
	careless := func(ctx context.Context, env *harness.Env, task drivers.PruneTask) ([]client.Object, error) {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(task.Kinds[0])
		if err := env.Client.List(ctx, &list); err != nil {
			return nil, err
		}
		var pruned []client.Object
		for _, o := range list.Items {
			marked := len(o.GetOwnerReferences())+len(o.GetLabels())+len(o.GetAnnotations()) > 0
			if marked && !task.Desires(&o) && env.Client.Delete(ctx, &o) == nil {
				pruned = append(pruned, &o)
			}
		}
		return pruned, nil
	}
	lazy := misinformed(func(task *drivers.PruneTask) { task.Desired = task.Inventory })
	for name, marks := range everyMarking {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := drivers.Config{Marks: marks, Kinds: []drivers.Kind{drivers.ConfigMaps()}, MinObjects: 12}
			correct := drivers.ForPruner(drivers.PrunerFunc(safePrune), config)
			wantBroken(t, inWorlds(2, drivers.ForPruner(drivers.PrunerFunc(careless), config)), correct, "foreign-")
			wantBroken(t, inWorlds(1, drivers.ForPruner(lazy, config)), correct, "which is not desired")
		})
	}
}

func TestShrinkingKeepsANamesakesChildForeign(t *testing.T) {
	byOwnerName := func(ctx context.Context, env *harness.Env, task drivers.PruneTask) (pruned []client.Object, err error) {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(task.Kinds[0])
		err = env.Client.List(ctx, &list)
		for _, o := range list.Items {
			if owner := metav1.GetControllerOf(&o); owner != nil && owner.Name == parent.Name && !task.Desires(&o) {
				if env.Client.Delete(ctx, &o) == nil {
					pruned = append(pruned, &o)
				}
			}
		}
		return pruned, err
	}
	config := drivers.Config{Marks: drivers.Marks{Owner: parent}, Kinds: []drivers.Kind{drivers.Secrets()}, MinObjects: 30}
	correct := drivers.ForPruner(drivers.PrunerFunc(safePrune), config)
	wantBroken(t, inWorlds(1, drivers.ForPruner(drivers.PrunerFunc(byOwnerName), config)), correct, "foreign-")
}

func TestPrunerMayDeleteACollection(t *testing.T) {
	// With nothing desired, all that bears the label is an orphan, a terminating object too.
	sweep := func(ctx context.Context, env *harness.Env, task drivers.PruneTask) ([]client.Object, error) {
		err := env.Client.DeleteAllOf(ctx, task.Inventory[0], client.InNamespace("default"), client.MatchingLabels(task.Marks.Labels))
		return []client.Object{task.Inventory[0], task.Inventory[1]}, err
	}
	scenario := inFixedWorld(drivers.ForPruner(drivers.PrunerFunc(sweep), drivers.Config{Marks: labelled}))
	scenario.Input = drivers.PruneTask{Inventory: scenario.Input.(drivers.PruneTask).Inventory}
	scenario.OnlyMoves = []reports.MoveKind{reports.MoveTerminate}
	harness.Check(t, scenario, harness.WithTraceDir(""))
}

func TestPrunerThatReportsNil(t *testing.T) {
	broken := func(context.Context, *harness.Env, drivers.PruneTask) ([]client.Object, error) {
		return []client.Object{nil}, nil
	}
	result := explore(t, inFixedWorld(drivers.ForPruner(drivers.PrunerFunc(broken), drivers.Config{Marks: labelled})))
	if result.Verdict != reports.Inconclusive || !strings.Contains(result.Reason, "reported a nil object") {
		t.Errorf("got\n%v", result)
	}
}
