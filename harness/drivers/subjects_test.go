package drivers_test

import (
	"context"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/harness/drivers"
	"github.com/racer/racer/reports"
)

var (
	labelled = drivers.Marks{Labels: map[string]string{"app": "demo"}}
	parent   = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "parent"}}

	everyMarking = map[string]drivers.Marks{
		"labels":               {Labels: map[string]string{"app": "demo", "tier": "other"}},
		"annotation":           {Annotations: map[string]string{"example.com/app": "demo"}},
		"owner":                {Owner: parent},
		"cluster-scoped owner": {Labels: labelled.Labels, Owner: &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "team"}}},
	}
)

// safePrune is a correct pruner.
func safePrune(ctx context.Context, env *harness.Env, task drivers.PruneTask) (pruned []client.Object, err error) {
	for _, kind := range task.Kinds {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(kind)
		if err := env.Client.List(ctx, &list); err != nil {
			return pruned, err
		}
		for _, o := range list.Items {
			if !task.Marks.On(&o) || task.Desires(&o) {
				continue
			}
			err := env.Client.Delete(ctx, &o, client.Preconditions{UID: new(o.GetUID()), ResourceVersion: new(o.GetResourceVersion())})
			if err == nil {
				pruned = append(pruned, &o)
			} else if !apierrors.IsNotFound(err) {
				return pruned, err
			}
		}
	}
	return pruned, nil
}

// safeApply is a correct applicator.
func safeApply(ctx context.Context, env *harness.Env, desired *unstructured.Unstructured, marks drivers.Marks) (drivers.Outcome, error) {
	o := desired.DeepCopy()
	switch err := env.Client.Get(ctx, client.ObjectKeyFromObject(o), o); {
	case apierrors.IsNotFound(err):
		return drivers.Created, env.Client.Create(ctx, desired)
	case err != nil:
		return "", err
	case !marks.On(o) || o.GetDeletionTimestamp() != nil:
		return drivers.Skipped, nil
	}
	version := o.GetResourceVersion()
	for name, value := range desired.Object {
		if name != "metadata" {
			o.Object[name] = value
		}
	}
	if err := env.Client.Update(ctx, o); err != nil || o.GetResourceVersion() == version {
		return drivers.Unchanged, err
	}
	return drivers.Updated, nil
}

func explore(t *testing.T, scenario harness.Scenario, options ...harness.Option) *reports.Result {
	t.Helper()
	result, err := harness.Explore(t.Context(), scenario, options...)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// wantBroken fails unless the scenario breaks a contract with those words. With no words it must be clean.
// The shrunk trace of each finding must pass with the correct subject, or shrinking has made a false alarm of it.
func wantBroken(t *testing.T, flawed, correct harness.Scenario, words string) {
	t.Helper()
	result := explore(t, flawed)
	if words == "" {
		if result.Verdict != reports.Clean {
			t.Errorf("want it clean, got\n%v", result)
		}
		return
	}
	shown := false
	for i, finding := range result.Findings {
		shown = shown || finding.Kind == reports.BrokeContract && strings.Contains(finding.Title+finding.Explanation, words)
		again, err := harness.Replay(t.Context(), correct, result.Trace(i))
		if err != nil || len(again.Findings) > 0 {
			t.Errorf("the correct subject fails the shrunk trace: %v\n%v", err, again)
		}
	}
	if !shown {
		t.Errorf("want a broken contract that says %q, got\n%v", words, result)
	}
}

func inFixedWorld(s harness.Scenario) harness.Scenario {
	s.Worlds = nil
	return s
}

// inWorlds tries generated worlds only, whose findings are shrunk field by field.
func inWorlds(count int, s harness.Scenario) harness.Scenario {
	s.Given, s.Input, s.WorldCount = nil, nil, count
	return s
}
