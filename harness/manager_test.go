package harness_test

import (
	"context"
	"reflect"
	"regexp"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// mirror is a controller that keeps a Secret beside each ConfigMap.
type mirror struct {
	unwatched bool
	workers   int
	// after is its RequeueAfter.
	after time.Duration
	// generated has it list its Secrets and let the server name a new one.
	generated bool
	// lock, if set, is held for a whole reconcile.
	lock *sync.Mutex
}

func (m mirror) register(mgr manager.Manager) error {
	b := builder.ControllerManagedBy(mgr).For(&corev1.ConfigMap{}).WithOptions(controller.Options{MaxConcurrentReconciles: m.workers})
	if !m.unwatched {
		b = b.Owns(&corev1.Secret{})
	}
	return b.Complete(reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		if m.lock != nil {
			m.lock.Lock()
			defer m.lock.Unlock()
		}
		if err := m.sync(ctx, mgr.GetClient(), request.NamespacedName); err != nil {
			return reconcile.Result{}, err
		}
		return reconcile.Result{RequeueAfter: m.after}, nil
	}))
}

func (m mirror) sync(ctx context.Context, c client.Client, key client.ObjectKey) error {
	parent := &corev1.ConfigMap{}
	if err := c.Get(ctx, key, parent); err != nil || parent.DeletionTimestamp != nil {
		return client.IgnoreNotFound(err)
	}
	child := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	if m.generated {
		var children corev1.SecretList
		if err := c.List(ctx, &children); err != nil || len(children.Items) > 0 {
			return err
		}
		child.Name, child.GenerateName = "", key.Name+"-"
		if err := controllerutil.SetControllerReference(parent, child, c.Scheme()); err != nil {
			return err
		}
		if err := c.Create(ctx, child); err != nil {
			return err
		}
		metav1.SetMetaDataAnnotation(&parent.ObjectMeta, "mirrored", "true")
		return c.Update(ctx, parent)
	}
	_, err := controllerutil.CreateOrUpdate(ctx, c, child, func() error {
		child.Data = map[string][]byte{"size": []byte(parent.Data["size"])}
		if child.UID != "" {
			// To adopt it from a cached parent could tie it to one that is gone.
			return nil
		}
		return controllerutil.SetControllerReference(parent, child, c.Scheme())
	})
	return err
}

// scenario keeps to the moves after which a Secret is still its ConfigMap's, since Owns watches no other.
func (m mirror) scenario(names ...string) harness.Scenario {
	s := harness.Scenario{
		Name: "mirror", Manager: m.register, GarbageCollector: true,
		OnlyMoves: []reports.MoveKind{reports.MoveEdit, reports.MoveDelete, reports.MoveDefer, reports.MoveShuffle},
	}
	for _, name := range names {
		s.Given = append(s.Given, configMap(name))
	}
	return s
}

func TestAManagerIsRacedWithItsOwnWatchesOnEitherBackend(t *testing.T) {
	wantKinds(t, explore(t, mirror{}.scenario("web"), onBackend()))

	result := explore(t, mirror{unwatched: true}.scenario("web"), onBackend())
	wantKinds(t, result, reports.NotWoken)
	if len(result.Findings) != 1 || result.Findings[0].Schedules < 2 {
		t.Errorf("want one finding for the kind, from several schedules:\n%s", result)
	}
	wantWords(t, result.String(), "Secret default/web, and no reconcile acted on that", "watch Secret")
}

func TestATimerMakesUpForAMissingWatch(t *testing.T) {
	wantKinds(t, explore(t, mirror{unwatched: true, after: 5 * time.Minute}.scenario("web")))
}

func TestAManagersCacheLagsBehindItsOwnWrites(t *testing.T) {
	scenario := mirror{generated: true}.scenario("web")
	scenario.OnlyMoves = []reports.MoveKind{reports.MoveDefer}
	wantKinds(t, explore(t, scenario), reports.Duplicated)

	scenario.ManagerOptions = func(o *manager.Options) {
		o.Client.Cache = &client.CacheOptions{DisableFor: []client.Object{&corev1.Secret{}}}
		// None of these may be acted on.
		o.LeaderElection, o.HealthProbeBindAddress, o.Metrics.BindAddress = true, "no address", "no address"
	}
	wantKinds(t, explore(t, scenario))
}

func TestAManagerSurvivesFaultsAndCrashes(t *testing.T) {
	scenario := mirror{}.scenario("web")
	scenario.Faults, scenario.OnlyMoves = true, []reports.MoveKind{reports.MoveCrash, reports.MoveServerError, reports.MoveLostReply}
	result := explore(t, scenario)
	wantKinds(t, result)
	if result.Cost.MostAttempts != 2 {
		t.Errorf("want a second manager after a crash:\n%s", result)
	}
}

func TestAManagersTraceReplaysEveryTime(t *testing.T) {
	scenario := mirror{unwatched: true, workers: 2}.scenario("api", "db", "web")
	// A check keeps the world from being shrunk, and sees each run.
	var orders []string
	scenario.OnlyMoves = []reports.MoveKind{reports.MoveDelete}
	scenario.Checks = []harness.Invariant{{Name: "no Secret is missing", Holds: func(run *harness.Run) error {
		order := ""
		for _, call := range run.Calls() {
			order += string(call.Verb) + call.Object.String()
		}
		orders = append(orders, order)
		if err := run.Get(webKey, &corev1.ConfigMap{}); err != nil {
			return client.IgnoreNotFound(err)
		}
		return run.Get(webKey, &corev1.Secret{})
	}}}
	result := explore(t, scenario)
	wantKinds(t, result, reports.NotWoken, reports.BrokeContract)
	trace := result.Trace(0)
	if trace.Finding.Kind != reports.BrokeContract {
		trace = result.Trace(1)
	}
	if len(trace.Case.Given) != 3 {
		t.Fatalf("want all three objects, got %d", len(trace.Case.Given))
	}
	var first []string
	// Each replay runs the schedule three times, and its controls.
	for i := range 10 {
		orders = nil
		again, err := harness.Replay(t.Context(), scenario, trace)
		if err != nil {
			t.Fatal(err)
		}
		wantKinds(t, again, reports.NotWoken, reports.BrokeContract)
		if i == 0 {
			first = orders
		}
		if len(orders) < 4 || !reflect.DeepEqual(orders, first) {
			t.Fatalf("replay %d made other calls:\n%q\n%q", i, orders, first)
		}
	}
}

func TestWorkersMayHoldALockAcrossCalls(t *testing.T) {
	scenario := mirror{workers: 2, lock: new(sync.Mutex)}.scenario("db", "web")
	scenario.OnlyMoves = []reports.MoveKind{reports.MoveDelete, reports.MoveThrottle}
	wantKinds(t, explore(t, scenario))
}

func TestAPanicInAManagerIsAFinding(t *testing.T) {
	result := explore(t, harness.Scenario{Given: given(configMap("web")), OnlyMoves: []reports.MoveKind{reports.MoveDisown}, Manager: func(mgr manager.Manager) error {
		return builder.ControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Complete(reconcile.Func(func(ctx context.Context, r reconcile.Request) (reconcile.Result, error) {
			web := &corev1.ConfigMap{}
			if err := mgr.GetClient().Get(ctx, r.NamespacedName, web); err != nil {
				return reconcile.Result{}, err
			}
			web.Labels["app"] = "demo"
			return reconcile.Result{}, mgr.GetClient().Update(ctx, web)
		}))
	}})
	wantKinds(t, result, reports.Panicked)
	wantWords(t, result.String(), "nil map", "manager_test.go")
}

func TestOnlyWhatFollowsAChangeIsRaced(t *testing.T) {
	for _, scenario := range []harness.Scenario{mirror{}.scenario("web"), {
		Given: given(configMap("web")), GarbageCollector: true, OnlyMoves: []reports.MoveKind{reports.MoveEdit},
		Reconciler: reconcilerOf(func(ctx context.Context, env *harness.Env) error { return mirror{}.sync(ctx, env.Client, webKey) }),
	}} {
		scenario.Change = setting("size", func(*corev1.ConfigMap) string { return "large" })
		result := explore(t, scenario)
		wantKinds(t, result)
		gaps := ""
		for _, cell := range result.Coverage.Grid {
			gaps += cell.Gap + "\n"
			if cell.Gap == "before CREATE Secret default/web" {
				t.Errorf("the first create was raced: %v", cell)
			}
		}
		wantWords(t, gaps, "before UPDATE Secret default/web\n")
	}
}

func TestAnOldLeaderRacesTheNewOne(t *testing.T) {
	for generated, want := range map[bool][]reports.Kind{false: nil, true: kinds(reports.Duplicated)} {
		scenario := mirror{generated: generated}.scenario("web")
		scenario.Instances, scenario.OnlyMoves, scenario.StaleReads = 2, onlyOrders, harness.Off
		wantKinds(t, explore(t, scenario), want...)
	}
}

func TestAStoryShowsWhatTheServerHasByItself(t *testing.T) {
	scenario := controlling(controller.Options{}, func(ctx context.Context, c client.Client, o *corev1.ConfigMap) error {
		if err := c.Get(ctx, client.ObjectKey{Namespace: o.Namespace, Name: "default"}, &corev1.ServiceAccount{}); err != nil {
			return err
		}
		_ = markSeen(ctx, c, o)
		return nil
	})
	scenario.OnlyMoves = movesOf(reports.MoveServerError)
	result := explore(t, scenario, harness.WithAllSteps())
	wantKinds(t, result, reports.Unfinished)
	if story := result.String(); !regexp.MustCompile(`GET +ServiceAccount default/default +200 +saw default`).MatchString(story) {
		t.Errorf("got\n%s", story)
	}
}
