package harness_test

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// deed is what a generated subject does to an object that it has decided on.
type deed string

const (
	deletes       deed = "delete"
	counts        deed = "count"
	addsFinalizer deed = "add a finalizer"
	setsDefault   deed = "set a default"
)

// chore is one decision and one write. In each the decision matters: some edit of the object would change it.
type chore struct {
	Deed deed
	// Lists finds the object by its label, Updates writes with Update where a patch would do, and Detour reads something else before the write.
	Lists, Updates, Detour bool
	// RetriesItself decides again on the spot after a refusal, in place of returning the error.
	RetriesItself bool
	Unguarded     bool
}

var chores = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) chore {
	return chore{
		Deed:  rapid.SampledFrom([]deed{deletes, counts, addsFinalizer, setsDefault}).Draw(t, "deed"),
		Lists: rapid.Bool().Draw(t, "lists"), Updates: rapid.Bool().Draw(t, "updates"),
		Detour: rapid.Bool().Draw(t, "detour"), RetriesItself: rapid.Bool().Draw(t, "retries"),
	}
}), 1, 3)

// find returns the object if it is there and ours, or nil.
func (c chore) find(ctx context.Context, env *harness.Env, name string) (*corev1.ConfigMap, error) {
	list := corev1.ConfigMapList{Items: make([]corev1.ConfigMap, 1)}
	var err error
	if c.Lists {
		err = env.Client.List(ctx, &list, ours)
	} else {
		err = env.Client.Get(ctx, keyOf(name), &list.Items[0])
	}
	i := slices.IndexFunc(list.Items, func(o corev1.ConfigMap) bool {
		return o.Name == name && o.Labels["app"] == "demo" && o.DeletionTimestamp == nil
	})
	if err != nil || i < 0 {
		return nil, client.IgnoreNotFound(err)
	}
	return &list.Items[i], nil
}

// edit reports whether there is anything to write.
func (c chore) edit(o *corev1.ConfigMap) bool {
	switch c.Deed {
	case addsFinalizer:
		return controllerutil.AddFinalizer(o, "example.com/mine")
	case counts:
		n, err := strconv.Atoi(o.Data["count"])
		if err != nil || o.Annotations["counted"] != "" {
			return false
		}
		o.Data["count"] = strconv.Itoa(n + 1)
		metav1.SetMetaDataAnnotation(&o.ObjectMeta, "counted", "yes")
	case setsDefault:
		if o.Data["colour"] != "" {
			return false
		}
		setData(o, "colour", "blue")
	}
	return true
}

func (c chore) try(ctx context.Context, env *harness.Env, name string) error {
	seen, err := c.find(ctx, env, name)
	if seen == nil {
		return err
	}
	changed := seen.DeepCopy()
	if !c.edit(changed) {
		return nil
	}
	if c.Detour {
		if err := env.Client.List(ctx, &corev1.SecretList{}); err != nil {
			return err
		}
	}
	switch {
	case c.Deed == deletes && c.Unguarded:
		return env.Client.Delete(ctx, seen, byUID(seen))
	case c.Deed == deletes:
		return env.Client.Delete(ctx, seen, byVersion(seen))
	case c.Updates && c.Unguarded:
		changed.ResourceVersion = ""
		return env.Client.Update(ctx, changed)
	case c.Updates:
		return env.Client.Update(ctx, changed)
	case c.Unguarded:
		return env.Client.Patch(ctx, changed, client.MergeFrom(seen))
	}
	return env.Client.Patch(ctx, changed, client.MergeFromWithOptions(seen, client.MergeFromWithOptimisticLock{}))
}

func (c chore) do(ctx context.Context, env *harness.Env, name string) error {
	err := c.try(ctx, env, name)
	if c.RetriesItself && (apierrors.IsConflict(err) || apierrors.IsNotFound(err)) {
		return c.try(ctx, env, name)
	}
	return err
}

// doing returns a scenario in which each chore has an object of its own.
func doing(all []chore, asReconciler bool) harness.Scenario {
	var scenario harness.Scenario
	for i := range all {
		o := configMap(fmt.Sprint("web-", i))
		o.Data = map[string]string{"count": "7"}
		scenario.Given = append(scenario.Given, o)
	}
	// each does the chore of the named object, or all of them.
	each := func(ctx context.Context, env *harness.Env, only string) error {
		for i, c := range all {
			if name := scenario.Given[i].GetName(); only == "" || only == name {
				if err := c.do(ctx, env, name); err != nil {
					return err
				}
			}
		}
		return nil
	}
	if asReconciler {
		scenario.Reconciler = perKey(each)
	} else {
		scenario.Subject = func(ctx context.Context, env *harness.Env) error { return each(ctx, env, "") }
	}
	return scenario
}

var subjectCount = flag.Int("subjects", 8, "how many subjects each property test generates")

// forGeneratedSubjects draws them from fixed seeds, so that a failure comes again under its name.
func forGeneratedSubjects(t *testing.T, test func(t *testing.T, seed int, all []chore, asReconciler bool)) {
	for seed := range *subjectCount {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			all, asReconciler := chores.Example(seed), seed%2 == 1
			t.Cleanup(func() {
				if t.Failed() {
					t.Logf("as a reconciler: %v; chores: %+v", asReconciler, all)
				}
			})
			test(t, seed, all, asReconciler)
		})
	}
}

func TestASubjectThatGuardsEveryWriteIsClean(t *testing.T) {
	forGeneratedSubjects(t, func(t *testing.T, seed int, all []chore, asReconciler bool) {
		scenario := doing(all, asReconciler)
		scenario.Faults = true
		wantKinds(t, explore(t, scenario))
		wantKinds(t, explore(t, scenario, harness.WithSchedule(harness.Schedules().Example(seed))))
	})
}

func TestASubjectThatLacksOneGuardIsCaught(t *testing.T) {
	forGeneratedSubjects(t, func(t *testing.T, seed int, all []chore, asReconciler bool) {
		flawed := rapid.IntRange(0, len(all)-1).Example(seed)
		all[flawed].Unguarded = true
		want := reports.LostWrite
		if all[flawed].Deed == deletes {
			want = reports.DeletedUnowned
		}
		scenario := doing(all, asReconciler)
		result := explore(t, scenario)
		if !slices.Contains(result.Kinds(), want) {
			t.Fatalf("want %s, got:\n%s", want, result)
		}
		for _, f := range result.Findings {
			if f.Object.Name != scenario.Given[flawed].GetName() || f.Kind == want && f.Fix.Guard == "" {
				t.Errorf("want findings on object %d alone, with a guard that helps:\n%s", flawed, result)
			}
		}
	})
}
