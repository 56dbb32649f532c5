package harness_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// editing is a reconciler that changes the ConfigMap of its request, and writes that if it differs.
func editing(c client.Client, edit func(context.Context, *corev1.ConfigMap) error) reconcile.Func {
	return func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		seen := &corev1.ConfigMap{}
		if err := c.Get(ctx, request.NamespacedName, seen); err != nil {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
		edited := seen.DeepCopy()
		if err := edit(ctx, edited); err != nil || equality.Semantic.DeepEqual(seen, edited) {
			return reconcile.Result{}, err
		}
		return reconcile.Result{}, c.Update(ctx, edited)
	}
}

// handing has one controller open a task and another close it. Unless the first looks, it opens one that has been closed.
func handing(looks bool) harness.Scenario {
	return harness.Scenario{Given: given(configMap("web")), OnlyMoves: movesOf(reports.MoveDefer, reports.MoveServerError), Manager: func(mgr manager.Manager) error {
		opens := editing(mgr.GetClient(), func(_ context.Context, web *corev1.ConfigMap) error {
			if web.Data["opened"] == "" && (!looks || web.Data["task"] == "") {
				web.Data["task"] = "open"
			}
			web.Data["opened"] = "yes"
			return nil
		})
		closes := editing(mgr.GetClient(), func(_ context.Context, web *corev1.ConfigMap) error {
			if web.Data["closed"] == "" {
				web.Data["closed"], web.Data["task"] = "yes", "closed"
			}
			return nil
		})
		return errors.Join(
			builder.ControllerManagedBy(mgr).Named("opens").For(&corev1.ConfigMap{}).Complete(opens),
			builder.ControllerManagedBy(mgr).Named("closes").For(&corev1.ConfigMap{}).Complete(closes),
		)
	}}
}

func TestAnOrderIsBlamedOnceAndShowsBothEnds(t *testing.T) {
	result := explore(t, handing(false))
	if len(result.Findings) != 1 {
		t.Fatalf("a failed call that only changes the order is no second finding:\n%s", result)
	}
	wantWords(t, result.String(), `data.task = "open"`, `data.task = "closed"`, "In the usual order", "the closes controller's reconcile of default/web goes later", "It takes only a fault")
}

func TestAReconcileMayRunBeforeAnotherInformerHasSynced(t *testing.T) {
	scenario := func(asksTheCache bool) harness.Scenario {
		return harness.Scenario{Given: given(configMap("web"), &corev1.Secret{ObjectMeta: metaOf("web")}), OnlyMoves: movesOf(reports.MoveDefer), Manager: func(mgr manager.Manager) error {
			var known atomic.Bool
			remembers := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request {
				known.Store(true)
				return nil
			})
			notes := editing(mgr.GetClient(), func(ctx context.Context, web *corev1.ConfigMap) error {
				if known.Load() || asksTheCache && mgr.GetClient().Get(ctx, webKey, &corev1.Secret{}) == nil {
					web.Data["secret"] = "found"
				} else if web.Data["secret"] == "" {
					web.Data["secret"] = "missing"
				}
				return nil
			})
			return errors.Join(
				builder.ControllerManagedBy(mgr).Named("secrets").Watches(&corev1.Secret{}, remembers).Complete(notes),
				builder.ControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Complete(notes),
			)
		}}
	}
	wantKinds(t, explore(t, scenario(true)))
	result := explore(t, scenario(false))
	wantKinds(t, result, reports.OrderDependent)
	wantWords(t, result.String(), "the sync of the handlers for Secret")
}

func TestAGivenObjectMayArriveLate(t *testing.T) {
	scenario := func(watches bool) harness.Scenario {
		return harness.Scenario{Given: given(configMap("web"), &corev1.Secret{ObjectMeta: metaOf("web")}), OnlyMoves: movesOf(reports.MoveCreate), Manager: func(mgr manager.Manager) error {
			b := builder.ControllerManagedBy(mgr).For(&corev1.ConfigMap{})
			if watches {
				b = b.Watches(&corev1.Secret{}, &handler.EnqueueRequestForObject{})
			}
			return b.Complete(editing(mgr.GetClient(), func(ctx context.Context, web *corev1.ConfigMap) error {
				err := mgr.GetClient().Get(ctx, webKey, &corev1.Secret{})
				if err == nil {
					web.Data["secret"] = "found"
				}
				return client.IgnoreNotFound(err)
			}))
		}}
	}
	wantKinds(t, explore(t, scenario(true)))
	result := explore(t, scenario(false))
	wantKinds(t, result, reports.NotWoken)
	wantWords(t, result.String(), "Secret default/web is not there until step", "watch Secret")
	again, err := harness.Replay(t.Context(), scenario(false), result.Trace(0))
	if err != nil {
		t.Fatal(err)
	}
	wantKinds(t, again, reports.NotWoken)
}

func TestGivingUpOnAnObjectThatArrivesLateDependsOnTheOrder(t *testing.T) {
	scenario := func(waits bool) harness.Scenario {
		pod := &corev1.Pod{ObjectMeta: metaOf("web"), Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: "web"}}}}
		return harness.Scenario{Given: given(pod, &corev1.Secret{ObjectMeta: metaOf("web")}), OnlyMoves: movesOf(reports.MoveCreate), NoWorkloads: true, Manager: func(mgr manager.Manager) error {
			c := mgr.GetClient()
			return builder.ControllerManagedBy(mgr).For(&corev1.Pod{}).Watches(&corev1.Secret{}, &handler.EnqueueRequestForObject{}).
				Complete(reconcile.Func(func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
					seen := &corev1.Pod{}
					if err := c.Get(ctx, webKey, seen); err != nil || seen.Status.Phase != corev1.PodPending {
						return reconcile.Result{}, client.IgnoreNotFound(err)
					}
					seen.Status.Phase = corev1.PodSucceeded
					if err := c.Get(ctx, webKey, &corev1.Secret{}); err != nil && waits {
						return reconcile.Result{}, nil
					} else if err != nil {
						seen.Status.Phase = corev1.PodFailed
					}
					return reconcile.Result{}, c.Status().Update(ctx, seen)
				}))
		}}
	}
	wantKinds(t, explore(t, scenario(true)))
	result := explore(t, scenario(false))
	wantKinds(t, result, reports.OrderDependent)
	wantWords(t, result.String(), "the create of Secret default/web goes later", `status.phase = "Failed"`)
}

func TestWhichOfTwoLikeObjectsCameFirstDoesNotMatter(t *testing.T) {
	wantKinds(t, explore(t, harness.Scenario{Given: given(configMap("blog"), configMap("web")), OnlyMoves: movesOf(reports.MoveDelete, reports.MoveShuffle), Manager: func(mgr manager.Manager) error {
		c := mgr.GetClient()
		return builder.ControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Owns(&corev1.Secret{}).Complete(editing(c, func(ctx context.Context, site *corev1.ConfigMap) error {
			seats, seat := &corev1.SecretList{}, "first"
			if err := mgr.GetAPIReader().List(ctx, seats); err != nil || slices.ContainsFunc(seats.Items, func(s corev1.Secret) bool { return s.Name == site.Name }) {
				return err
			}
			if slices.ContainsFunc(seats.Items, func(s corev1.Secret) bool { return s.Labels["seat"] == seat }) {
				seat = "second"
			}
			own := &corev1.Secret{ObjectMeta: metaOf(site.Name)}
			own.Labels = map[string]string{"seat": seat}
			return errors.Join(controllerutil.SetControllerReference(site, own, c.Scheme()), c.Create(ctx, own))
		}))
	}}))
}

func TestCodeThatDrawsGetsTheSameVerdictEachTime(t *testing.T) {
	scenario := func(live bool) harness.Scenario {
		s := harness.Scenario{Given: given(configMap("web")), OnlyMoves: movesOf(reports.MoveStaleRead, reports.MoveServerError), NoWorkloads: true, NoGarbageCollector: true}
		for _, name := range []string{"a", "b", "c"} {
			s.Given = append(s.Given, &corev1.Secret{ObjectMeta: metaOf(name)})
		}
		s.Reconciler = reconcilerOf(func(ctx context.Context, env *harness.Env) error {
			reader, seats := client.Reader(env.Client), &corev1.SecretList{}
			if live {
				reader = env.APIReader
			}
			if err := reader.List(ctx, seats); err != nil || slices.ContainsFunc(seats.Items, func(s corev1.Secret) bool { return s.Labels["taken"] != "" }) {
				return err
			}
			seat := &seats.Items[rand.IntN(len(seats.Items))]
			metav1.SetMetaDataLabel(&seat.ObjectMeta, "taken", "yes")
			return env.Client.Update(ctx, seat)
		})
		return s
	}
	for range 3 {
		wantKinds(t, explore(t, scenario(true)))
		wantKinds(t, explore(t, scenario(false)), reports.Unfinished)
	}
}

func TestAFightIsToldByOneTurnOfItsCycle(t *testing.T) {
	sizing := func(mgr manager.Manager, size string) error {
		return builder.ControllerManagedBy(mgr).Named(size).For(&corev1.ConfigMap{}).Complete(editing(mgr.GetClient(), func(_ context.Context, web *corev1.ConfigMap) error {
			web.Data["size"] = size
			return nil
		}))
	}
	result := explore(t, harness.Scenario{Given: given(configMap("web")), Manager: func(mgr manager.Manager) error {
		return errors.Join(sizing(mgr, "large"), sizing(mgr, "tiny"))
	}})
	wantKinds(t, result, reports.NeverSettles)
	wantWords(t, result.String(), "the same 2 states", `sets data.size = "large"`, `sets data.size = "tiny"`, "Give the field one writer")
	if steps := result.Findings[0].Steps; len(steps) > 10 {
		t.Errorf("want one turn:\n%s", result)
	}
}

func TestAReconcileThatComesBackAtOnceIsCutShort(t *testing.T) {
	scenario := func(pause time.Duration) harness.Scenario {
		return harness.Scenario{Given: given(configMap("web")), OnlyMoves: movesOf(reports.MoveServerError), Manager: func(mgr manager.Manager) error {
			return builder.ControllerManagedBy(mgr).For(&corev1.ConfigMap{}).
				Complete(reconcile.Func(func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
					err := mgr.GetClient().Create(ctx, &corev1.Secret{ObjectMeta: metaOf("web")})
					return reconcile.Result{RequeueAfter: pause}, client.IgnoreAlreadyExists(err)
				}))
		}}
	}
	wantKinds(t, explore(t, scenario(10*time.Millisecond)))
	wantWords(t, explore(t, scenario(time.Nanosecond)).String(), "again and again with no pause")
}

func TestStrippingOthersAnnotationsIsANote(t *testing.T) {
	for _, strips := range []bool{false, true} {
		result := explore(t, harness.Scenario{Given: given(configMap("web")), OnlyMoves: movesOf(reports.MoveEdit), Reconciler: reconcilerOf(func(ctx context.Context, env *harness.Env) error {
			child := &corev1.Secret{ObjectMeta: metaOf("web")}
			_, err := controllerutil.CreateOrUpdate(ctx, env.Client, child, func() error {
				if strips {
					child.Annotations = nil
				}
				return nil
			})
			return err
		})})
		if wantKinds(t, result); strings.Contains(result.String(), "removes others' annotations") != strips {
			t.Errorf("want a note: %t\n%s", strips, result)
		}
	}
}

func TestAPasswordIsMadeOnce(t *testing.T) {
	scenario := func(overwrites bool) harness.Scenario {
		return harness.Scenario{Given: given(configMap("web")), OnlyMoves: movesOf(reports.MoveStaleRead), Reconciler: reconcilerOf(func(ctx context.Context, env *harness.Env) error {
			if err := env.Client.Get(ctx, webKey, &corev1.Secret{}); !apierrors.IsNotFound(err) {
				return err
			}
			secret := &corev1.Secret{ObjectMeta: metaOf("web"), StringData: map[string]string{"password": string(uuid.NewUUID())}}
			err := env.Client.Create(ctx, secret)
			if overwrites && apierrors.IsAlreadyExists(err) {
				return env.Client.Update(ctx, secret)
			}
			return err
		})}
	}
	wantKinds(t, explore(t, scenario(false)))
	result := explore(t, scenario(true))
	if wantKinds(t, result, reports.WroteReplacement); result.Findings[0].Takes != reports.TakesFault {
		t.Errorf("a stale read is enough:\n%s", result)
	}
	wantWords(t, result.String(), "made a random value twice", "data.password")
}

func TestAReconcileThatALaggingCacheEndsIsToldToWatch(t *testing.T) {
	secret := &corev1.Secret{ObjectMeta: metaOf("web")}
	scenario := harness.Scenario{OnlyMoves: movesOf(reports.MoveDefer), Change: func(ctx context.Context, env *harness.Env) error {
		return errors.Join(env.Client.Create(ctx, secret.DeepCopy()), env.Client.Create(ctx, configMap("web")))
	}, Manager: func(mgr manager.Manager) error {
		c := mgr.GetClient()
		if _, err := mgr.GetCache().GetInformer(context.Background(), secret); err != nil {
			return err
		}
		return builder.ControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Complete(reconcile.Func(func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
			if err := c.Get(ctx, webKey, &corev1.Secret{}); err != nil {
				return reconcile.Result{}, client.IgnoreNotFound(err)
			}
			return reconcile.Result{}, client.IgnoreAlreadyExists(c.Create(ctx, pod()))
		}))
	}}
	result := explore(t, scenario)
	wantKinds(t, result, reports.Unfinished)
	wantWords(t, result.String(), "stale read", "default/web was not reconciled again", "watch Secret too")
}
