package fakes_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestASparseUpdateChangesNothingAndASelectorStays(t *testing.T) {
	c, ctx := start(t).Client(), t.Context()
	sparse := func(app string) *appsv1.Deployment {
		return &appsv1.Deployment{ObjectMeta: named("d"), Spec: appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}}}
	}
	created, updated := sparse("a"), sparse("a")
	check(t, c.Create(ctx, created))
	check(t, c.Update(ctx, updated))
	if replicas := updated.Spec.Replicas; replicas == nil || *replicas != 1 || updated.ResourceVersion != created.ResourceVersion {
		t.Errorf("created %v, and updated to %v", created, updated)
	}
	if err := c.Update(ctx, sparse("b")); !apierrors.IsInvalid(err) {
		t.Errorf("another selector: %v", err)
	}
}

func nodePortService(name string) *corev1.Service {
	return &corev1.Service{ObjectMeta: named(name), Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeNodePort, Ports: []corev1.ServicePort{{Port: 80}}}}
}

func TestAServiceGetsTheSameAllocationsInAnyOrder(t *testing.T) {
	alone, other, second := nodePortService("a"), nodePortService("b"), nodePortService("a")
	check(t, start(t).Client().Create(t.Context(), alone))
	c := start(t).Client()
	check(t, c.Create(t.Context(), other))
	check(t, c.Create(t.Context(), second))
	if alone.Spec.ClusterIP == "" || alone.Spec.Ports[0].NodePort == 0 || alone.Spec.String() != second.Spec.String() {
		t.Errorf("alone it got %v, and after another %v", alone.Spec, second.Spec)
	}
}

func TestNoTwoServicesShareAnAllocation(t *testing.T) {
	c, ctx := start(t).Client(), t.Context()
	usual := nodePortService("a")
	check(t, c.Create(ctx, usual, client.DryRunAll))
	squatter, moved := &corev1.Service{ObjectMeta: named("b"), Spec: usual.Spec}, nodePortService("a")
	check(t, c.Create(ctx, squatter))
	check(t, c.Create(ctx, moved))
	if moved.Spec.ClusterIP == squatter.Spec.ClusterIP || moved.Spec.Ports[0].NodePort == squatter.Spec.Ports[0].NodePort {
		t.Errorf("%v shares with %v", moved.Spec, squatter.Spec)
	}
	sameAddress, samePort := nodePortService("c"), nodePortService("c")
	sameAddress.Spec.ClusterIP, samePort.Spec.Ports = moved.Spec.ClusterIP, moved.Spec.Ports
	for _, service := range []*corev1.Service{sameAddress, samePort} {
		if err := c.Create(ctx, service); !apierrors.IsInvalid(err) {
			t.Errorf("%v: %v", service.Spec, err)
		}
	}
}
