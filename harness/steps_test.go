package harness_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/racer/racer/harness"
	engine "github.com/racer/racer/internal/search"
	"github.com/racer/racer/reports"
)

func countedResize(size string, made *atomic.Int32) harness.Step {
	return harness.Step{Name: "make it " + size, Do: func(ctx context.Context, env *harness.Env) error {
		made.Add(1)
		web := &corev1.ConfigMap{}
		if err := env.APIReader.Get(ctx, webKey, web); err != nil {
			return client.IgnoreNotFound(err)
		}
		web.Data["size"] = size
		return env.Client.Update(ctx, web)
	}}
}

func TestALaterStepIsRacedWithoutRunningTheEarlierOnesAgain(t *testing.T) {
	defer engine.AsIfLarge()()
	var first, second atomic.Int32
	scenario := mirror{}.scenario()
	// The second step leads to another line: that of an update.
	scenario.OnlyMoves, scenario.Steps = movesOf(reports.MoveDelete, reports.MoveServerError, reports.MoveCrash), []harness.Step{
		{Name: "create it", Do: func(ctx context.Context, env *harness.Env) error {
			first.Add(1)
			return env.Client.Create(ctx, configMap("web"))
		}},
		countedResize("large", &second),
	}
	alone := scenario
	alone.Steps = alone.Steps[:1]
	wantKinds(t, explore(t, alone, harness.WithProcesses(harness.Off)))
	own := first.Swap(0)
	wantKinds(t, explore(t, scenario, harness.WithProcesses(harness.Off)))
	if again := first.Load() - own; 2*again > second.Load() {
		t.Errorf("the first step was made %d more times for the %d runs of the second", again, second.Load())
	}
}

func TestAStepThatRepeatsAnEarlierOneCostsLittle(t *testing.T) {
	defer engine.AsIfLarge()()
	search := func(sizes ...string) int {
		scenario := mirror{}.scenario("web")
		for _, size := range sizes {
			scenario.Steps = append(scenario.Steps, countedResize(size, new(atomic.Int32)))
		}
		result := explore(t, scenario)
		wantKinds(t, result)
		return result.Schedules
	}
	if one, four := search("large"), search("large", "tiny", "huge", "small"); 2*four > 3*one {
		t.Errorf("one step takes %d schedules, and four like ones %d", one, four)
	}
}

func TestAFindingAfterACheckpointIsToldFromTheStart(t *testing.T) {
	defer engine.AsIfLarge()()
	scenario := mirror{unwatched: true}.scenario("web")
	scenario.Steps = []harness.Step{countedResize("large", new(atomic.Int32))}
	for _, processes := range []harness.Switch{harness.Off, harness.On} {
		t.Run(map[harness.Switch]string{harness.Off: "here", harness.On: "in workers"}[processes], func(t *testing.T) {
			result := explore(t, scenario, harness.WithProcesses(processes))
			if wantKinds(t, result, reports.NotWoken); len(result.Findings[0].Attempts) != 1 {
				t.Errorf("want one life of the manager:\n%s", result)
			}
		})
	}
}

func TestTheStartIsRacedBesideTheSteps(t *testing.T) {
	scenario := mirror{generated: true}.scenario("web")
	scenario.OnlyMoves, scenario.Steps = movesOf(reports.MoveDefer), []harness.Step{countedResize("large", new(atomic.Int32))}
	result := explore(t, scenario)
	wantKinds(t, result, reports.Duplicated)
	again, err := harness.Replay(t.Context(), scenario, result.Trace(0))
	if err != nil {
		t.Fatal(err)
	}
	wantKinds(t, again, reports.Duplicated)

	scenario.Steps, scenario.Change = nil, scenario.Steps[0].Do
	if changed := explore(t, scenario); len(changed.Findings) > 0 {
		t.Errorf("the start before a Change is not raced:\n%s", changed)
	}
}

// growing is a controller that is asked for the sizes 1, 3 and 2 in turn.
func growing(apply func(web *corev1.ConfigMap)) harness.Scenario {
	web := configMap("web")
	web.Data = map[string]string{"size": "1"}
	return harness.Scenario{
		Given: given(web), OnlyMoves: movesOf(reports.MoveStaleRead),
		Steps: []harness.Step{countedResize("3", new(atomic.Int32)), countedResize("2", new(atomic.Int32))},
		Manager: func(mgr manager.Manager) error {
			return builder.ControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Complete(editing(mgr.GetClient(), func(_ context.Context, web *corev1.ConfigMap) error {
				apply(web)
				return nil
			}))
		},
	}
}

func TestWhichOfTheUsersValuesHoldsMustNotDependOnSeeingEachEdit(t *testing.T) {
	scenario := growing(func(web *corev1.ConfigMap) { web.Data["members"] = max(web.Data["members"], web.Data["size"]) })
	result := explore(t, scenario)
	wantKinds(t, result, reports.OrderDependent)
	wantWords(t, result.String(), `ends with data.members = "2". If the subject acts on each edit, it ends with data.members = "3"`, `never sees what the user's step "make it 3" leaves`)
	again, err := harness.Replay(t.Context(), scenario, result.Trace(0))
	if err != nil {
		t.Fatal(err)
	}
	wantKinds(t, again, reports.OrderDependent)
}

func TestAControllerThatSeesEachEditMayKeepAHistory(t *testing.T) {
	wantKinds(t, explore(t, growing(func(web *corev1.ConfigMap) {
		if size := web.Data["size"]; web.Data["members"] != size {
			web.Annotations = map[string]string{"previous": web.Data["members"]}
			web.Data["members"], web.Data["had-"+size], web.Data["log"] = size, size, web.Data["log"]+size
		}
	})))
}

func TestAnEditThatWaitsForTheControllerIsNotMadeBeforeIt(t *testing.T) {
	scenario := growing(func(web *corev1.ConfigMap) { web.Data["members"] = max(web.Data["members"], web.Data["size"]) })
	// With streamed lists, the edit that cannot be made is the only stale read.
	scenario.OnlyMoves = movesOf(reports.MoveStaleRead, reports.MoveServerError)
	resize := scenario.Steps[1].Do
	scenario.Steps[1].Do = func(ctx context.Context, env *harness.Env) error {
		web := &corev1.ConfigMap{}
		if err := env.APIReader.Get(ctx, webKey, web); err != nil || web.Data["members"] != "3" {
			return errors.Join(err, errors.New("it has not grown"))
		}
		return resize(ctx, env)
	}
	wantKinds(t, explore(t, scenario))
}
