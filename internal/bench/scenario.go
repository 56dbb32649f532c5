package main

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

const (
	namespace = "default"
	orphan    = "object-0"
)

func object(namespace, name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{"app": "demo"}},
		Data:       map[string]string{"name": name},
	}
}

func objects(n int) []client.Object {
	all := make([]client.Object, n)
	for i := range all {
		all[i] = object(namespace, fmt.Sprint("object-", i))
	}
	return all
}

func bystanders(n int) []client.Object {
	all := make([]client.Object, n)
	for i := range all {
		all[i] = object(fmt.Sprint("other-", i%100), fmt.Sprint("bystander-", i))
	}
	return all
}

// prune lists all objects and deletes one, with a precondition on its UID.
func prune(ctx context.Context, c client.Client) error {
	var list corev1.ConfigMapList
	if err := c.List(ctx, &list, client.InNamespace(namespace), client.MatchingLabels{"app": "demo"}); err != nil {
		return err
	}
	for i := range list.Items {
		if o := &list.Items[i]; o.Name == orphan {
			return ignoreGone(c.Delete(ctx, o, client.Preconditions{UID: &o.UID}))
		}
	}
	return nil
}

// recreated is the scenario in which the rival's only move is to recreate the orphan.
func recreated(given []client.Object) harness.Scenario {
	return harness.Scenario{
		Name: "bench", Given: given, OnlyMoves: []reports.MoveKind{reports.MoveRecreate},
		Subject: func(ctx context.Context, env *harness.Env) error { return prune(ctx, env.Client) },
	}
}

func ignoreGone(err error) error {
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}

// sweep is a safe pruner that deletes every object, and is tried with every move.
func sweep(n int) harness.Scenario {
	return harness.Scenario{Name: "sweep", Given: objects(n), Subject: func(ctx context.Context, env *harness.Env) error {
		var list corev1.ConfigMapList
		if err := env.Client.List(ctx, &list, client.InNamespace(namespace), client.MatchingLabels{"app": "demo"}); err != nil {
			return err
		}
		for i := range list.Items {
			o := &list.Items[i]
			if err := env.Client.Delete(ctx, o, client.Preconditions{UID: &o.UID, ResourceVersion: &o.ResourceVersion}); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
		return nil
	}}
}
