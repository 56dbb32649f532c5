package correctcode

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/scenarios/internal/widget"
)

func deleters() []harness.Scenario {
	parent := widget.New("web", widget.Spec{Image: "web:1"})
	return []harness.Scenario{{
		Name:        "correct-code/uid-only-delete",
		Description: "deletes with the UID alone an object that no edit can save",
		Given:       []client.Object{settings("blue")},
		Subject:     deleteSettings,
	}, {
		Name:        "correct-code/parent-spec",
		Description: "deletes a child because of its parent's spec, which may change just afterwards",
		Scheme:      widget.Scheme(),
		CRDs:        widget.CRDs(),
		Given:       []client.Object{widget.New("web", widget.Spec{Policy: "no-settings"}), settings("blue")},
		Subject:     followParent,
	}, {
		Name:        "correct-code/delete-collection",
		Description: "lists, and then deletes a whole collection, with no selector that could cease to match",
		Given:       []client.Object{settings("blue")},
		Subject:     deleteCollection,
	}, {
		Name:             "correct-code/collected-children",
		Description:      "rightly deletes an owner, and the garbage collector deletes its children",
		Scheme:           widget.Scheme(),
		CRDs:             widget.CRDs(),
		Given:            []client.Object{parent, settingsOf(parent)},
		Subject:          deleteParent,
		GarbageCollector: true,
	}}
}

var parentKey = client.ObjectKey{Namespace: "default", Name: "web"}

func settingsOf(parent *widget.Widget) *corev1.ConfigMap {
	child := settings("blue")
	child.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(parent, widget.Kind)}
	return child
}

func deleteSettings(ctx context.Context, env *harness.Env) error {
	var read corev1.ConfigMap
	if err := env.Client.Get(ctx, settingsKey, &read); err != nil {
		return client.IgnoreNotFound(err)
	}
	return client.IgnoreNotFound(env.Client.Delete(ctx, &read, client.Preconditions{UID: &read.UID}))
}

func followParent(ctx context.Context, env *harness.Env) error {
	var parent widget.Widget
	if err := env.Client.Get(ctx, parentKey, &parent); err != nil || parent.Spec.Policy != "no-settings" {
		return client.IgnoreNotFound(err)
	}
	return deleteSettings(ctx, env)
}

func deleteCollection(ctx context.Context, env *harness.Env) error {
	configMaps, all := env.Clientset.CoreV1().ConfigMaps("default"), metav1.ListOptions{}
	listed, err := configMaps.List(ctx, all)
	if err != nil || len(listed.Items) == 0 {
		return err
	}
	return configMaps.DeleteCollection(ctx, metav1.DeleteOptions{}, all)
}

func deleteParent(ctx context.Context, env *harness.Env) error {
	var parent widget.Widget
	if err := env.Client.Get(ctx, parentKey, &parent); err != nil {
		return client.IgnoreNotFound(err)
	}
	var children corev1.ConfigMapList
	if err := env.Client.List(ctx, &children, client.InNamespace(parent.Namespace)); err != nil {
		return err
	}
	env.Record(fmt.Sprintf("leaving %d ConfigMaps to the collector", len(children.Items)))
	return client.IgnoreNotFound(env.Client.Delete(ctx, &parent, client.Preconditions{UID: &parent.UID, ResourceVersion: &parent.ResourceVersion}))
}
