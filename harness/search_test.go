package harness_test

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

var worlds = rapid.Custom(func(t *rapid.T) harness.World {
	var world harness.World
	for i := range rapid.IntRange(1, 6).Draw(t, "objects") {
		o := configMap(fmt.Sprint("web-", i))
		o.Annotations = map[string]string{"note": rapid.StringMatching("[a-z]{3}").Draw(t, "note")}
		world.Given = append(world.Given, o)
	}
	return world
})

// carelessRetry is safe until a second move comes during its retry.
func carelessRetry(ctx context.Context, env *harness.Env) error {
	if pruner(byVersion)(ctx, env) == nil {
		return nil
	}
	return pruner(unguarded)(ctx, env)
}

func stored(t *testing.T, result *reports.Result) string {
	t.Helper()
	all := []any{result}
	for i := range result.Findings {
		all = append(all, result.Trace(i))
	}
	data, err := json.MarshalIndent(all, "", " ")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestASecondMoveFallsInTheRetry(t *testing.T) {
	scenario := harness.Scenario{Given: given(configMap("web")), Subject: carelessRetry}
	wantKinds(t, explore(t, scenario))
	result := explore(t, scenario, harness.WithDepth(2))
	wantKinds(t, result, reports.DeletedReplacement, reports.DeletedUnowned)
	if result.Coverage.Depth != 2 || len(result.Findings[0].Case.Schedule) != 2 {
		t.Errorf("want depth 2 and two moves:\n%s", result)
	}
}

func TestTheSameSeedGivesTheSameTracesWithAnyNumberOfWorkers(t *testing.T) {
	scenario := harness.Scenario{Given: given(configMap("web")), Worlds: worlds, Subject: carelessRetry}
	run := func(seed int64, workers int) string {
		result := explore(t, scenario, harness.WithRuns(600), harness.WithSeed(seed), harness.WithWorkers(workers))
		result.Effort = nil
		return stored(t, result)
	}
	one := run(7, 1)
	wantWords(t, one, "deleted-replacement", `"schedules": 600`, `"worlds"`)
	if diff := cmp.Diff(one, run(7, runtime.GOMAXPROCS(0)+2)); diff != "" {
		t.Error(diff)
	}
	if strings.ReplaceAll(run(8, 1), `"seed": 8`, `"seed": 7`) == one {
		t.Error("another seed gave the same search")
	}
}

func TestACaseShrinksUntilNothingCanGo(t *testing.T) {
	type input struct {
		Enabled bool     `json:"enabled,omitempty"`
		Noise   []string `json:"noise,omitempty"`
	}
	scenario := harness.Scenario{Input: input{Enabled: true, Noise: []string{"a", "b"}}, Subject: func(ctx context.Context, env *harness.Env) error {
		var in input
		if err := env.Input(&in); err != nil || !in.Enabled {
			return err
		}
		return pruner(byUID)(ctx, env)
	}}
	for i := range 20 {
		scenario.Given = append(scenario.Given, configMap(fmt.Sprint("web-", i)))
	}
	c := explore(t, scenario, harness.WithRuns(30)).Findings[0].Case
	const object = `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"labels":{"app":"demo"},"name":"web-9","namespace":"default"}}`
	if len(c.Given) != 1 || string(c.Given[0]) != object || string(c.Input) != `{"enabled":true}` || len(c.Schedule) != 1 {
		t.Errorf("got %s, input %s and %d moves", c.Given, c.Input, len(c.Schedule))
	}
}

func TestABudgetTriesTheLikeliestFirstAndSaysWhatItLeft(t *testing.T) {
	whole, cut := explore(t, pruning(unguarded)), explore(t, pruning(unguarded), harness.WithRuns(2))
	// An ordinary edit comes before a recreate.
	wantKinds(t, cut, reports.DeletedUnowned)
	wantWords(t, cut.String(), "partial: ")
	if cut.Schedules != 2 || cut.Coverage.Depth != 0 || cut.Coverage.Left != whole.Schedules-2 || whole.Coverage.Left != 0 {
		t.Errorf("whole:\n%s\ncut:\n%s", whole, cut)
	}
}

func TestShardsSplitTheSearchWithoutOverlap(t *testing.T) {
	whole := explore(t, pruning(byVersion), harness.WithDepth(2))
	schedules, cells := 0, map[reports.Cell]int{}
	for i := range 3 {
		shard := explore(t, pruning(byVersion), harness.WithDepth(2), harness.WithShard(i, 3))
		wantKinds(t, shard)
		schedules += shard.Schedules
		for _, cell := range shard.Coverage.Grid {
			cells[cell]++
		}
	}
	for _, cell := range whole.Coverage.Grid {
		cells[cell]--
	}
	for cell, surplus := range cells {
		if surplus != 0 {
			t.Errorf("%v was run %d times too often", cell, surplus)
		}
	}
	if schedules != whole.Schedules {
		t.Errorf("the shards ran %d schedules, the whole %d", schedules, whole.Schedules)
	}
}

func TestWorldsThatTestNothingAreInconclusive(t *testing.T) {
	wantKinds(t, explore(t, harness.Scenario{Worlds: worlds, Subject: pruner(byVersion)}, harness.WithRuns(100)))
	wantInconclusive(t, explore(t, harness.Scenario{Worlds: worlds, Subject: func(ctx context.Context, env *harness.Env) error {
		return env.Client.Get(ctx, webKey, &corev1.Secret{})
	}}), "25 of 25 generated worlds")
}

func TestAWatchFromAListSeesTheRivalsMove(t *testing.T) {
	waitsForChange := func(ctx context.Context, env *harness.Env) error {
		maps := env.Clientset.CoreV1().ConfigMaps("default")
		list, err := maps.List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		if _, err := maps.Get(ctx, "web", metav1.GetOptions{}); !apierrors.IsNotFound(err) || len(list.Items) == 0 {
			return client.IgnoreNotFound(err)
		}
		watcher, err := maps.Watch(ctx, metav1.ListOptions{ResourceVersion: list.ResourceVersion})
		if err != nil {
			return err
		}
		defer watcher.Stop()
		if event := <-watcher.ResultChan(); event.Type != watch.Deleted {
			panic(fmt.Sprint("the watch gave ", event))
		}
		return nil
	}
	scenario := harness.Scenario{Given: given(configMap("web")), Subject: waitsForChange, OnlyMoves: []reports.MoveKind{reports.MoveDelete}}
	wantKinds(t, explore(t, scenario, harness.WithRuns(20)))
}
