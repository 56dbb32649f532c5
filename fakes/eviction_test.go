package fakes_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/fakes"
)

func TestEvictionsDrawOnTheBudget(t *testing.T) {
	running := func(name string) *corev1.Pod {
		return &corev1.Pod{ObjectMeta: named(name), Status: corev1.PodStatus{Phase: corev1.PodRunning}}
	}
	server := start(t, fakes.WithObjects(running("a"), running("b"), &policyv1.PodDisruptionBudget{
		ObjectMeta: named("all"),
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}},
		Status:     policyv1.PodDisruptionBudgetStatus{ObservedGeneration: 1, DisruptionsAllowed: 1},
	}))
	c, ctx := server.Client(), t.Context()
	check(t, c.SubResource("eviction").Create(ctx, running("a"), &policyv1.Eviction{}))
	if err := c.SubResource("eviction").Create(ctx, running("b"), &policyv1.Eviction{}); !apierrors.IsTooManyRequests(err) {
		t.Errorf("the second eviction: %v", err)
	}
	var left corev1.PodList
	check(t, c.List(ctx, &left, client.InNamespace("default")))
	if len(left.Items) != 1 || left.Items[0].Name != "b" {
		t.Errorf("left: %v", left.Items)
	}
	expectUnsupported(t, server)
}
