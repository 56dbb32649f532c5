package harness_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"slices"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// sizing adds a webhook to a mirror. It makes each ConfigMap that size, and refuses one with other data.
func sizing(size string) func(manager.Manager) error {
	return func(mgr manager.Manager) error {
		mgr.GetWebhookServer().Register("/size", &admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, request admission.Request) admission.Response {
			var sent corev1.ConfigMap
			if err := json.Unmarshal(request.Object.Raw, &sent); err != nil || len(sent.Data) > 1 {
				return admission.Denied("only a size")
			}
			sent.Data = map[string]string{"size": size}
			sized, _ := json.Marshal(sent)
			return admission.PatchResponseFromRaw(request.Object.Raw, sized)
		})})
		return mirror{}.register(mgr)
	}
}

func alwaysSized(size string) []harness.Invariant {
	return []harness.Invariant{{Name: "all is of that size", Holds: func(run *harness.Run) error {
		for _, call := range run.Calls() {
			for _, change := range call.Changes {
				if change.After != nil && change.Object.Kind == "ConfigMap" && fmt.Sprint(change.After.Object["data"]) != "map[size:"+size+"]" {
					return fmt.Errorf("the %s stored %v", call.Actor, change.After.Object["data"])
				}
			}
		}
		return run.Get(client.ObjectKeyFromObject(configMap("web")), &corev1.Secret{})
	}}}
}

func sized() harness.Scenario {
	return harness.Scenario{
		Manager: sizing("huge"), Install: []string{"testdata/install/webhook.yaml"}, Given: given(configMap("web")),
		OnlyMoves: []reports.MoveKind{reports.MoveEdit, reports.MoveCrash}, Checks: alwaysSized("huge"),
	}
}

func TestAWebhookSeesTheWritesOfTheUserAndTheRival(t *testing.T) {
	s := sized()
	s.Moves = []harness.Move{{Name: "add a colour", Do: func(ctx context.Context, env *harness.Env) error {
		return env.Client.Patch(ctx, configMap("web"), client.RawPatch(types.MergePatchType, []byte(`{"data": {"colour": "red"}}`)))
	}}}
	wantInconclusive(t, explore(t, s), `"add a colour" happened in no gap`, "only a size")
	wantKinds(t, explore(t, sized()))
}

func TestAWebhookThatNothingCallsIsInconclusive(t *testing.T) {
	s := sized()
	s.Install, s.Checks = nil, nil
	wantInconclusive(t, explore(t, s), "registers the webhook /size, and nothing calls it")
}

func TestAGivenObjectThatTheWebhookRefusesIsNamedOnEitherBackend(t *testing.T) {
	s, web := sized(), configMap("web")
	web.Data["colour"] = "red"
	s.Given = given(web)
	result, err := harness.Explore(t.Context(), s, onBackend())
	wantWords(t, fmt.Sprint(result, err), "ConfigMap default/web", "only a size")
}

func TestAMainRunsWithItsArgumentsAndWebhooksOnEitherBackend(t *testing.T) {
	s := sized()
	s.Manager, s.Args, s.OnlyMoves = nil, []string{"--size", "huge"}, []reports.MoveKind{reports.MoveCrash}
	s.Main = func() {
		size := flag.String("size", "", "")
		flag.Parse()
		mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{LeaderElection: true, HealthProbeBindAddress: ":8081"})
		if err == nil {
			_, err = controller.NewUnmanaged("unique", controller.Options{Reconciler: reconcile.Func(nil)})
		}
		if err == nil {
			err = errors.Join(sizing(*size)(mgr), mgr.Start(ctrl.SetupSignalHandler()))
		}
		panic(err)
	}
	wantKinds(t, explore(t, s, onBackend()))
}

func TestAVerbThatOnlyAStepNeedsIsForbidden(t *testing.T) {
	s := mirror{}.scenario("web")
	s.Install, s.OnlyMoves = []string{"testdata/install/mirrors.yaml"}, []reports.MoveKind{reports.MoveCrash}
	needs := func() (all []string) {
		result := explore(t, s)
		wantKinds(t, result, reports.Forbidden)
		for _, finding := range result.Findings {
			all = append(all, finding.Fix.Advice)
		}
		return all
	}
	before := needs()
	if len(before) != 1 {
		t.Fatalf("want one finding, for the owner reference; got %q", before)
	}
	wantWords(t, before[0], `+kubebuilder:rbac:groups="",resources=configmaps/finalizers,verbs=update`)

	s.Steps = []harness.Step{resizing("large"), resizing("small")}
	more := slices.DeleteFunc(needs(), func(advice string) bool { return advice == before[0] })
	if len(more) != 1 {
		t.Fatalf("want one more finding for both steps, got %q", more)
	}
	wantWords(t, more[0], "resources=secrets,verbs=update")
}

func resizing(size string) harness.Step {
	return harness.Step{Name: "make it " + size, Do: func(ctx context.Context, env *harness.Env) error {
		web := configMap("web")
		patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"data": {"size": %q}}`, size))
		return env.Client.Patch(ctx, web, patch)
	}}
}

// As where a main waits for its certificates.
func TestAMainMayAddItsControllersLate(t *testing.T) {
	s := mirror{}.scenario("web")
	s.Manager, s.OnlyMoves = nil, []reports.MoveKind{reports.MoveCrash}
	s.Main = func() {
		mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{})
		if err != nil {
			panic(err)
		}
		go func() {
			<-mgr.Elected()
			if err := (mirror{}).register(mgr); err != nil {
				panic(err)
			}
		}()
		panic(mgr.Start(ctrl.SetupSignalHandler()))
	}
	wantKinds(t, explore(t, s))
}

func TestARivalWhoseWebhookWaitsForALockDoesNotWriteInThatGap(t *testing.T) {
	s := sized()
	s.Checks, s.OnlyMoves = nil, movesOf(reports.MoveEdit)
	s.Manager = func(mgr manager.Manager) error {
		lock := new(sync.Mutex)
		mgr.GetWebhookServer().Register("/size", &admission.Webhook{Handler: admission.HandlerFunc(func(context.Context, admission.Request) admission.Response {
			lock.Lock()
			defer lock.Unlock()
			return admission.Allowed("")
		})})
		return mirror{lock: lock}.register(mgr)
	}
	result := explore(t, s)
	// Both edits of the ConfigMap meet the lock in both of its reads, and go through once the manager has settled.
	if wantKinds(t, result); result.Coverage.Skipped != 4 {
		t.Errorf("want 4 moves skipped:\n%s", result)
	}
}
