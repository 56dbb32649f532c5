package applystale

import (
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type applicator func(ctx context.Context, c client.Client, desired *corev1.ConfigMap) error

func updating(ctx context.Context, c client.Client, desired *corev1.ConfigMap) error {
	return createOr(ctx, c, desired, func(current *corev1.ConfigMap) error {
		// The flaw: the body may be older than the version that now vouches for it.
		desired.ResourceVersion = current.ResourceVersion
		return c.Update(ctx, desired)
	})
}

// patching sends all of desired, so also its resourceVersion if it has one.
func patching(ctx context.Context, c client.Client, desired *corev1.ConfigMap) error {
	return createOr(ctx, c, desired, func(current *corev1.ConfigMap) error {
		body, err := json.Marshal(desired)
		if err != nil {
			return err
		}
		return c.Patch(ctx, current, client.RawPatch(types.MergePatchType, body))
	})
}

func plainUpdate(ctx context.Context, c client.Client, desired *corev1.ConfigMap) error {
	return c.Update(ctx, desired)
}

func createOr(ctx context.Context, c client.Client, desired *corev1.ConfigMap, change func(current *corev1.ConfigMap) error) error {
	var current corev1.ConfigMap
	switch err := c.Get(ctx, client.ObjectKeyFromObject(desired), &current); {
	case apierrors.IsNotFound(err):
		return c.Create(ctx, desired)
	case err != nil:
		return err
	}
	return change(&current)
}
