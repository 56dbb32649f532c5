package harness_test

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

func TestWhatCannotBeJudgedIsInconclusive(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	read := func(ctx context.Context, env *harness.Env) error {
		return env.Client.Get(ctx, webKey, &corev1.ConfigMap{})
	}
	runs := 0
	for name, c := range map[string]struct {
		subject subject
		words   []string
	}{
		"no call":       {func(context.Context, *harness.Env) error { return nil }, []string{"no API call"}},
		"nothing found": {func(ctx context.Context, env *harness.Env) error { return env.Client.List(ctx, &corev1.SecretList{}) }, []string{"no move applied"}},
		"fails":         {func(context.Context, *harness.Env) error { return errors.New("no licence") }, []string{"failed undisturbed", "no licence"}},
		"panics":        {func(context.Context, *harness.Env) error { panic("oh no") }, []string{"panicked: oh no", "trouble_test.go"}},
		"exits":         {func(context.Context, *harness.Env) error { runtime.Goexit(); return nil }, []string{"Goexit"}},
		"hangs": {func(ctx context.Context, env *harness.Env) error {
			err := read(ctx, env)
			<-release
			return err
		}, []string{"did not return", "GET ConfigMap default/web"}},
		"loops, deaf to errors": {func(_ context.Context, env *harness.Env) error {
			for {
				_ = read(context.Background(), env)
			}
		}, []string{"more than 50 calls"}},
		"keeps state": {func(ctx context.Context, env *harness.Env) error {
			if runs++; runs > 1 {
				return errors.New("already started")
			}
			return read(ctx, env)
		}, []string{"already started", "Reset"}},
	} {
		t.Run(name, func(t *testing.T) {
			scenario := harness.Scenario{Given: given(configMap("web")), Subject: c.subject, MaxCalls: 50, Timeout: time.Minute}
			if name == "hangs" {
				scenario.Timeout = time.Second
			}
			wantInconclusive(t, explore(t, scenario), c.words...)
			wantKinds(t, explore(t, pruning(byVersion)))
		})
	}
}

func TestRetryingForEverAfterAMoveIsUnfinished(t *testing.T) {
	scenario := harness.Scenario{Given: given(configMap("web")), MaxCalls: 30, Subject: onWeb(func(ctx context.Context, env *harness.Env, web *corev1.ConfigMap) error {
		for ctx.Err() == nil && env.Client.Update(ctx, web) != nil {
			continue
		}
		return nil
	})}
	wantKinds(t, explore(t, scenario), reports.Unfinished)
}

func TestAFindingThatWouldNotReplayIsInconclusive(t *testing.T) {
	conflicts := 0
	scenario := pruning(byVersion)
	scenario.Subject = func(ctx context.Context, env *harness.Env) error {
		err := pruner(byVersion)(ctx, env)
		if err != nil {
			if conflicts++; conflicts == 1 {
				return nil
			}
		}
		return err
	}
	scenario.OnlyMoves = []reports.MoveKind{reports.MoveEdit}
	wantInconclusive(t, explore(t, scenario), "would not replay")
}

func TestResetRunsBeforeEachRun(t *testing.T) {
	used := false
	scenario := pruning(byUID)
	scenario.Attempts, scenario.Reset = 1, func() { used = false }
	scenario.Subject = func(ctx context.Context, env *harness.Env) error {
		if used {
			return nil
		}
		used = true
		return droppingErrors(pruner(byUID))(ctx, env)
	}
	wantKinds(t, explore(t, scenario), reports.DeletedUnowned)
}

func TestAnInterruptKeepsWhatWasFound(t *testing.T) {
	interruptedAt := func(limit int, scenario harness.Scenario, options ...harness.Option) *reports.Result {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		result, err := harness.Explore(ctx, scenario, append(options, harness.WithStatus(func(status harness.Status) {
			if status.Schedules >= limit {
				cancel()
			}
		}))...)
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
	wantInconclusive(t, interruptedAt(2, pruning(byVersion)), "interrupted")
	if result := interruptedAt(1, pruning(unguarded)); len(result.Findings) != 1 || result.Reason == "" {
		t.Errorf("want the first finding, and a reason:\n%s", result)
	}
	fuzzed := interruptedAt(50, pruning(byVersion), harness.WithDuration(time.Hour))
	wantKinds(t, fuzzed)
	wantWords(t, fuzzed.String(), "interrupted")
}

func TestMistakesAreNamed(t *testing.T) {
	unknown := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/v1", "kind": "Gizmo", "metadata": map[string]any{"name": "a"}}}
	for want, change := range map[string]func(*harness.Scenario){
		"needs a Subject":          func(s *harness.Scenario) { s.Subject = nil },
		"both a Subject":           func(s *harness.Scenario) { s.Reconciler = reconcilerOf(s.Subject) },
		"given object 1: it is ni": func(s *harness.Scenario) { s.Given = []client.Object{(*corev1.Pod)(nil)} },
		"given twice":              func(s *harness.Scenario) { s.Given = given(configMap("a"), configMap("a")) },
		"has no name":              func(s *harness.Scenario) { s.Given = given(configMap("")) },
		"does not know Gizmo":      func(s *harness.Scenario) { s.Given = given(unknown) },
		"not in the scenario's":    func(s *harness.Scenario) { s.Given = given(&gadget{}) },
		"needs a reason":           func(s *harness.Scenario) { s.Allow = []harness.Allowance{{Kind: reports.LostWrite}} },
		`kind of finding "lost"`:   func(s *harness.Scenario) { s.Expect = kinds("lost") },
		`kind of move "poke"`:      func(s *harness.Scenario) { s.OnlyMoves = []reports.MoveKind{"poke"} },
		"Protect 1: field path":    func(s *harness.Scenario) { s.Protect = []harness.Selector{{Fields: []string{"labels.a.io/b"}}} },
		"Own 1: labels":            func(s *harness.Scenario) { s.Own = []harness.Selector{{Labels: "a b"}} },
		"encodable as JSON":        func(s *harness.Scenario) { s.Input = func() {} },
		"no-such-folder":           func(s *harness.Scenario) { s.CRDPaths = []string{"no-such-folder"} },
		"set-up failed: no disk": func(s *harness.Scenario) {
			s.Setup = func(context.Context, *harness.Env) error { return errors.New("no disk") }
		},
	} {
		scenario := pruning(byVersion)
		change(&scenario)
		if _, err := harness.Explore(t.Context(), scenario); err == nil {
			t.Errorf("want an error with %q", want)
		} else {
			wantWords(t, err.Error(), want)
		}
	}
	for _, option := range []harness.Option{harness.WithBackend("kind"), harness.WithWorkers(0), harness.WithDepth(9), harness.WithRuns(-1), harness.WithShard(2, 2)} {
		if result, err := harness.Explore(t.Context(), pruning(byVersion), option); err == nil {
			t.Errorf("a bad option gave:\n%s", result)
		}
	}
}

func TestAPanicInACheckIsReported(t *testing.T) {
	scenario := pruning(byVersion)
	scenario.Checks = []harness.Invariant{{Name: "broken", Holds: func(*harness.Run) error { panic("in the check") }}}
	wantInconclusive(t, explore(t, scenario), "in the check")
}

func TestASearchLeavesNoGoroutineBehindOnEitherBackend(t *testing.T) {
	scenario := pruning(byVersion)
	scenario.Subject = func(ctx context.Context, env *harness.Env) error {
		// A watch that is never stopped, on a context that never ends.
		watcher, err := env.Clientset.CoreV1().ConfigMaps("default").Watch(context.Background(), metav1.ListOptions{})
		if err != nil {
			return err
		}
		go func() {
			for range watcher.ResultChan() {
				continue
			}
		}()
		return pruner(byVersion)(ctx, env)
	}
	wantKinds(t, explore(t, pruning(byVersion), onBackend()))
	before := runtime.NumGoroutine()
	result := explore(t, scenario, onBackend(), harness.WithRuns(20), harness.WithWorkers(2))
	wantKinds(t, result)
	// A few come and go with the connections to a real server; a leak would be one for each run.
	settled := func(context.Context) (bool, error) { return runtime.NumGoroutine() < before+10, nil }
	if wait.PollUntilContextTimeout(t.Context(), 10*time.Millisecond, time.Minute, true, settled) != nil {
		t.Errorf("%d goroutines before, %d after", before, runtime.NumGoroutine())
	}
}

func TestAGoroutineThatOnlyBeginsAfterTheReturnIsNoPass(t *testing.T) {
	late := func(ctx context.Context, env *harness.Env) error {
		go func() {
			<-ctx.Done()
			_ = pruner(unguarded)(context.Background(), env)
		}()
		return env.Client.Get(ctx, webKey, &corev1.ConfigMap{})
	}
	wantInconclusive(t, explore(t, harness.Scenario{Given: given(configMap("web")), Subject: late}), "LIST ConfigMap", "after the subject had returned")
}

func TestAValueThatChangesSlowlyIsMaskedByName(t *testing.T) {
	// It stands for a clock whose second is over after the first runs.
	runs := 0
	scenario := harness.Scenario{
		Given: given(configMap("web")), Reset: func() { runs++ }, Faults: true, OnlyMoves: []reports.MoveKind{reports.MoveServerError},
		Subject: setting("at", func(*corev1.ConfigMap) string { return map[bool]string{true: "early", false: "late"}[runs < 5] }),
	}
	result := explore(t, scenario)
	wantKinds(t, result)
	wantWords(t, strings.Join(result.Masked, "\n"), "data.at")
}

func TestKappsRecordsAreIgnoredUnlessAskedFor(t *testing.T) {
	record := configMap("web")
	record.Labels["kapp.k14s.io/is-app"] = ""
	scenario := harness.Scenario{Given: given(record), Subject: pruner(byUID)}
	wantInconclusive(t, explore(t, scenario), "no move applied")
	scenario.RaceToolRecords = true
	wantKinds(t, explore(t, scenario), reports.DeletedUnowned)
}
