package harness_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

func patchingFinalizer(options ...client.MergeFromOption) subject {
	return onWeb(func(ctx context.Context, env *harness.Env, web *corev1.ConfigMap) error {
		patch := client.MergeFromWithOptions(web.DeepCopy(), options...)
		if !web.DeletionTimestamp.IsZero() || !controllerutil.AddFinalizer(web, "example.com/mine") {
			return nil
		}
		return env.Client.Patch(ctx, web, patch)
	})
}

func applying(withUID bool) subject {
	return onWeb(func(ctx context.Context, env *harness.Env, web *corev1.ConfigMap) error {
		wanted := applycorev1.ConfigMap("web", "default").WithData(map[string]string{"seen": "yes"})
		if withUID {
			wanted.WithUID(web.UID)
		}
		return env.Client.Apply(ctx, wanted, client.FieldOwner("test"), client.ForceOwnership)
	})
}

func pod() *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metaOf("web"), Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "web"}}}}
}

func patchingStatus(options ...client.MergeFromOption) subject {
	return func(ctx context.Context, env *harness.Env) error {
		var web corev1.Pod
		if err := env.Client.Get(ctx, webKey, &web); err != nil {
			return client.IgnoreNotFound(err)
		}
		patch := client.MergeFromWithOptions(web.DeepCopy(), options...)
		web.Status.Message = "seen"
		return env.Client.Status().Patch(ctx, &web, patch)
	}
}

// ensuringChild makes a Secret if it lists none.
func ensuringChild(meta metav1.ObjectMeta) subject {
	return func(ctx context.Context, env *harness.Env) error {
		var children corev1.SecretList
		if err := env.Client.List(ctx, &children, ours); err != nil || len(children.Items) > 0 {
			return err
		}
		return client.IgnoreAlreadyExists(env.Client.Create(ctx, &corev1.Secret{ObjectMeta: *meta.DeepCopy()}))
	}
}

// usingScratch makes a Secret and deletes it again.
func usingScratch(name func() string) subject {
	return func(ctx context.Context, env *harness.Env) error {
		scratch := &corev1.Secret{ObjectMeta: metaOf(name())}
		if _, err := controllerutil.CreateOrUpdate(ctx, env.Client, scratch, func() error { return nil }); err != nil {
			return err
		}
		return client.IgnoreNotFound(env.Client.Delete(ctx, scratch, byVersion(scratch)))
	}
}

func randomName() string { return "scratch-" + strings.ToLower(rand.Text()[:8]) }

// replacing makes a new Secret, and drops "web" only once it has read that back as its own.
func replacing(onConflict func(error) error) subject {
	return func(ctx context.Context, env *harness.Env) error {
		next := &corev1.Secret{ObjectMeta: metaOf("next")}
		if err := client.IgnoreAlreadyExists(env.Client.Create(ctx, next)); err != nil {
			return err
		}
		next = &corev1.Secret{}
		if err := env.Client.Get(ctx, client.ObjectKey{Namespace: "default", Name: "next"}, next); err != nil || next.Labels["app"] != "demo" {
			return err
		}
		if err := env.Client.Update(ctx, next); err != nil {
			return onConflict(err)
		}
		return pruner(byVersion)(ctx, env)
	}
}

func kinds(list ...reports.Kind) []reports.Kind { return list }

type judged struct {
	scenario harness.Scenario
	want     []reports.Kind
}

// twins holds, for every kind of finding, a subject that has it and a like one that has not.
func twins() map[string]judged {
	web, lock := given(configMap("web")), client.MergeFromWithOptimisticLock{}
	generated := metaOf("")
	generated.GenerateName = "child-"
	faults := []reports.MoveKind{reports.MoveLostReply, reports.MoveCrash, reports.MoveServerError, reports.MoveThrottle, reports.MoveTimeout}
	large := setting("size", func(*corev1.ConfigMap) string { return "large" })
	counting := setting("passes", func(web *corev1.ConfigMap) string { return web.Data["passes"] + "x" })
	protect := func(field string) []harness.Selector {
		return []harness.Selector{{Kind: "ConfigMap", Fields: []string{field}}}
	}
	return map[string]judged{
		"delete by name":    {pruning(unguarded), kinds(reports.DeletedReplacement, reports.DeletedUnowned)},
		"delete by UID":     {pruning(byUID), kinds(reports.DeletedUnowned)},
		"delete by version": {pruning(byVersion), nil},
		"watch missing":     {mirror{unwatched: true}.scenario("web"), kinds(reports.NotWoken)},
		"labels taken for granted": {harness.Scenario{Given: web, Subject: onWeb(func(ctx context.Context, env *harness.Env, web *corev1.ConfigMap) error {
			web.Labels["seen"] = "yes"
			return env.Client.Update(ctx, web)
		})}, kinds(reports.Panicked)},
		"409 dropped":            {harness.Scenario{Given: web, Subject: droppingErrors(pruner(byVersion))}, kinds(reports.Unfinished)},
		"409 dropped and woken":  {harness.Scenario{NoFaults: true, Given: web, Reconciler: reconcilerOf(droppingErrors(pruner(byVersion)))}, nil},
		"stops partway on a 409": {harness.Scenario{Given: web, Subject: replacing(func(error) error { return nil })}, kinds(reports.Unfinished)},
		"stops partway, rightly": {harness.Scenario{Given: web, Subject: replacing(func(err error) error { return err })}, nil},
		"list patch":             {harness.Scenario{Given: web, Subject: patchingFinalizer()}, kinds(reports.LostWrite)},
		"locked list patch":      {harness.Scenario{Given: web, Subject: patchingFinalizer(lock)}, nil},
		"status patch":           {harness.Scenario{Given: given(pod()), Subject: patchingStatus()}, kinds(reports.WroteReplacement)},
		"locked status patch":    {harness.Scenario{Given: given(pod()), Subject: patchingStatus(lock)}, nil},
		"apply":                  {harness.Scenario{Given: web, Subject: applying(false)}, kinds(reports.Resurrected)},
		"apply with UID":         {harness.Scenario{Given: web, Subject: applying(true)}, nil},
		"protected field":        {harness.Scenario{Given: web, Subject: large, Protect: protect("data.size")}, kinds(reports.BrokeContract)},
		"other field protected":  {harness.Scenario{Given: web, Subject: large, Protect: protect("metadata.labels")}, nil},
		"generated child, stale": {
			harness.Scenario{Given: web, Reconciler: reconcilerOf(ensuringChild(generated)), OnlyMoves: []reports.MoveKind{reports.MoveStaleRead}},
			kinds(reports.Duplicated),
		},
		"generated child, fresh": {harness.Scenario{NoFaults: true, Given: web, Reconciler: reconcilerOf(ensuringChild(generated)), StaleReads: harness.Off}, nil},
		"named child, stale":     {harness.Scenario{Given: web, Reconciler: reconcilerOf(ensuringChild(metaOf("child")))}, nil},
		"random scratch, faults": {harness.Scenario{Subject: usingScratch(randomName), Faults: true, OnlyMoves: faults}, kinds(reports.Leaked)},
		"random scratch":         {harness.Scenario{Subject: usingScratch(randomName)}, nil},
		"named scratch, faults":  {harness.Scenario{Subject: usingScratch(func() string { return "scratch" }), Faults: true}, nil},
		"a verb is lacking":      {harness.Scenario{Given: web, Subject: pruner(byVersion), Install: []string{"testdata/install/lists.yaml"}}, kinds(reports.Forbidden)},
		"no verb is lacking":     {harness.Scenario{Given: web, Subject: pruner(byVersion), Install: []string{"testdata/install/lists.yaml", "testdata/install/deletes.yaml"}}, nil},
		"hands over again":       {handing(false), kinds(reports.OrderDependent)},
		"hands over once":        {handing(true), nil},
		"writes on every pass":   {harness.Scenario{Given: web, Reconciler: reconcilerOf(counting)}, kinds(reports.NeverSettles)},
		"writes once":            {harness.Scenario{Given: web, Reconciler: reconcilerOf(large), Faults: true}, nil},
	}
}

func TestEveryFindingFiresAndHoldsItsFireOnEitherBackend(t *testing.T) {
	seen := map[reports.Kind]bool{}
	for name, c := range twins() {
		for _, kind := range c.want {
			seen[kind] = true
		}
		t.Run(name, func(t *testing.T) {
			result := explore(t, c.scenario, onBackend())
			wantKinds(t, result, c.want...)
			for i, finding := range result.Findings {
				again, err := harness.Replay(t.Context(), c.scenario, result.Trace(i))
				if err != nil || len(again.Findings) == 0 || again.Findings[0].ID != finding.ID {
					t.Errorf("%s does not replay on the fake: %v\n%s", finding.ID, err, again)
				}
			}
		})
	}
	for _, kind := range reports.AllKinds() {
		if !seen[kind] {
			t.Errorf("no subject shows %s", kind)
		}
	}
}

func TestSkippingMovesLosesNoFinding(t *testing.T) {
	for name, c := range twins() {
		t.Run(name, func(t *testing.T) {
			c.scenario.Given = append(given(c.scenario.Given...), &corev1.ServiceAccount{ObjectMeta: metaOf("other")})
			// A call between the others, so that there are gaps to skip.
			if inner := c.scenario.Subject; inner != nil {
				c.scenario.Subject = func(ctx context.Context, env *harness.Env) error {
					look := func() error { return env.Client.List(ctx, &corev1.ServiceAccountList{}) }
					return errors.Join(look(), inner(ctx, env), look())
				}
			}
			skipping, all := explore(t, c.scenario), explore(t, c.scenario, harness.WithEveryGap())
			wantKinds(t, all, skipping.Kinds()...)
			if len(all.Findings) != len(skipping.Findings) {
				t.Errorf("with skipping:\n%s\nwithout:\n%s", skipping, all)
			}
			if c.scenario.Subject != nil && c.scenario.OnlyMoves == nil && all.Schedules <= skipping.Schedules {
				t.Errorf("nothing was skipped: %d and %d schedules", skipping.Schedules, all.Schedules)
			}
		})
	}
}

func TestSeveralMovesRaiseNoFalseAlarm(t *testing.T) {
	for name, c := range twins() {
		if c.want == nil {
			t.Run(name, func(t *testing.T) { wantKinds(t, explore(t, c.scenario, harness.WithRuns(200))) })
		}
	}
}

func TestDeletingWhatHasLostAllItsOwnersIsNoDamage(t *testing.T) {
	for name, c := range map[string]struct {
		owners []string
		want   []reports.Kind
	}{
		"its owner went":   {[]string{"goes"}, nil},
		"one owner stays":  {[]string{"goes", "stays"}, kinds(reports.DeletedUnowned)},
		"one is unknown":   {[]string{"goes", "unknown"}, kinds(reports.DeletedUnowned)},
		"it never had one": {nil, kinds(reports.DeletedUnowned)},
	} {
		t.Run(name, func(t *testing.T) {
			web, goes := configMap("web"), &corev1.Secret{ObjectMeta: metaOf("goes")}
			for _, owner := range c.owners {
				web.OwnerReferences = append(web.OwnerReferences, metav1.OwnerReference{APIVersion: "v1", Kind: "Secret", Name: owner, UID: types.UID(owner)})
			}
			wantKinds(t, explore(t, harness.Scenario{
				Given: given(web, goes, &corev1.Secret{ObjectMeta: metaOf("stays")}), Subject: pruner(byUID),
				OnlyMoves: []reports.MoveKind{reports.MoveCustom},
				Moves: []harness.Move{{Name: "unlabel it, and delete an owner", Do: func(ctx context.Context, env *harness.Env) error {
					unlabel := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":null}}`))
					return errors.Join(env.Client.Patch(ctx, configMap("web"), unlabel), env.Client.Delete(ctx, goes.DeepCopy()))
				}}},
			}), c.want...)
		})
	}
}

func TestValuesThatVaryByThemselvesAreNoRace(t *testing.T) {
	for name, value := range map[string]func(*corev1.ConfigMap) string{
		"random":          func(*corev1.ConfigMap) string { return rand.Text() },
		"time":            func(*corev1.ConfigMap) string { return time.Now().Format(time.RFC3339Nano) },
		"epoch":           func(*corev1.ConfigMap) string { return strconv.FormatInt(time.Now().UnixMilli(), 10) },
		"UID":             func(web *corev1.ConfigMap) string { return "of " + string(web.UID) },
		"hash of the UID": func(web *corev1.ConfigMap) string { return fmt.Sprintf("%x", web.UID[:8]) },
		"version":         func(web *corev1.ConfigMap) string { return web.ResourceVersion },
	} {
		t.Run(name, func(t *testing.T) {
			wantKinds(t, explore(t, harness.Scenario{Given: given(configMap("web")), Subject: setting("stamp", value)}))
		})
	}
}

func TestARandomValueOverTheRivalsIsLost(t *testing.T) {
	scenario := harness.Scenario{Given: given(configMap("web")), Subject: onWeb(func(ctx context.Context, env *harness.Env, web *corev1.ConfigMap) error {
		if web.Data["password"] != "" {
			return nil
		}
		return env.Client.Patch(ctx, web, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"data":{"password":%q}}`, rand.Text())))
	})}
	wantKinds(t, explore(t, scenario), reports.LostWrite)
	scenario.SubjectOnly = []harness.Selector{{Fields: []string{"data.password"}}}
	wantKinds(t, explore(t, scenario))
}

func TestEveryClientAndKindGoesThroughTheGateOnEitherBackend(t *testing.T) {
	selector := metav1.ListOptions{LabelSelector: "app=demo"}
	role := &rbacv1.ClusterRole{ObjectMeta: metaOf("web")}
	deployment := &appsv1.Deployment{ObjectMeta: metaOf("web"), Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: ours}, Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: ours}, Spec: pod().Spec},
	}}
	for name, scenario := range map[string]harness.Scenario{
		"typed, cluster-scoped": {Given: given(role), Subject: func(ctx context.Context, env *harness.Env) error {
			list, err := env.Clientset.RbacV1().ClusterRoles().List(ctx, selector)
			for i := 0; err == nil && i < len(list.Items); i++ {
				err = env.Clientset.RbacV1().ClusterRoles().Delete(ctx, list.Items[i].Name, metav1.DeleteOptions{})
			}
			return err
		}},
		"dynamic": {Given: given(deployment), Subject: func(ctx context.Context, env *harness.Env) error {
			deployments := env.Dynamic.Resource(appsv1.SchemeGroupVersion.WithResource("deployments")).Namespace("default")
			list, err := deployments.List(ctx, selector)
			for i := 0; err == nil && i < len(list.Items); i++ {
				err = deployments.Delete(ctx, list.Items[i].GetName(), metav1.DeleteOptions{})
			}
			return err
		}},
		"own client, namespaces": {Given: given(&corev1.Namespace{ObjectMeta: metaOf("web")}), GarbageCollector: true, Subject: func(_ context.Context, env *harness.Env) error {
			c, err := client.New(env.Config, client.Options{})
			var list corev1.NamespaceList
			if err == nil {
				err = c.List(context.Background(), &list, ours)
			}
			for i := 0; err == nil && i < len(list.Items); i++ {
				err = c.Delete(context.Background(), &list.Items[i])
			}
			return err
		}},
		"goroutines": {Given: given(configMap("a"), configMap("b"), configMap("c")), Subject: func(ctx context.Context, env *harness.Env) error {
			var list corev1.ConfigMapList
			var group errgroup.Group
			err := env.Client.List(ctx, &list, ours)
			for _, item := range list.Items {
				group.Go(func() error { return env.Client.Delete(ctx, &item) })
			}
			return errors.Join(err, group.Wait())
		}},
	} {
		t.Run(name, func(t *testing.T) {
			result := explore(t, scenario, onBackend())
			wantKinds(t, result, reports.DeletedReplacement, reports.DeletedUnowned)
			if source := result.Findings[0].Source(); len(result.Findings) != 2 || source == nil || !strings.HasSuffix(source.File, "findings_test.go") {
				t.Errorf("want one finding for each cause, at a line of this file:\n%s", result)
			}
		})
	}
}

func TestAWatchShowsTheNewUIDOnEitherBackend(t *testing.T) {
	scenario := harness.Scenario{Given: given(configMap("web")), OnlyMoves: []reports.MoveKind{reports.MoveRecreate}}
	scenario.Subject = onWeb(func(ctx context.Context, env *harness.Env, web *corev1.ConfigMap) error {
		watcher, err := env.Clientset.CoreV1().ConfigMaps("default").Watch(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		defer watcher.Stop()
		current := (<-watcher.ResultChan()).Object.(*corev1.ConfigMap)
		return env.Client.Delete(ctx, web, byUID(current))
	})
	wantKinds(t, explore(t, scenario, onBackend()))
}

func TestTheWeakestGuardThatHelpsIsSuggested(t *testing.T) {
	held := configMap("web")
	held.Finalizers = []string{"example.com/a", "example.com/mine", "example.com/b"}
	byIndex := onWeb(func(ctx context.Context, env *harness.Env, web *corev1.ConfigMap) error {
		for i, finalizer := range web.Finalizers {
			if finalizer == "example.com/mine" {
				return env.Client.Patch(ctx, web, client.RawPatch(types.JSONPatchType, fmt.Appendf(nil, `[{"op":"remove","path":"/metadata/finalizers/%d"}]`, i)))
			}
		}
		return nil
	})
	takesTheName := func(ctx context.Context, env *harness.Env) error {
		if err := client.IgnoreAlreadyExists(env.Client.Create(ctx, configMap("web"))); err != nil {
			return err
		}
		return env.Client.Delete(ctx, configMap("web"))
	}
	for name, c := range map[string]struct {
		scenario harness.Scenario
		move     reports.MoveKind
		want     reports.Guard
	}{
		"recreated": {pruning(unguarded), reports.MoveRecreateStranger, reports.GuardUID},
		"disowned":  {pruning(unguarded), reports.MoveDisown, reports.GuardResourceVersion},
		"revived":   {harness.Scenario{Given: given(configMap("web")), Subject: applying(false)}, reports.MoveDelete, reports.GuardUID},
		"shifted":   {harness.Scenario{Given: given(held), Subject: byIndex}, reports.MoveListShift, reports.GuardPatchTest},
		"taken":     {harness.Scenario{Subject: takesTheName}, reports.MoveCreate, ""},
	} {
		t.Run(name, func(t *testing.T) {
			c.scenario.OnlyMoves = []reports.MoveKind{c.move}
			result := explore(t, c.scenario)
			if len(result.Findings) != 1 {
				t.Fatalf("want one finding:\n%s", result)
			}
			fix := result.Findings[0].Fix
			if fix.Guard != c.want || (fix.Go == "") != (c.want == "") || strings.Contains(fix.Advice, "decision itself") != (c.want == "") {
				t.Errorf("want the guard %q:\n%s", c.want, result)
			}
		})
	}
}
