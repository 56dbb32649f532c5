package drivenprune

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/harness/drivers"
)

// remover is how a pruner deletes one orphan.
type remover func(ctx context.Context, c client.Client, orphan client.Object) (deleted bool, err error)

func (remove remover) Prune(ctx context.Context, env *harness.Env, task drivers.PruneTask) (pruned []client.Object, err error) {
	for _, kind := range task.Kinds {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(kind)
		if err := env.Client.List(ctx, &list, client.MatchingLabels(task.Marks.Labels)); err != nil {
			return pruned, err
		}
		for _, o := range list.Items {
			if task.Desires(&o) {
				continue
			}
			switch deleted, err := remove(ctx, env.Client, &o); {
			case deleted:
				pruned = append(pruned, &o)
			case client.IgnoreNotFound(err) != nil:
				return pruned, err
			}
		}
	}
	return pruned, nil
}

func byName(ctx context.Context, c client.Client, orphan client.Object) (bool, error) {
	err := c.Delete(ctx, orphan)
	return err == nil, err
}

func withUID(ctx context.Context, c client.Client, orphan client.Object) (bool, error) {
	err := c.Delete(ctx, orphan, client.Preconditions{UID: new(orphan.GetUID())})
	return err == nil, err
}

func withVersion(ctx context.Context, c client.Client, orphan client.Object) (bool, error) {
	err := c.Delete(ctx, orphan, client.Preconditions{UID: new(orphan.GetUID()), ResourceVersion: new(orphan.GetResourceVersion())})
	return err == nil, err
}

func withVersionOnce(ctx context.Context, c client.Client, orphan client.Object) (bool, error) {
	deleted, err := withVersion(ctx, c, orphan)
	if apierrors.IsConflict(err) {
		// The flaw: any edit gives a 409, and the object may still be an orphan.
		return false, nil
	}
	return deleted, err
}
