package adoptthendelete

import (
	"context"
	"fmt"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const (
	ownerLabel       = "deploy.example/app"
	orphanAnnotation = "deploy.example/orphan-on-delete"
)

// app deploys and deletes one manifest, a ClusterRole.
type app struct {
	name string
	// adopts lets it take over an object that no app has labelled.
	adopts bool
	// unlocked leaves the resourceVersion out of the patch that adopts.
	unlocked bool
	// orphans puts the orphan-on-delete annotation in its manifest.
	orphans bool
	// unlabels takes its label off an object that it orphans.
	unlabels bool
}

// takenError refuses an object that is not the app's. The owner is empty if no app has labelled it.
type takenError struct {
	owner string
	uid   types.UID
	// leaving is set if the object is being deleted, so that its label is on its way out too.
	leaving bool
}

func (e takenError) Error() string {
	if e.owner == "" {
		return "the ClusterRole exists, and this app did not create it"
	}
	return fmt.Sprintf("the ClusterRole belongs to the app %q", e.owner)
}

func metricsReader() *rbacv1.ClusterRole {
	return &rbacv1.ClusterRole{
		ObjectMeta: metav1.ObjectMeta{Name: "metrics-reader"},
		Rules:      []rbacv1.PolicyRule{{NonResourceURLs: []string{"/metrics"}, Verbs: []string{"get"}}},
	}
}

func (a app) deploy(ctx context.Context, c client.Client) error {
	role := metricsReader()
	err := c.Get(ctx, client.ObjectKeyFromObject(role), role)
	if apierrors.IsNotFound(err) {
		return c.Create(ctx, a.claimed(role))
	}
	if err != nil {
		return err
	}
	switch owner := role.Labels[ownerLabel]; {
	case owner == a.name:
		return nil
	case owner != "" || !a.adopts:
		return reconcile.TerminalError(takenError{owner: owner, uid: role.UID, leaving: role.DeletionTimestamp != nil})
	case a.unlocked:
		return c.Patch(ctx, a.claimed(role), client.MergeFrom(role))
	}
	return c.Patch(ctx, a.claimed(role), client.MergeFromWithOptions(role, client.MergeFromWithOptimisticLock{}))
}

func (a app) claimed(role *rbacv1.ClusterRole) *rbacv1.ClusterRole {
	role = role.DeepCopy()
	metav1.SetMetaDataLabel(&role.ObjectMeta, ownerLabel, a.name)
	if a.orphans {
		metav1.SetMetaDataAnnotation(&role.ObjectMeta, orphanAnnotation, "true")
	}
	return role
}

func (a app) delete(ctx context.Context, c client.Client) error {
	var roles rbacv1.ClusterRoleList
	if err := c.List(ctx, &roles, client.MatchingLabels{ownerLabel: a.name}); err != nil {
		return err
	}
	for i := range roles.Items {
		if err := a.release(ctx, c, &roles.Items[i]); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

func (a app) release(ctx context.Context, c client.Client, role *rbacv1.ClusterRole) error {
	switch {
	case metav1.GetControllerOf(role) != nil:
		// Some operator has copied the label to a child of its own.
		return nil
	case !metav1.HasAnnotation(role.ObjectMeta, orphanAnnotation):
		return c.Delete(ctx, role, client.Preconditions{UID: &role.UID, ResourceVersion: &role.ResourceVersion})
	case a.unlabels:
		delete(role.Labels, ownerLabel)
		return c.Update(ctx, role)
	}
	return nil
}
