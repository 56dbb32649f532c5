// Package unguardedretry is the story of a bug that needs two moves: one to
// cause a conflict, and one in the retry.
//
// The subject deletes its object with preconditions. After a 409 it reads the
// object again, finds that it is still its own, and deletes it by name. No
// single move harms it. The fix is to guard every try alike.
//
// It is the retry path of a guarded delete such as that of
// https://github.com/kubernetes/kubernetes/pull/132632, with a flaw of our own making.
package unguardedretry

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// Scenarios returns the story's subjects.
func Scenarios() []harness.Scenario {
	return []harness.Scenario{
		scenario("drops-guard", "after a 409, reads again and deletes by name; needs two moves", byName,
			reports.DeletedReplacement, reports.DeletedUnowned),
		scenario("keeps-guard", "after a 409, reads again and deletes with the new preconditions", guarded),
	}
}

type remover func(ctx context.Context, c client.Client, read client.Object) error

func scenario(name, description string, retry remover, deeper ...reports.Kind) harness.Scenario {
	return harness.Scenario{
		Name: "unguarded-retry/" + name, Description: description, ExpectDeeper: deeper,
		Given: []client.Object{&corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Labels: map[string]string{"app": "demo"}},
		}},
		Subject: func(ctx context.Context, env *harness.Env) error {
			err := removeIfOwn(ctx, env.Client, guarded)
			if apierrors.IsConflict(err) {
				err = removeIfOwn(ctx, env.Client, retry)
			}
			return client.IgnoreNotFound(err)
		},
	}
}

var key = client.ObjectKey{Namespace: "default", Name: "web"}

func removeIfOwn(ctx context.Context, c client.Client, remove remover) error {
	var read corev1.ConfigMap
	if err := c.Get(ctx, key, &read); err != nil || read.Labels["app"] != "demo" {
		return err
	}
	return remove(ctx, c, &read)
}

func guarded(ctx context.Context, c client.Client, read client.Object) error {
	return c.Delete(ctx, read, client.Preconditions{UID: new(read.GetUID()), ResourceVersion: new(read.GetResourceVersion())})
}

func byName(ctx context.Context, c client.Client, read client.Object) error {
	return c.Delete(ctx, read)
}
