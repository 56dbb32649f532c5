package harness_test

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// controlling returns a manager that reconciles ConfigMaps, and is woken by the Secret of the same name too.
func controlling(options controller.Options, sync func(context.Context, client.Client, *corev1.ConfigMap) error) harness.Scenario {
	return harness.Scenario{Given: given(configMap("web")), Manager: func(mgr manager.Manager) error {
		c := mgr.GetClient()
		return builder.ControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Watches(&corev1.Secret{}, &handler.EnqueueRequestForObject{}).WithOptions(options).
			Complete(reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
				o := &corev1.ConfigMap{}
				if err := c.Get(ctx, request.NamespacedName, o); err != nil {
					return reconcile.Result{}, client.IgnoreNotFound(err)
				}
				return reconcile.Result{}, sync(ctx, c, o)
			}))
	}}
}

func markSeen(ctx context.Context, c client.Client, o *corev1.ConfigMap) error {
	if o.Annotations["seen"] == "true" {
		return nil
	}
	metav1.SetMetaDataAnnotation(&o.ObjectMeta, "seen", "true")
	return c.Update(ctx, o)
}

func TestAControllerThatNeverGetsToItsWorkIsInconclusive(t *testing.T) {
	for words, sync := range map[string]func(context.Context, client.Client, *corev1.ConfigMap) error{
		"invalid spec": func(context.Context, client.Client, *corev1.ConfigMap) error {
			return reconcile.TerminalError(errors.New("invalid spec"))
		},
		"GET Secret default/web": func(ctx context.Context, c client.Client, o *corev1.ConfigMap) error {
			if err := c.Get(ctx, client.ObjectKeyFromObject(o), &corev1.Secret{}); err != nil {
				return client.IgnoreNotFound(err)
			}
			return markSeen(ctx, c, o)
		},
		"CREATE Secret default/Not_A_Name": func(ctx context.Context, c client.Client, _ *corev1.ConfigMap) error {
			_ = c.Create(ctx, &corev1.Secret{ObjectMeta: metaOf("Not_A_Name")})
			return nil
		},
		"stored no write": func(context.Context, client.Client, *corev1.ConfigMap) error { return nil },
		"it waits at idle_test.go": func(ctx context.Context, c client.Client, o *corev1.ConfigMap) error {
			err := markSeen(ctx, c, o)
			<-ctx.Done()
			return err
		},
	} {
		t.Run(words, func(t *testing.T) {
			scenario := controlling(controller.Options{}, sync)
			scenario.OnlyMoves = movesOf(reports.MoveCreate, reports.MoveDelete)
			wantInconclusive(t, explore(t, scenario), words)
		})
	}
}

func TestAControllerWithNoWorkLeftIsRacedIfAMoveOrACheckGivesItSome(t *testing.T) {
	repairs := controlling(controller.Options{}, markSeen)
	repairs.Given[0].SetAnnotations(map[string]string{"seen": "true"})
	repairs.OnlyMoves = movesOf(reports.MoveDisown)
	result := explore(t, repairs)
	wantKinds(t, result)
	wantWords(t, result.String(), "; only disown")

	checked := controlling(controller.Options{}, func(context.Context, client.Client, *corev1.ConfigMap) error { return nil })
	checked.OnlyMoves, checked.Checks = repairs.OnlyMoves, []harness.Invariant{{Name: "web stays", Holds: func(run *harness.Run) error { return run.Get(webKey, &corev1.ConfigMap{}) }}}
	wantKinds(t, explore(t, checked))
}

func TestASlowReconcileIsWaitedFor(t *testing.T) {
	scenario := controlling(controller.Options{}, func(ctx context.Context, c client.Client, o *corev1.ConfigMap) error {
		time.Sleep(20 * time.Minute)
		return markSeen(ctx, c, o)
	})
	scenario.OnlyMoves = movesOf(reports.MoveDisown)
	wantKinds(t, explore(t, scenario))
}

func TestAFailingReconcileIsKnownWhateverItsLoggerOrItsRequest(t *testing.T) {
	broken := errors.New("the backend is not configured")
	for outcome, verdict := range map[error]reports.Verdict{broken: reports.Inconclusive, nil: reports.Clean} {
		ownLogger := controlling(controller.Options{LogConstructor: func(*reconcile.Request) logr.Logger { return logr.Discard() }},
			func(ctx context.Context, c client.Client, o *corev1.ConfigMap) error {
				return errors.Join(markSeen(ctx, c, o), outcome)
			})
		typed := harness.Scenario{Given: ownLogger.Given, Manager: func(mgr manager.Manager) error {
			byName := handler.TypedEnqueueRequestsFromMapFunc(func(_ context.Context, o client.Object) []string { return []string{o.GetName()} })
			return builder.TypedControllerManagedBy[string](mgr).Named("typed").Watches(&corev1.ConfigMap{}, byName).
				Complete(reconcile.TypedFunc[string](func(ctx context.Context, _ string) (reconcile.Result, error) {
					logr.FromContextOrDiscard(ctx).Error(errors.New("harmless"), "Reconciler error")
					web := &corev1.ConfigMap{}
					return reconcile.Result{}, cmp.Or(mgr.GetClient().Get(ctx, webKey, web), markSeen(ctx, mgr.GetClient(), web), outcome)
				}))
		}}
		for _, scenario := range []harness.Scenario{ownLogger, typed} {
			scenario.OnlyMoves = movesOf(reports.MoveServerError)
			if result := explore(t, scenario); result.Verdict != verdict || strings.Contains(result.Reason, broken.Error()) != (outcome != nil) {
				t.Errorf("want %s:\n%s", verdict, result)
			}
		}
	}
}

func TestAControllerMeetsFaultsUnlessTheyAreOff(t *testing.T) {
	scenario := controlling(controller.Options{}, func(ctx context.Context, c client.Client, o *corev1.ConfigMap) error {
		_ = markSeen(ctx, c, o)
		return nil
	})
	scenario.OnlyMoves = movesOf(reports.MoveServerError, reports.MoveEdit)
	wantKinds(t, explore(t, scenario), reports.Unfinished)
	scenario.NoFaults = true
	wantKinds(t, explore(t, scenario))
	scenario.Faults = true
	if _, err := harness.Explore(t.Context(), scenario); err == nil {
		t.Error("want faults that are both on and off refused")
	}
}

func TestTheClusterActsForAControllerUnlessThatIsOff(t *testing.T) {
	for _, off := range []bool{false, true} {
		scenario, acted := controlling(controller.Options{}, markSeen), map[reports.Actor]bool{}
		orphan := &corev1.Secret{ObjectMeta: metaOf("orphan")}
		orphan.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "gone", UID: "gone"}}
		scenario.Given = append(scenario.Given, orphan, &corev1.PersistentVolumeClaim{ObjectMeta: metaOf("data")})
		scenario.OnlyMoves, scenario.NoWorkloads, scenario.NoGarbageCollector = movesOf(reports.MoveCrash), off, off
		scenario.Checks = []harness.Invariant{{Name: "look", Holds: func(run *harness.Run) error {
			for _, call := range run.Calls() {
				acted[call.Actor] = true
			}
			return nil
		}}}
		if explore(t, scenario); acted[reports.Workloads] == off || acted[reports.Collector] == off {
			t.Errorf("with both off: %t, these acted: %v", off, acted)
		}
	}
}

func TestTheCollectorHidesNoStepThatAFinalizerSkipped(t *testing.T) {
	steps := map[string]func(context.Context, client.Client, *corev1.Secret) error{
		"let the garbage collector take": func(ctx context.Context, c client.Client, child *corev1.Secret) error {
			return c.Patch(ctx, child, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":{"drained":"true"}}}`)))
		},
		"deleted that itself": func(ctx context.Context, c client.Client, child *corev1.Secret) error { return c.Delete(ctx, child) },
	}
	for words, step := range steps {
		for _, drops := range []bool{true, false} {
			scenario := controlling(controller.Options{}, func(ctx context.Context, c client.Client, o *corev1.ConfigMap) error {
				if o.DeletionTimestamp == nil {
					return nil
				}
				if err := step(ctx, c, &corev1.Secret{ObjectMeta: metaOf("child")}); client.IgnoreNotFound(err) != nil && !drops {
					return err
				}
				o.Finalizers = nil
				return client.IgnoreNotFound(c.Update(ctx, o))
			})
			child := &corev1.Secret{ObjectMeta: metaOf("child")}
			child.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "web"}}
			scenario.Given[0].SetFinalizers([]string{"example.com/drain"})
			scenario.Given, scenario.OnlyMoves = append(scenario.Given, child), movesOf(reports.MoveServerError, reports.MoveLostReply, reports.MoveCrash)
			scenario.Change = func(ctx context.Context, env *harness.Env) error { return env.Client.Delete(ctx, configMap("web")) }
			if result := explore(t, scenario); drops {
				wantKinds(t, result, reports.Unfinished)
				wantWords(t, result.String(), words, "dropped an error")
			} else {
				wantKinds(t, result)
			}
		}
	}
}

func TestACheckAndTheClusterHookReadTheMockOfTheirOwnRun(t *testing.T) {
	for _, drops := range []bool{true, false} {
		var registered, hookSaw bool
		scenario := controlling(controller.Options{}, func(ctx context.Context, c client.Client, o *corev1.ConfigMap) error {
			err := c.Create(ctx, &corev1.Secret{ObjectMeta: metaOf(o.Name)}, client.DryRunAll)
			if registered = registered || err == nil; drops {
				return nil
			}
			return err
		})
		scenario.OnlyMoves = movesOf(reports.MoveServerError)
		scenario.Reset = func() { registered, hookSaw = false, false }
		scenario.Cluster = func(context.Context, *harness.Env) error {
			hookSaw = registered
			return nil
		}
		scenario.Checks = []harness.Invariant{{Name: "it is registered", Holds: func(*harness.Run) error {
			if !registered || !hookSaw {
				return errors.New("it is not")
			}
			return nil
		}}}
		if result := explore(t, scenario, harness.WithWorkers(4)); drops {
			wantKinds(t, result, reports.BrokeContract)
			if result.Findings[0].NoRace {
				t.Errorf("the control was judged by another run's mock:\n%s", result)
			}
		} else {
			wantKinds(t, result)
		}
	}
}

func TestAMainThatMarksItsSampleAndThenOnlyWarnsIsInconclusive(t *testing.T) {
	for eventType, verdict := range map[string]reports.Verdict{corev1.EventTypeWarning: reports.Inconclusive, corev1.EventTypeNormal: reports.Clean} {
		t.Run(eventType, func(t *testing.T) {
			scenario := controlling(controller.Options{}, func(ctx context.Context, c client.Client, o *corev1.ConfigMap) error {
				event := &corev1.Event{ObjectMeta: metaOf("web"), Type: eventType, Message: "there is no default class"}
				return errors.Join(markSeen(ctx, c, o), c.Create(ctx, event))
			})
			register := scenario.Manager
			scenario.Manager, scenario.Given, scenario.OnlyMoves = nil, nil, movesOf(reports.MoveCrash)
			scenario.Change = func(ctx context.Context, env *harness.Env) error { return env.Client.Create(ctx, configMap("web")) }
			scenario.Main = func() {
				mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{})
				if err == nil {
					err = errors.Join(register(mgr), mgr.Start(ctrl.SetupSignalHandler()))
				}
				panic(err)
			}
			result := explore(t, scenario)
			if result.Verdict != verdict || strings.Contains(result.Reason, `warns: "there is no default class"`) != (verdict == reports.Inconclusive) {
				t.Errorf("with a %s event:\n%s", eventType, result)
			}
		})
	}
}
