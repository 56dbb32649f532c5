package fakes_test

import (
	"strings"
	"testing"

	policyv1beta1 "k8s.io/api/policy/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
)

func TestARemovedVersionIsServedOnlyForAReleaseThatHadIt(t *testing.T) {
	server := start(t)
	for minor, want := range map[int]bool{0: false, 4: false, 18: true, 24: true, 25: false} {
		server.ServeRemoved(minor)
		server.Restore(nil)
		_, listed := server.Clientset().PolicyV1beta1().PodDisruptionBudgets("default").List(t.Context(), metav1.ListOptions{})
		_, discovered := server.Clientset().Discovery().ServerResourcesForGroupVersion("policy/v1beta1")
		if (listed == nil) != want || (discovered == nil) != want {
			t.Errorf("for 1.%d the list gave %v, and discovery %v", minor, listed, discovered)
		}
	}
	server.ServeRemoved(18)
	_, err := server.Clientset().NetworkingV1beta1().Ingresses("default").List(t.Context(), metav1.ListOptions{})
	expect(t, "a version whose fields have moved", apierrors.IsNotFound, err)
}

func TestARemovedVersionHasTheObjectsOfThePresentOne(t *testing.T) {
	server, ctx := start(t), t.Context()
	server.ServeRemoved(18)
	old, present := server.Clientset().PolicyV1beta1().PodDisruptionBudgets("default"), server.Clientset().PolicyV1().PodDisruptionBudgets("default")
	_, err := old.Create(ctx, &policyv1beta1.PodDisruptionBudget{
		ObjectMeta: named("a"), Spec: policyv1beta1.PodDisruptionBudgetSpec{MaxUnavailable: new(intstr.FromInt32(2))},
	}, metav1.CreateOptions{})
	check(t, err)
	budget, err := present.Get(ctx, "a", metav1.GetOptions{})
	check(t, err)
	budget.Status.DisruptionsAllowed = budget.Spec.MaxUnavailable.IntVal
	_, err = present.UpdateStatus(ctx, budget, metav1.UpdateOptions{})
	check(t, err)
	seen, err := old.Get(ctx, "a", metav1.GetOptions{})
	check(t, err)
	seen.Spec.MaxUnavailable.IntVal++
	if seen, err = old.Update(ctx, seen, metav1.UpdateOptions{}); err != nil || seen.Generation != 2 || seen.Status.DisruptionsAllowed != 2 {
		t.Errorf("got %v and %v", seen, err)
	}
}

// The rules of a kind are written for its present Go type.
func TestEachRemovedVersionCanBeWritten(t *testing.T) {
	server, ctx := start(t), t.Context()
	server.ServeRemoved(20)
	_, lists, err := server.Clientset().Discovery().ServerGroupsAndResources()
	check(t, err)
	written := 0
	for _, list := range lists {
		version, _ := schema.ParseGroupVersion(list.GroupVersion)
		for _, r := range list.APIResources {
			if !strings.Contains(version.Version, "beta") || strings.Contains(r.Name, "/") {
				continue
			}
			o := &unstructured.Unstructured{}
			o.SetGroupVersionKind(version.WithKind(r.Kind))
			o.SetName("a")
			if r.Namespaced {
				o.SetNamespace("default")
			}
			objects := server.Dynamic().Resource(version.WithResource(r.Name)).Namespace(o.GetNamespace())
			if o, err = objects.Create(ctx, o, metav1.CreateOptions{}); err == nil {
				o.SetLabels(map[string]string{"a": "b"})
				_, err = objects.Update(ctx, o, metav1.UpdateOptions{})
			}
			if written++; err != nil {
				t.Errorf("%s in %s: %v", r.Name, version, err)
			}
		}
	}
	if written < 10 {
		t.Errorf("only %d are served", written)
	}
}
