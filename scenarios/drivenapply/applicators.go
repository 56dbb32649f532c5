package drivenapply

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/harness/drivers"
)

// writer is how an applicator stores its changes to an object that it read.
type writer func(ctx context.Context, c client.Client, read, changed *unstructured.Unstructured) error

func (write writer) Apply(ctx context.Context, env *harness.Env, desired *unstructured.Unstructured, marks drivers.Marks) (drivers.Outcome, error) {
	read := desired.DeepCopy()
	switch err := env.Client.Get(ctx, client.ObjectKeyFromObject(desired), read); {
	case apierrors.IsNotFound(err):
		return drivers.Created, env.Client.Create(ctx, desired)
	case err != nil:
		return "", err
	case !marks.On(read):
		return drivers.Skipped, nil
	}
	changed := read.DeepCopy()
	for name, value := range desired.Object {
		if name != "metadata" {
			changed.Object[name] = value
		}
	}
	return drivers.Updated, write(ctx, env.Client, read, changed)
}

func updateWithFreshVersion(ctx context.Context, c client.Client, read, changed *unstructured.Unstructured) error {
	if err := c.Get(ctx, client.ObjectKeyFromObject(read), read); err != nil {
		return err
	}
	// The flaw: the body is older than the version that now vouches for it.
	changed.SetResourceVersion(read.GetResourceVersion())
	return c.Update(ctx, changed)
}

func patchUnlocked(ctx context.Context, c client.Client, read, changed *unstructured.Unstructured) error {
	return c.Patch(ctx, changed, client.MergeFrom(read))
}

func patchWithVersion(ctx context.Context, c client.Client, read, changed *unstructured.Unstructured) error {
	return c.Patch(ctx, changed, client.MergeFromWithOptions(read, client.MergeFromWithOptimisticLock{}))
}

func update(ctx context.Context, c client.Client, _, changed *unstructured.Unstructured) error {
	return c.Update(ctx, changed)
}
