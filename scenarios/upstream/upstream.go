// Package upstream runs other projects' real code as subjects. It is a module of
// its own, so that racer's users do not inherit those dependencies.
//
// Each file holds one project: the least glue that calls its code as its own callers do.
package upstream

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/harness/drivers"
	"github.com/racer/racer/reports"
)

// All returns every scenario.
func All() []harness.Scenario {
	return slices.Concat(kro(), flux(), cliUtils(), crossplane(), controllerRuntime(), toolhive())
}

const (
	namespace = metav1.NamespaceDefault
	finalizer = "example.com/cleanup"
)

var webKey = client.ObjectKey{Namespace: namespace, Name: "web"}

// web returns the one object of the plain scenarios, as a name only.
func web() *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: webKey.Namespace, Name: webKey.Name}}
}

// onWeb returns a scenario whose world is that object, with some data.
func onWeb(subject func(context.Context, *harness.Env) error) harness.Scenario {
	given := web()
	given.Data = map[string]string{"color": "blue", "size": "small"}
	return harness.Scenario{Given: []client.Object{given}, Subject: subject}
}

// pruneWeb returns a scenario in which that object is the pruner's orphan, and nothing is declared.
func pruneWeb(pruner drivers.PrunerFunc, marks drivers.Marks) harness.Scenario {
	s := onWeb(func(ctx context.Context, env *harness.Env) error {
		kind := corev1.SchemeGroupVersion.WithKind("ConfigMap")
		applied := &unstructured.Unstructured{}
		applied.SetGroupVersionKind(kind)
		applied.SetNamespace(webKey.Namespace)
		applied.SetName(webKey.Name)
		_, err := pruner(ctx, env, drivers.PruneTask{
			Inventory: []*unstructured.Unstructured{applied}, Marks: marks,
			Kinds: []schema.GroupVersionKind{kind}, Namespaces: []string{namespace},
		})
		return err
	})
	s.Given[0].SetLabels(maps.Clone(marks.Labels))
	s.Given[0].SetAnnotations(maps.Clone(marks.Annotations))
	return s
}

// named completes a scenario. A driver's generated worlds are left to a search with a budget.
func named(name, description string, s harness.Scenario, expect ...reports.Kind) harness.Scenario {
	s.Name, s.Description, s.Expect, s.WorldCount = name, description, expect, -1
	return s
}

// deeper declares what a second move can add to a scenario's findings.
func deeper(kind reports.Kind, s harness.Scenario) harness.Scenario {
	s.ExpectDeeper = append(s.ExpectDeeper, kind)
	return s
}
