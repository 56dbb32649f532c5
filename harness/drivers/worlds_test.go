package drivers_test

import (
	"flag"
	"fmt"
	"reflect"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/harness/drivers"
	"github.com/racer/racer/reports"
)

// `make test-all` runs the tests whose names end in OnEitherBackend again with -backend=envtest.
var backend = flag.String("backend", string(harness.Fake), "the API server of the tests that take either")

var generators = map[string]func(drivers.Config) *rapid.Generator[harness.World]{
	"prune": drivers.PruneWorlds, "apply": drivers.ApplyWorlds,
}

func TestWorldsHoldEverySortOfObject(t *testing.T) {
	for name, worlds := range generators {
		seen := map[string]bool{}
		for seed := range 100 {
			for _, o := range worlds(drivers.Config{Marks: labelled}).Example(seed).Given {
				whose := "foreign"
				if labelled.On(o) {
					whose = "owned"
				}
				for trait, has := range map[string]bool{
					o.GetObjectKind().GroupVersionKind().Kind: true, "in " + o.GetNamespace(): true,
					"terminating": o.GetDeletionTimestamp() != nil, "finalizers": len(o.GetFinalizers()) > 0, "owners": len(o.GetOwnerReferences()) > 0,
				} {
					seen[whose+" "+trait] = seen[whose+" "+trait] || has
				}
			}
		}
		for _, whose := range []string{"owned", "foreign"} {
			for _, trait := range []string{
				"ConfigMap", "Secret", "Deployment", "ClusterRole", "Widget", "ClusterWidget",
				"in default", "in second", "in ", "terminating", "finalizers", "owners",
			} {
				if !seen[whose+" "+trait] {
					t.Errorf("%s worlds have no %s object: %s", name, whose, trait)
				}
			}
		}
	}
}

func TestWorldsKeepToTheConfig(t *testing.T) {
	config := drivers.Config{Marks: labelled, Kinds: []drivers.Kind{drivers.Secrets()}, Namespaces: []string{"team"}, MinObjects: 3, MaxObjects: 4}
	for name, worlds := range generators {
		for seed := range 50 {
			world := worlds(config).Example(seed)
			if n := len(world.Given); n < 3 || n > 4 {
				t.Errorf("%s world %d has %d objects", name, seed, n)
			}
			for _, o := range world.Given {
				if kind := o.GetObjectKind().GroupVersionKind().Kind; kind != "Secret" || o.GetNamespace() != "team" {
					t.Errorf("%s world %d has a %s in %q", name, seed, kind, o.GetNamespace())
				}
			}
			if !reflect.DeepEqual(world, worlds(config).Example(seed)) {
				t.Errorf("%s world %d differs from one draw to the next", name, seed)
			}
		}
	}
}

func TestADesiredObjectHasItsNamespace(t *testing.T) {
	config := drivers.Config{Marks: labelled, Kinds: []drivers.Kind{drivers.Secrets()}, Namespaces: []string{"team", "other"}, MinObjects: 1, MaxObjects: 1}
	scenario, empty := drivers.ForApplicator(drivers.ApplicatorFunc(safeApply), config), 0
	for seed := range 20 {
		world := scenario.Worlds.Example(seed)
		if _, isNamespace := world.Given[0].(*corev1.Namespace); isNamespace {
			empty++
		}
		if result := explore(t, scenario, harness.WithWorld(world), harness.WithSchedule(harness.Schedule{0})); result.Verdict != reports.Clean {
			t.Errorf("seed %d:\n%v", seed, result)
		}
	}
	if empty == 0 {
		t.Error("no world had an empty namespace")
	}
}

func TestWorldsAreValidOnEitherBackend(t *testing.T) {
	for name, marks := range everyMarking {
		config := drivers.Config{Marks: marks, MinObjects: 30}
		for driver, scenario := range map[string]harness.Scenario{
			"prune": drivers.ForPruner(drivers.PrunerFunc(safePrune), config),
			"apply": drivers.ForApplicator(drivers.ApplicatorFunc(safeApply), config),
		} {
			t.Run(fmt.Sprint(driver, " by ", name), func(t *testing.T) {
				result := explore(t, scenario, harness.WithBackend(harness.Backend(*backend)),
					harness.WithWorld(scenario.Worlds.Example(len(name))), harness.WithSchedule(harness.Schedule{0}))
				if result.Verdict != reports.Clean {
					t.Errorf("got\n%v", result)
				}
			})
		}
	}
}

func TestGeneratorsInARapidCheck(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "30", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
	config := drivers.Config{Marks: labelled, MaxObjects: 4}
	scenario := drivers.ForPruner(drivers.PrunerFunc(safePrune), config)
	schedules := 0
	rapid.Check(t, func(t *rapid.T) {
		world := drivers.PruneWorlds(config).Draw(t, "world")
		schedule := harness.Schedules().Draw(t, "schedule")
		schedules += harness.Check(t, scenario, harness.WithWorld(world), harness.WithSchedule(schedule)).Schedules
	})
	if schedules < 30 {
		t.Errorf("30 cases ran only %d schedules", schedules)
	}
}

func TestBadConfigIsNamed(t *testing.T) {
	type unregistered struct{ corev1.ConfigMap }
	failing := drivers.ConfigMaps()
	failing.Content = rapid.Custom(func(*rapid.T) client.Object { panic("no content") })
	for words, config := range map[string]drivers.Config{
		"Marks are empty":        {},
		"Marks.Labels":           {Marks: drivers.Marks{Labels: map[string]string{"a b": "c"}}},
		"Marks.Annotations":      {Marks: drivers.Marks{Annotations: map[string]string{"a b": "c"}}},
		"has no name":            {Marks: drivers.Marks{Owner: (*corev1.ConfigMap)(nil)}},
		"make no range":          {Marks: labelled, MinObjects: 5, MaxObjects: 2},
		"needs a GVK":            {Marks: labelled, Kinds: []drivers.Kind{{}}},
		"Secret is listed twice": {Marks: labelled, Kinds: []drivers.Kind{drivers.Secrets(), drivers.Secrets()}},
		"a is listed twice":      {Marks: labelled, Namespaces: []string{"a", "a"}},
		`namespace "A"`:          {Marks: labelled, Namespaces: []string{"A"}},
		"cannot own the cluster": {Marks: drivers.Marks{Owner: parent}, Kinds: []drivers.Kind{drivers.ClusterRoles()}},
		"cannot own objects in":  {Marks: drivers.Marks{Owner: parent}, Namespaces: []string{"default"}},
		"generating a ConfigMap": {Marks: labelled, Kinds: []drivers.Kind{failing}},
		"must be in the Scheme":  {Marks: drivers.Marks{Owner: &unregistered{corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "a"}}}}},
	} {
		for _, scenario := range []harness.Scenario{
			drivers.ForPruner(drivers.PrunerFunc(safePrune), config), drivers.ForApplicator(drivers.ApplicatorFunc(safeApply), config),
		} {
			if _, err := harness.Explore(t.Context(), scenario); err == nil || !strings.Contains(err.Error(), words) {
				t.Errorf("want an error that says %q, got %v", words, err)
			}
		}
	}
	for _, scenario := range []harness.Scenario{
		drivers.ForPruner(nil, drivers.Config{Marks: labelled}), drivers.ForApplicator(nil, drivers.Config{Marks: labelled}),
	} {
		if _, err := harness.Explore(t.Context(), scenario); err == nil || !strings.Contains(err.Error(), "is nil") {
			t.Errorf("want an error for the nil subject, got %v", err)
		}
	}
}
