package harness_test

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
	"github.com/racer/racer/scenarios/statusonsuccessor"
)

// onlyFinding fails unless the search found one cause, of that kind.
func onlyFinding(t *testing.T, result *reports.Result, kind reports.Kind) *reports.Finding {
	t.Helper()
	wantKinds(t, result, kind)
	if len(result.Findings) != 1 {
		t.Fatalf("want one finding:\n%s", result)
	}
	return &result.Findings[0]
}

func TestAnEvictionIsAdvisedItsGuard(t *testing.T) {
	evicting := func(guard func(client.Object) client.Preconditions) harness.Scenario {
		return harness.Scenario{Given: given(pod()), OnlyMoves: movesOf(reports.MoveDisown), Subject: func(ctx context.Context, env *harness.Env) error {
			var pods corev1.PodList
			if err := env.Client.List(ctx, &pods, ours); err != nil || len(pods.Items) == 0 {
				return err
			}
			options := &metav1.DeleteOptions{Preconditions: new(metav1.Preconditions(guard(&pods.Items[0])))}
			return env.Client.SubResource("eviction").Create(ctx, &pods.Items[0], &policyv1.Eviction{DeleteOptions: options})
		}}
	}
	fix := onlyFinding(t, explore(t, evicting(unguarded)), reports.DeletedUnowned).Fix
	wantWords(t, fix.Go, "eviction.DeleteOptions", "ResourceVersion")
	wantKinds(t, explore(t, evicting(byVersion)))
}

func TestAStatusPatchIsAdvisedAGuardThatItsKindHonoursOnEitherBackend(t *testing.T) {
	stories := statusonsuccessor.Scenarios()
	for name, want := range map[string]struct {
		guard        reports.Guard
		code, caveat string
	}{
		"by-name":    {reports.GuardUID, "carries the UID", "for a built-in kind only"},
		"custom-uid": {reports.GuardResourceVersion, "MergeFromWithOptimisticLock", "The UID would not do"},
	} {
		scenario := stories[slices.IndexFunc(stories, func(s harness.Scenario) bool { return s.Name == "status-on-successor/"+name })]
		scenario.OnlyMoves = movesOf(reports.MoveRecreate)
		fix := onlyFinding(t, explore(t, scenario, onBackend()), reports.WroteReplacement).Fix
		if fix.Guard != want.guard {
			t.Errorf("%s is advised the guard %q, want %q", name, fix.Guard, want.guard)
		}
		wantWords(t, fix.Go, want.code)
		wantWords(t, fix.Advice, want.caveat)
	}
}

func TestADroppedErrorIsBlamedOnItsLine(t *testing.T) {
	result := explore(t, harness.Scenario{
		Given: given(configMap("web")), Faults: true, OnlyMoves: callFailures,
		Reconciler: reconcilerOf(droppingErrors(func(ctx context.Context, env *harness.Env) error { return finish(ctx, env, "web") })),
	})
	f := onlyFinding(t, result, reports.Unfinished)
	wantWords(t, f.Fix.Advice, "return the error of the UPDATE of ConfigMap at everyday_test.go:", "dropped on its way through advice_test.go:")
	wantWords(t, f.ID, "in finish")
}

func TestAnErrorThatIsDroppedInALoopIsOneFindingWhetherTheCallWentThroughOrNot(t *testing.T) {
	result := explore(t, harness.Scenario{
		Given: given(configMap("blog"), configMap("web")), OnlyMoves: movesOf(reports.MoveServerError, reports.MoveLostReply, reports.MoveLateWrite),
		Subject: droppingErrors(func(ctx context.Context, env *harness.Env) error {
			for _, name := range []string{"blog", "web"} {
				if err := env.Client.Patch(ctx, configMap(name), client.RawPatch(types.MergePatchType, []byte(`{"data":{"done":"yes"}}`))); err != nil {
					return err
				}
			}
			return nil
		}),
		Faults: true,
	})
	wantWords(t, onlyFinding(t, result, reports.Unfinished).Fix.Advice, "return the error of the PATCH of ConfigMap")
}

func TestAConditionThatIsNeverClearedIsNamed(t *testing.T) {
	reporting := func(clears bool) harness.Scenario {
		return harness.Scenario{Given: given(pod()), NoWorkloads: true, OnlyMoves: callFailures, Reconciler: reconcilerOf(func(ctx context.Context, env *harness.Env) error {
			var web corev1.Pod
			if err := env.Client.Get(ctx, webKey, &web); err != nil {
				return err
			}
			err := client.IgnoreAlreadyExists(env.Client.Create(ctx, configMap("child")))
			if err != nil {
				web.Status.Conditions = []corev1.PodCondition{{Type: "Degraded", Status: corev1.ConditionTrue}}
			} else if clears {
				web.Status.Conditions = nil
			}
			return errors.Join(err, env.Client.Status().Update(ctx, &web))
		})}
	}
	f := onlyFinding(t, explore(t, reporting(false)), reports.Unfinished)
	wantWords(t, f.Fix.Advice, "the condition Degraded", "UPDATE of Pod status at advice_test.go:")
	wantWords(t, f.Title, "set a condition and never corrected it")
	if f.Takes != reports.TakesFault || f.Loses != reports.LosesStatus {
		t.Errorf("it takes %q and loses %q", f.Takes, f.Loses)
	}
	wantKinds(t, explore(t, reporting(true)))
}

func TestAnErrorThatStaysInAStatusIsNamed(t *testing.T) {
	result := explore(t, harness.Scenario{Given: given(pod()), NoWorkloads: true, OnlyMoves: movesOf(reports.MoveServerError), Reconciler: reconcilerOf(func(ctx context.Context, env *harness.Env) error {
		var web corev1.Pod
		if err := env.Client.Get(ctx, webKey, &web); err != nil {
			return err
		}
		err := client.IgnoreAlreadyExists(env.Client.Create(ctx, configMap("child")))
		if err != nil {
			web.Status.Message = "it failed"
		}
		return errors.Join(err, env.Client.Status().Update(ctx, &web))
	})})
	wantWords(t, onlyFinding(t, result, reports.Unfinished).Fix.Advice, "status.message is set by the UPDATE of Pod status", "no later pass clears it")
}

func TestWhatOnlyARestartAddsToAStatusMayBeRight(t *testing.T) {
	result := explore(t, harness.Scenario{
		Given: given(pod()), NoWorkloads: true, OnlyMoves: movesOf(reports.MoveCrash),
		Change: func(ctx context.Context, env *harness.Env) error { return env.Client.Create(ctx, configMap("web")) },
		Manager: func(mgr manager.Manager) error {
			c := mgr.GetClient()
			notes := reconcile.Func(func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
				web := &corev1.Pod{}
				if err := errors.Join(c.Get(ctx, webKey, web), c.Get(ctx, webKey, &corev1.ConfigMap{})); err != nil || web.Status.Message != "" {
					return reconcile.Result{}, client.IgnoreNotFound(err)
				}
				web.Status.Message = "it has its settings"
				return reconcile.Result{}, c.Status().Update(ctx, web)
			})
			counts := editing(c, func(_ context.Context, web *corev1.ConfigMap) error {
				web.Data[map[bool]string{true: "first", false: "second"}[web.Data["first"] == ""]] = "done"
				return nil
			})
			return errors.Join(builder.ControllerManagedBy(mgr).For(&corev1.Pod{}).Complete(notes), builder.ControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Complete(counts))
		},
	})
	wantWords(t, onlyFinding(t, result, reports.Unfinished).Fix.Advice, "sets status.message", "it is the undisturbed run that lacks it")
}

func TestAGuardThatOnlyPreventsTheHarmIsNotCalledChecked(t *testing.T) {
	result := explore(t, harness.Scenario{Given: given(configMap("web")), OnlyMoves: movesOf(reports.MoveListAdd), Subject: func(ctx context.Context, env *harness.Env) error {
		web := &corev1.ConfigMap{}
		if err := env.Client.Get(ctx, webKey, web); err != nil {
			return err
		}
		patch := client.MergeFrom(web.DeepCopy())
		controllerutil.AddFinalizer(web, "example.com/mine")
		if env.Client.Patch(ctx, web, patch) == nil {
			_ = env.Client.Create(ctx, configMap("child"))
		} else {
			_ = env.Client.Create(ctx, &corev1.Secret{ObjectMeta: metaOf("failure")})
		}
		return nil
	}})
	fix := onlyFinding(t, result, reports.LostWrite).Fix
	if wantWords(t, fix.Advice, "send the resourceVersion", "then ends as unfinished"); fix.Guard != "" {
		t.Errorf("it claims that the schedule passes:\n%s", result)
	}
}

func TestAWrongLabelOnABuiltInObjectIsMoreThanAMark(t *testing.T) {
	for part, want := range map[string]reports.Loses{"labels": reports.LosesData, "annotations": reports.LosesStatus} {
		result := explore(t, harness.Scenario{Given: given(configMap("web")), Faults: true, OnlyMoves: movesOf(reports.MoveServerError), Subject: func(ctx context.Context, env *harness.Env) error {
			_ = env.Client.Patch(ctx, configMap("web"), client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"`+part+`": {"a": "b"}}}`)))
			return nil
		}})
		if f := onlyFinding(t, result, reports.Unfinished); f.Loses != want {
			t.Errorf("wrong %s lose %q", part, f.Loses)
		}
	}
}

func TestANameThatIsTakenIsNoDroppedError(t *testing.T) {
	result := explore(t, harness.Scenario{Given: given(configMap("web")), Faults: true, OnlyMoves: movesOf(reports.MoveLostReply), Subject: func(ctx context.Context, env *harness.Env) error {
		return env.Client.Create(ctx, configMap("child"))
	}})
	wantWords(t, onlyFinding(t, result, reports.Unfinished).Fix.Advice, "the name of ConfigMap default/child is taken")
}

func TestAnEditOfWhatTheSubjectMadeIsToldFromOneOfTheUsersObjects(t *testing.T) {
	for name, own := range map[string]bool{"web": false, "child": true} {
		result := explore(t, harness.Scenario{Given: given(configMap("web")), OnlyMoves: movesOf(reports.MoveRecreate), Subject: func(ctx context.Context, env *harness.Env) error {
			seen := configMap(name)
			if own {
				_ = env.Client.Create(ctx, seen.DeepCopy())
			}
			return errors.Join(env.Client.Get(ctx, client.ObjectKeyFromObject(seen), seen), env.Client.Delete(ctx, seen))
		}})
		if f := onlyFinding(t, result, reports.DeletedReplacement); f.OnOwnObjects != own {
			t.Errorf("%s: %s", name, result)
		}
	}
}

func TestAWriteOfTheSubjectsOwnIsNotTheRivals(t *testing.T) {
	result := explore(t, harness.Scenario{Given: given(pod()), NoWorkloads: true, OnlyMoves: movesOf(reports.MoveDefer), Subject: func(ctx context.Context, env *harness.Env) error {
		var adding sync.WaitGroup
		for _, kind := range []corev1.PodConditionType{"A", "B"} {
			adding.Go(func() {
				web := &corev1.Pod{}
				if env.Client.Get(ctx, webKey, web) == nil {
					patch := client.MergeFrom(web.DeepCopy())
					web.Status.Conditions = append(web.Status.Conditions, corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue})
					_ = env.Client.Status().Patch(ctx, web, patch)
				}
			})
		}
		adding.Wait()
		return nil
	}})
	f := onlyFinding(t, result, reports.LostWrite)
	wantWords(t, f.Title+f.Explanation, "undid its own change", "the subject's own write of step")
	if f.Loses != reports.LosesStatus {
		t.Errorf("it loses %q", f.Loses)
	}
}

func TestAStepThatRunsOnlyAfterAChangeIsNamed(t *testing.T) {
	result := explore(t, harness.Scenario{Given: given(configMap("web")), Faults: true, OnlyMoves: movesOf(reports.MoveLostReply, reports.MoveCrash), Reconciler: reconcilerOf(
		func(ctx context.Context, env *harness.Env) error {
			settings := &corev1.Secret{ObjectMeta: metaOf("settings")}
			done, err := controllerutil.CreateOrUpdate(ctx, env.Client, settings, func() error { return nil })
			if err != nil || done == controllerutil.OperationResultNone {
				return err
			}
			return finish(ctx, env, "web")
		})})
	wantWords(t, onlyFinding(t, result, reports.Unfinished).Fix.Advice, "the UPDATE of ConfigMap at everyday_test.go:", "runs only in the pass", "the CREATE of Secret at advice_test.go:")
}

func TestCreateOrUpdateOnWhatIsBeingDeletedIsNamed(t *testing.T) {
	result := explore(t, harness.Scenario{Given: given(configMap("web")), OnlyMoves: movesOf(reports.MoveDelete), StaleReads: harness.Off, Reconciler: reconcilerOf(
		onWeb(func(ctx context.Context, env *harness.Env, web *corev1.ConfigMap) error {
			web.ResourceVersion = ""
			_, err := controllerutil.CreateOrUpdate(ctx, env.Client, web, func() error { return nil })
			return err
		}))})
	wantWords(t, onlyFinding(t, result, reports.Resurrected).Fix.Advice, "CreateOrUpdate and CreateOrPatch create an object that is gone")
}

func discard(ctx context.Context, env *harness.Env, o client.Object, name string) error {
	if err := env.Client.Get(ctx, keyOf(name), o); err != nil || o.GetLabels()["app"] != "demo" {
		return client.IgnoreNotFound(err)
	}
	return env.Client.Delete(ctx, o, byUID(o))
}

// discarding has one flawed helper delete each of the objects.
func discarding(objects ...client.Object) harness.Scenario {
	return harness.Scenario{Name: "discard", Given: objects, OnlyMoves: movesOf(reports.MoveDisown), Subject: func(ctx context.Context, env *harness.Env) error {
		return errors.Join(
			discard(ctx, env, &corev1.ConfigMap{}, "web"),
			discard(ctx, env, &corev1.Secret{}, "web"),
		)
	}}
}

func TestOneFlawOnSeveralKindsIsOneFindingThatABaselineMustListWhole(t *testing.T) {
	one, two := discarding(configMap("web")), discarding(configMap("web"), &corev1.Secret{ObjectMeta: metaOf("web")})
	f := onlyFinding(t, explore(t, two), reports.DeletedUnowned)
	if want := []string{"deleted-unowned DELETE ConfigMap in discard", "deleted-unowned DELETE Secret in discard"}; !slices.Equal(append([]string{f.ID}, f.OtherIDs...), want) {
		t.Errorf("got %q and %q, want %q", f.ID, f.OtherIDs, want)
	}
	for covers, known := range map[bool]harness.Scenario{false: one, true: two} {
		path := filepath.Join(t.TempDir(), "baseline.json")
		if err := reports.NewBaseline(&reports.Report{Scenarios: []*reports.Result{explore(t, known)}}).Save(path); err != nil {
			t.Fatal(err)
		}
		if result := explore(t, two, harness.WithBaseline(path)); result.AsExpected() != covers {
			t.Errorf("with a baseline of %d kinds:\n%s", len(known.Given), result)
		}
	}
}

func TestAFlawedHelperShowsItsCaller(t *testing.T) {
	result := explore(t, harness.Scenario{Given: given(configMap("one"), configMap("two")), OnlyMoves: movesOf(reports.MoveDisown), Subject: func(ctx context.Context, env *harness.Env) error {
		return pruner(byUID)(ctx, env)
	}})
	wantWords(t, onlyFinding(t, result, reports.DeletedUnowned).Explanation, "is made by pruner, which was called at advice_test.go:")
}

func TestLikeCallsOfOneFunctionKeepTheirIDsWhicheverIsFlawed(t *testing.T) {
	ids := func(first, second func(client.Object) client.Preconditions) (found []string) {
		scenario := harness.Scenario{Given: given(configMap("b"), configMap("a")), OnlyMoves: movesOf(reports.MoveDisown)}
		scenario.Subject = func(ctx context.Context, env *harness.Env) (err error) {
			var list corev1.ConfigMapList
			err = env.Client.List(ctx, &list, ours)
			for _, o := range list.Items {
				if o.Name == "b" {
					err = errors.Join(err, env.Client.Delete(ctx, &o, first(&o)))
				} else {
					err = errors.Join(err, env.Client.Delete(ctx, &o, second(&o)))
				}
			}
			return err
		}
		for _, f := range explore(t, scenario).Findings {
			found = append(found, f.ID)
		}
		return slices.Sorted(slices.Values(found))
	}
	both, apart := ids(byUID, byUID), append(ids(byUID, byVersion), ids(byVersion, byUID)...)
	if len(both) != 2 || !slices.Equal(both, apart) || both[1] != both[0]+" (call 2)" {
		t.Errorf("together %q, and apart %q", both, apart)
	}
}

func TestTheSameFlawOnTwoLinesIsAdvisedBothGuards(t *testing.T) {
	result := explore(t, harness.Scenario{Given: given(configMap("web")), OnlyMoves: movesOf(reports.MoveDisown), Subject: func(ctx context.Context, env *harness.Env) error {
		var list corev1.ConfigMapList
		if err := env.Client.List(ctx, &list, ours); err != nil || len(list.Items) == 0 {
			return err
		}
		if env.Client.Delete(ctx, &list.Items[0]) == nil {
			return nil
		}
		return env.Client.Delete(ctx, &list.Items[0], client.GracePeriodSeconds(0))
	}})
	fix := onlyFinding(t, result, reports.DeletedUnowned).Fix
	wantWords(t, fix.Advice, "send the resourceVersion", "DELETE of ConfigMap at advice_test.go:", "needs the same")
}

func TestOfOneCauseTheStoryWithTheUsersObjectIsTold(t *testing.T) {
	for _, names := range [][]string{{"child", "web"}, {"web", "child"}} {
		result := explore(t, harness.Scenario{Given: given(configMap("web")), OnlyMoves: movesOf(reports.MoveRecreate), Subject: func(ctx context.Context, env *harness.Env) error {
			err := client.IgnoreAlreadyExists(env.Client.Create(ctx, configMap("child")))
			for _, name := range names {
				seen := configMap(name)
				err = errors.Join(err, env.Client.Get(ctx, client.ObjectKeyFromObject(seen), seen), env.Client.Delete(ctx, seen))
			}
			return err
		}})
		if f := onlyFinding(t, result, reports.DeletedReplacement); f.Object.Name != "web" {
			t.Errorf("in the order %v: %s", names, result)
		}
	}
}
