package main

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

func orphan(i int) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: fmt.Sprint("web-", i), Labels: map[string]string{"app": "demo"}}}
}

func orphans(count int) []client.Object {
	all := make([]client.Object, count)
	for i := range all {
		all[i] = orphan(i)
	}
	return all
}

func byName(client.Object) client.Preconditions { return client.Preconditions{} }

func asSeen(o client.Object) client.Preconditions {
	return client.Preconditions{UID: new(o.GetUID()), ResourceVersion: new(o.GetResourceVersion())}
}

func prune(ctx context.Context, c client.Client, guard func(client.Object) client.Preconditions) error {
	var list corev1.ConfigMapList
	if err := c.List(ctx, &list, client.MatchingLabels{"app": "demo"}); err != nil {
		return err
	}
	for _, o := range list.Items {
		if err := c.Delete(ctx, &o, guard(&o)); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

// naivePruning is the README's example. Its search includes shrinking the findings and checking their fixes.
func naivePruning(objects int) harness.Scenario {
	return harness.Scenario{
		Given: orphans(objects), Expect: []reports.Kind{reports.DeletedReplacement, reports.DeletedUnowned},
		Subject: func(ctx context.Context, env *harness.Env) error { return prune(ctx, env.Client, byName) },
	}
}

func safePruning(objects int) harness.Scenario {
	return harness.Scenario{
		Given:   orphans(objects),
		Subject: func(ctx context.Context, env *harness.Env) error { return prune(ctx, env.Client, asSeen) },
	}
}
