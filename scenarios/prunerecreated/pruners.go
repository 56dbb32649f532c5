package prunerecreated

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
)

// A pruner deletes the app's ConfigMaps, and records the name of each one that it pruned.
type pruner = func(context.Context, *harness.Env) error

func byName(ctx context.Context, env *harness.Env) error {
	return eachOrphan(ctx, env, func(orphan *corev1.ConfigMap) error {
		err := env.Client.Delete(ctx, orphan)
		if err == nil {
			env.Record(orphan.Name)
		}
		return client.IgnoreNotFound(err)
	})
}

func withUID(ctx context.Context, env *harness.Env) error {
	return eachOrphan(ctx, env, func(orphan *corev1.ConfigMap) error {
		err := env.Client.Delete(ctx, orphan, client.Preconditions{UID: &orphan.UID})
		if err == nil {
			env.Record(orphan.Name)
		}
		return ignoreConflict(client.IgnoreNotFound(err))
	})
}

func givesUp(ctx context.Context, env *harness.Env) error {
	return eachOrphan(ctx, env, func(orphan *corev1.ConfigMap) error {
		return ignoreConflict(client.IgnoreNotFound(pruneAsListed(ctx, env, orphan)))
	})
}

func withUIDAndVersion(ctx context.Context, env *harness.Env) error {
	return againOnConflict(func() error {
		return eachOrphan(ctx, env, func(orphan *corev1.ConfigMap) error {
			return client.IgnoreNotFound(pruneAsListed(ctx, env, orphan))
		})
	})
}

func failsOnNotFound(ctx context.Context, env *harness.Env) error {
	return againOnConflict(func() error {
		return eachOrphan(ctx, env, func(orphan *corev1.ConfigMap) error {
			return pruneAsListed(ctx, env, orphan)
		})
	})
}

func failsOnConflict(ctx context.Context, env *harness.Env) error {
	return eachOrphan(ctx, env, func(orphan *corev1.ConfigMap) error {
		return client.IgnoreNotFound(pruneAsListed(ctx, env, orphan))
	})
}

func overreports(ctx context.Context, env *harness.Env) error {
	return againOnConflict(func() error {
		return eachOrphan(ctx, env, func(orphan *corev1.ConfigMap) error {
			env.Record(orphan.Name)
			return client.IgnoreNotFound(env.Client.Delete(ctx, orphan, asListed(orphan)))
		})
	})
}

func eachOrphan(ctx context.Context, env *harness.Env, prune func(*corev1.ConfigMap) error) error {
	var orphans corev1.ConfigMapList
	if err := env.Client.List(ctx, &orphans, client.InNamespace("default"), client.MatchingLabels{"app": "demo"}); err != nil {
		return err
	}
	for i := range orphans.Items {
		if err := prune(&orphans.Items[i]); err != nil {
			return err
		}
	}
	return nil
}

func pruneAsListed(ctx context.Context, env *harness.Env, orphan *corev1.ConfigMap) error {
	if err := env.Client.Delete(ctx, orphan, asListed(orphan)); err != nil {
		return err
	}
	env.Record(orphan.Name)
	return nil
}

func asListed(orphan *corev1.ConfigMap) client.Preconditions {
	return client.Preconditions{UID: &orphan.UID, ResourceVersion: &orphan.ResourceVersion}
}

func againOnConflict(pass func() error) error {
	return retry.RetryOnConflict(wait.Backoff{Steps: 10}, pass)
}

func ignoreConflict(err error) error {
	if apierrors.IsConflict(err) {
		return nil
	}
	return err
}
