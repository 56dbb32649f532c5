package harness_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

func TestARestartWithNoWorkLeftDestroysNothing(t *testing.T) {
	scenario := func(loads bool) harness.Scenario {
		return harness.Scenario{Given: given(configMap("blog"), configMap("web")), OnlyMoves: movesOf(reports.MoveCrash), Manager: func(mgr manager.Manager) error {
			var wanted []string
			if loads {
				wanted = []string{"blog", "web"}
			}
			return builder.ControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Complete(editing(mgr.GetClient(), func(ctx context.Context, site *corev1.ConfigMap) error {
				proxy := harness.Outside(ctx, "proxy")
				wanted, site.Data["served"] = append(wanted, site.Name), "yes"
				served, err := proxy.List()
				for _, name := range served {
					if !slices.Contains(wanted, name) && err == nil {
						err = proxy.Delete(name)
					}
				}
				if err != nil {
					return err
				}
				return proxy.Put(site.Name, 80)
			}))
		}}
	}
	wantKinds(t, explore(t, scenario(true)))
	wantKinds(t, explore(t, scenario(false)), reports.DeletedUnowned)
}

func TestACacheMayCatchUpBetweenTwoReads(t *testing.T) {
	scenario := func(keeps bool) harness.Scenario {
		return harness.Scenario{Given: given(configMap("web")), OnlyMoves: movesOf(reports.MoveDefer), Manager: func(mgr manager.Manager) error {
			c := mgr.GetClient()
			return builder.ControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Watches(&corev1.Secret{}, &handler.EnqueueRequestForObject{}).
				Complete(editing(c, func(ctx context.Context, web *corev1.ConfigMap) error {
					secret := &corev1.Secret{ObjectMeta: metaOf("web")}
					if web.Data["secret"] = "web"; !apierrors.IsNotFound(c.Get(ctx, webKey, secret)) {
						return nil
					}
					_, err := controllerutil.CreateOrUpdate(ctx, c, secret, func() error {
						if !keeps || secret.Data == nil {
							secret.Data = map[string][]byte{"password": []byte(uuid.NewUUID())}
						}
						return nil
					})
					return err
				}))
		}}
	}
	wantKinds(t, explore(t, scenario(true)))
	result := explore(t, scenario(false))
	if wantKinds(t, result, reports.LostWrite); result.Findings[0].Takes != reports.TakesFault {
		t.Errorf("a stale read is enough:\n%s", result)
	}
}

func TestWhatIsRememberedByNameMustNotPassToASuccessor(t *testing.T) {
	scenario := func(byUID bool) harness.Scenario {
		return harness.Scenario{Given: given(configMap("web")), OnlyMoves: movesOf(reports.MoveRecreateStranger), Manager: func(mgr manager.Manager) error {
			c, checked := mgr.GetClient(), map[string]bool{}
			return builder.ControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Watches(&corev1.Secret{}, &handler.EnqueueRequestForObject{}).
				Complete(editing(c, func(ctx context.Context, web *corev1.ConfigMap) error {
					secret := &corev1.Secret{ObjectMeta: metaOf("web")}
					key := func() string { return map[bool]string{true: string(secret.UID), false: secret.Name}[byUID] }
					_, err := controllerutil.CreateOrUpdate(ctx, c, secret, func() error {
						if checked[key()] {
							return nil
						}
						secret.Labels = map[string]string{"checked": "yes"}
						return controllerutil.SetControllerReference(web, secret, c.Scheme())
					})
					checked[key()] = err == nil
					return err
				}))
		}}
	}
	wantKinds(t, explore(t, scenario(true)))
	wantWords(t, explore(t, scenario(false)).String(), "only with an empty memory")
}

// keepingTheImage runs a manager that skips a child whose generation it has seen.
func keepingTheImage(byUID bool) harness.Scenario {
	return harness.Scenario{Given: given(configMap("web")), NoWorkloads: true, Manager: func(mgr manager.Manager) error {
		c, seen := mgr.GetClient(), ""
		return builder.ControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Watches(&appsv1.ReplicaSet{}, &handler.EnqueueRequestForObject{}).
			Complete(editing(c, func(ctx context.Context, _ *corev1.ConfigMap) error {
				set := &appsv1.ReplicaSet{ObjectMeta: metaOf("web")}
				version := func() string { return fmt.Sprint(map[bool]types.UID{true: set.UID}[byUID], set.Generation) }
				_, err := controllerutil.CreateOrUpdate(ctx, c, set, func() error {
					if set.UID == "" {
						set.Spec = replicaSetOf("web:1").Spec
					} else if version() != seen {
						set.Spec.Template.Spec.Containers[0].Image = "web:1"
					}
					return nil
				})
				if err == nil {
					seen = version()
				}
				return err
			}))
	}}
}

func replicaSetOf(image string) *appsv1.ReplicaSet {
	labels := map[string]string{"app": "web"}
	return &appsv1.ReplicaSet{ObjectMeta: metaOf("web"), Spec: appsv1.ReplicaSetSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: image}}}},
	}}
}

func TestAGenerationThatIsRememberedByNameMustNotPassToASuccessor(t *testing.T) {
	replace := func(ctx context.Context, env *harness.Env) error {
		if err := env.Client.Delete(ctx, replicaSetOf("")); err != nil {
			return err
		}
		return env.Client.Create(ctx, replicaSetOf("web:old"))
	}
	for name, c := range map[string]struct {
		only   reports.MoveKind
		moves  []harness.Move
		change func(context.Context, *harness.Env) error
		want   string
	}{
		"a stranger":       {only: reports.MoveRecreateStranger, want: "only with an empty memory"},
		"a scenario's own": {only: reports.MoveCustom, moves: []harness.Move{{Name: "replace", Do: replace}}, want: "only with an empty memory"},
		"a user's":         {only: reports.MoveCrash, change: replace, want: "it is the undisturbed run that lacks it"},
	} {
		t.Run(name, func(t *testing.T) {
			search := func(byUID bool) *reports.Result {
				s := keepingTheImage(byUID)
				s.OnlyMoves, s.Moves, s.Change = movesOf(c.only), c.moves, c.change
				return explore(t, s)
			}
			wantKinds(t, search(true))
			wantWords(t, search(false).String(), c.want)
		})
	}
}

func TestAStepThatAFaultOrAConflictSkipsIsOneFinding(t *testing.T) {
	result := explore(t, harness.Scenario{Given: given(configMap("web")), OnlyMoves: movesOf(reports.MoveLostReply, reports.MoveEdit), Manager: func(mgr manager.Manager) error {
		return builder.ControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Complete(editing(mgr.GetClient(), func(ctx context.Context, web *corev1.ConfigMap) error {
			if err := mgr.GetAPIReader().Get(ctx, webKey, &corev1.Secret{}); !apierrors.IsNotFound(err) {
				return err
			}
			web.Data["secret"] = "made"
			return mgr.GetClient().Create(ctx, &corev1.Secret{ObjectMeta: metaOf("web")})
		}))
	}})
	if wantKinds(t, result, reports.Unfinished); len(result.Findings) != 1 || len(result.Findings[0].OtherIDs) == 0 {
		t.Errorf("want one finding that both show:\n%s", result)
	}
}

func TestAChildThatIsHandedToAnotherOwnerWakesNobodyRightly(t *testing.T) {
	wantKinds(t, explore(t, harness.Scenario{Given: given(configMap("web")), OnlyMoves: movesOf(reports.MoveDisown), Manager: func(mgr manager.Manager) error {
		c := mgr.GetClient()
		// The new owner's reconcile reads the child too, which tells the old one nothing.
		return builder.ControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Owns(&corev1.Pod{}).Complete(editing(c, func(ctx context.Context, site *corev1.ConfigMap) error {
			pod := &corev1.Pod{ObjectMeta: metaOf("web"), Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: "web"}}}}
			err := c.Get(ctx, webKey, pod)
			if site.Name != "web" {
				return nil
			}
			if apierrors.IsNotFound(err) {
				err = errors.Join(controllerutil.SetControllerReference(site, pod, c.Scheme()), c.Create(ctx, pod))
			}
			site.Data["phase"] = string(pod.Status.Phase)
			return err
		}))
	}}))
}
