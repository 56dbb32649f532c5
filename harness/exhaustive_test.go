package harness_test

import (
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"context"
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	engine "github.com/racer/racer/internal/search"
	"github.com/racer/racer/reports"
)

// large returns a ConfigMap of many keys.
func large(name string) *corev1.ConfigMap {
	o := configMap(name)
	for i := range 24 {
		o.Data[fmt.Sprintf("key-%02d", i)] = "on"
	}
	return o
}

func merging(ctx context.Context, env *harness.Env, o *corev1.ConfigMap, patch string) error {
	return client.IgnoreNotFound(env.Client.Patch(ctx, o, client.RawPatch(types.MergePatchType, []byte(patch))))
}

// keepingOneSecret makes a second if its cache lags, and then deletes the first.
func keepingOneSecret(ctx context.Context, env *harness.Env, name string) error {
	var list corev1.SecretList
	if err := env.Client.List(ctx, &list); err != nil || len(list.Items) == 1 {
		return err
	}
	if len(list.Items) > 1 {
		return client.IgnoreNotFound(env.Client.Delete(ctx, &list.Items[0], byVersion(&list.Items[0])))
	}
	secret := &corev1.Secret{}
	secret.Namespace, secret.GenerateName = "default", name
	return env.Client.Create(ctx, secret)
}

// reservingFirst holds a Secret until it has marked the ConfigMap, and ignores one that has no label.
func reservingFirst(ctx context.Context, env *harness.Env, name string) error {
	web, reserved := configMap(name), &corev1.Secret{ObjectMeta: metaOf("reserved")}
	if err := env.Client.Get(ctx, client.ObjectKeyFromObject(web), web); err != nil || len(web.Labels) == 0 {
		return client.IgnoreNotFound(err)
	}
	if web.Data["started"] == "" {
		web.Data["started"] = "yes"
		if err := client.IgnoreAlreadyExists(env.Client.Create(ctx, reserved)); err != nil {
			return err
		}
		if err := env.Client.Update(ctx, web); err != nil {
			return err
		}
	}
	return client.IgnoreNotFound(env.Client.Delete(ctx, reserved))
}

// planted holds subjects whose one flaw hides among many fields, objects or gaps.
func planted() map[string]harness.Scenario {
	onLarge := func(write func(context.Context, *harness.Env, *corev1.ConfigMap) error) harness.Scenario {
		return harness.Scenario{Given: given(large("web")), OnlyMoves: movesOf(reports.MoveEdit), Subject: onWeb(write)}
	}
	amongMany := func(write func(context.Context, *harness.Env, *corev1.ConfigMap) error) harness.Scenario {
		scenario := harness.Scenario{OnlyMoves: movesOf(reports.MoveDisown), Subject: func(ctx context.Context, env *harness.Env) error {
			var list corev1.ConfigMapList
			err := env.Client.List(ctx, &list, ours)
			for i := 0; err == nil && i < len(list.Items); i++ {
				err = write(ctx, env, &list.Items[i])
			}
			return err
		}}
		for i := range 6 {
			scenario.Given = append(scenario.Given, configMap(fmt.Sprint("web-", i)))
		}
		return scenario
	}
	return map[string]harness.Scenario{
		"only an idle pass meets what the last busy one made": {
			Given: given(configMap("web")), OnlyMoves: movesOf(reports.MoveTerminate, reports.MoveStaleRead), SubjectOnly: []harness.Selector{{Kind: "ConfigMap"}},
			Reconciler: perKey(keepingOneSecret),
		},
		"only one kind of error is dropped": {Given: given(configMap("web")), Faults: true, Subject: func(ctx context.Context, env *harness.Env) error {
			if err := pruner(byVersion)(ctx, env); !apierrors.IsTooManyRequests(err) {
				return err
			}
			return nil
		}},
		"a label goes while the work is half done": {
			Given: given(large("web")), OnlyMoves: movesOf(reports.MoveCrash, reports.MoveEdit, reports.MoveDisown), SubjectOnly: []harness.Selector{{Kind: "Secret"}},
			Reconciler: perKey(reservingFirst),
		},
		"a conflict is met with the old body": onLarge(func(ctx context.Context, env *harness.Env, web *corev1.ConfigMap) error {
			web.Data["size"] = "large"
			if err := env.Client.Update(ctx, web); !apierrors.IsConflict(err) {
				return err
			}
			web.ResourceVersion = ""
			return env.Client.Update(ctx, web)
		}),
		"one key is written from its old value": onLarge(func(ctx context.Context, env *harness.Env, web *corev1.ConfigMap) error {
			return merging(ctx, env, web, fmt.Sprintf(`{"data":{"key-17":%q}}`, web.Data["key-17"]+"!"))
		}),
		"one key decides a delete": onLarge(func(ctx context.Context, env *harness.Env, web *corev1.ConfigMap) error {
			if web.Data["key-17"] != "on" {
				return nil
			}
			return env.Client.Delete(ctx, web, byUID(web))
		}),
		"one key decides a delete, and another undoes that": onLarge(func(ctx context.Context, env *harness.Env, web *corev1.ConfigMap) error {
			if web.Data["key-16"] != web.Data["key-17"] {
				return nil
			}
			return env.Client.Delete(ctx, web, byUID(web))
		}),
		"one key decides a delete, unless another forces it": onLarge(func(ctx context.Context, env *harness.Env, web *corev1.ConfigMap) error {
			if web.Data["key-16"] != "on" && web.Data["key-17"] == "on" {
				return nil
			}
			return env.Client.Delete(ctx, web, byUID(web))
		}),
		"one object is deleted on a line of its own": amongMany(func(ctx context.Context, env *harness.Env, o *corev1.ConfigMap) error {
			if o.Name == "web-3" {
				return env.Client.Delete(ctx, o, byUID(o))
			}
			return env.Client.Delete(ctx, o, byVersion(o))
		}),
		"one object is deleted with other options": amongMany(func(ctx context.Context, env *harness.Env, o *corev1.ConfigMap) error {
			guard := byVersion(o)
			if o.Name == "web-3" {
				guard = byUID(o)
			}
			return env.Client.Delete(ctx, o, guard)
		}),
	}
}

func idsOf(result *reports.Result) (ids []string) {
	for _, f := range result.Findings {
		ids = append(append(ids, f.ID), f.OtherIDs...)
	}
	return slices.Sorted(slices.Values(ids))
}

func TestTheDefaultSearchFindsAPlantedFlawAsTheExhaustiveOneDoes(t *testing.T) {
	defer engine.AsIfLarge()()
	for name, scenario := range planted() {
		t.Run(name, func(t *testing.T) {
			usual, all := explore(t, scenario), explore(t, scenario, harness.WithExhaustive())
			if len(all.Findings) == 0 || !slices.Equal(idsOf(usual), idsOf(all)) {
				t.Errorf("by default %q in %d schedules, and exhaustively %q in %d", idsOf(usual), usual.Schedules, idsOf(all), all.Schedules)
			}
		})
	}
}

func TestTheDefaultSearchSaysWhatItsSchedulesStoodFor(t *testing.T) {
	defer engine.AsIfLarge()()
	scenario := harness.Scenario{Given: given(large("web")), OnlyMoves: movesOf(reports.MoveEdit), Subject: setting("size", func(*corev1.ConfigMap) string { return "large" })}
	usual, all := explore(t, scenario), explore(t, scenario, harness.WithExhaustive())
	wantKinds(t, usual)
	wantKinds(t, all)
	if 2*usual.Schedules > all.Schedules || usual.Coverage.Represented == 0 || all.Coverage.Represented != 0 {
		t.Errorf("by default:\n%s\nexhaustively:\n%s", usual, all)
	}
}

func TestASmallSearchIsExhaustive(t *testing.T) {
	// All look alike, but only the fourth is deleted because of its data.
	prune := func(ctx context.Context, env *harness.Env) error {
		var list corev1.ConfigMapList
		err := env.Client.List(ctx, &list)
		for i := 0; err == nil && i < len(list.Items); i++ {
			if o := &list.Items[i]; o.Name != "web-3" || o.Data["size"] == "small" {
				err = client.IgnoreNotFound(env.Client.Delete(ctx, o, byUID(o)))
			}
		}
		return err
	}
	search := func(objects int) *reports.Result {
		scenario := harness.Scenario{Subject: prune, OnlyMoves: movesOf(reports.MoveEdit)}
		for i := range objects {
			scenario.Given = append(scenario.Given, configMap(fmt.Sprint("web-", i)))
		}
		return explore(t, scenario)
	}
	wantKinds(t, search(5), reports.DeletedUnowned)
	if result := search(60); result.Coverage.Represented == 0 {
		t.Errorf("want some schedules of a large search to stand in for others:\n%s", result)
	}
}
