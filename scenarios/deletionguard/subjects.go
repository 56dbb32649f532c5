package deletionguard

import (
	"context"
	"errors"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
)

const first, second = "etcd-0", "etcd-1"

// final drops the errors that another attempt would not mend.
func final(err error) error {
	if apierrors.IsForbidden(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}

func deleteAsSeen(ctx context.Context, c client.Client, o client.Object) error {
	return final(c.Delete(ctx, o, client.Preconditions{UID: new(o.GetUID()), ResourceVersion: new(o.GetResourceVersion())}))
}

// sweep is a clean-up script. It has no race; it only deletes what it should not.
func sweep(ctx context.Context, env *harness.Env) error {
	c, members := as(env, janitor), &unstructured.UnstructuredList{}
	members.SetGroupVersionKind(memberKind)
	selector := client.MatchingLabels{appLabel: "etcd"}
	if err := c.List(ctx, members, client.InNamespace(home), selector); err != nil {
		return err
	}
	for i := range members.Items {
		if err := deleteAsSeen(ctx, c, &members.Items[i]); err != nil {
			return err
		}
	}
	return final(c.DeleteAllOf(ctx, named(memberKind, "", ""), client.InNamespace(home), selector))
}

// scaleDown has the operator of each namespace remove its second member.
func scaleDown(namespaces ...string) func(context.Context, *harness.Env) error {
	return func(ctx context.Context, env *harness.Env) error {
		var errs []error
		for _, namespace := range namespaces {
			c, m := as(env, operatorOf(namespace)), named(memberKind, namespace, second)
			err := c.Get(ctx, client.ObjectKeyFromObject(m), m)
			if err == nil {
				err = deleteAsSeen(ctx, c, m)
			}
			errs = append(errs, client.IgnoreNotFound(err))
		}
		return errors.Join(errs...)
	}
}

// uninstall deletes a chart's objects, and goes on past those that it may not.
func uninstall(ctx context.Context, env *harness.Env) error {
	c := as(env, janitor)
	if err := final(c.Delete(ctx, named(memberKind, home, first))); err != nil {
		return err
	}
	return final(c.Delete(ctx, &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: memberCRD}}))
}

func breakGlass(m *unstructured.Unstructured) {
	annotations := m.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[breakGlassKey] = "true"
	m.SetAnnotations(annotations)
}

func breakGlassByUpdate(ctx context.Context, env *harness.Env) error {
	c, m := as(env, janitor), named(memberKind, home, first)
	if err := c.Get(ctx, client.ObjectKeyFromObject(m), m); err != nil {
		return client.IgnoreNotFound(err)
	}
	breakGlass(m)
	return client.IgnoreNotFound(c.Update(ctx, m))
}

func breakGlassByPatch(ctx context.Context, env *harness.Env) error {
	patch := client.RawPatch(types.MergePatchType, []byte(breakGlassPatch))
	return client.IgnoreNotFound(as(env, janitor).Patch(ctx, named(memberKind, home, first), patch))
}

func failed(m *unstructured.Unstructured) bool { return m.GetLabels()[healthLabel] == "failed" }

// evictByName removes a member that has failed. Its patch breaks the glass of whichever member has the name by then.
func evictByName(ctx context.Context, env *harness.Env) error {
	c, m := as(env, janitor), named(memberKind, home, first)
	if err := c.Get(ctx, client.ObjectKeyFromObject(m), m); err != nil || !failed(m) {
		return client.IgnoreNotFound(err)
	}
	if err := c.Patch(ctx, m, client.RawPatch(types.MergePatchType, []byte(breakGlassPatch))); err != nil {
		return client.IgnoreNotFound(err)
	}
	return client.IgnoreNotFound(c.Delete(ctx, m))
}

// evictAsSeen ties both writes to the member that it saw fail.
func evictAsSeen(ctx context.Context, env *harness.Env) error {
	c, m := as(env, janitor), named(memberKind, home, first)
	if err := c.Get(ctx, client.ObjectKeyFromObject(m), m); err != nil {
		return client.IgnoreNotFound(err)
	}
	asSeen := client.MergeFromWithOptions(m.DeepCopy(), client.MergeFromWithOptimisticLock{})
	if !failed(m) {
		// It may have recovered after an earlier attempt broke its glass.
		annotations := m.GetAnnotations()
		if _, broken := annotations[breakGlassKey]; !broken {
			return nil
		}
		delete(annotations, breakGlassKey)
		m.SetAnnotations(annotations)
		return client.IgnoreNotFound(c.Patch(ctx, m, asSeen))
	}
	breakGlass(m)
	if err := c.Patch(ctx, m, asSeen); err != nil {
		return client.IgnoreNotFound(err)
	}
	return client.IgnoreNotFound(c.Delete(ctx, m, client.Preconditions{UID: new(m.GetUID()), ResourceVersion: new(m.GetResourceVersion())}))
}

// replacement is a move that racer's own rival cannot make, since the policy does not list it.
var replacement = harness.Move{Name: "the operator replaces the member", Do: func(ctx context.Context, env *harness.Env) error {
	c := as(env, operatorOf(home))
	if err := c.Delete(ctx, member(home, first)); client.IgnoreNotFound(err) != nil {
		return err
	}
	return c.Create(ctx, member(home, first))
}}
