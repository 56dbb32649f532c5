package database

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/harness"
)

// Sync brings about what a database asks for.
type Sync func(ctx context.Context, env *harness.Env, db *Database) error

// Reconciler reads the requested database from the cache and, if it exists, syncs it.
func Reconciler(sync Sync) func(*harness.Env) reconcile.Reconciler {
	return func(env *harness.Env) reconcile.Reconciler {
		return reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
			db := &Database{}
			if err := env.Client.Get(ctx, request.NamespacedName, db); err != nil {
				return reconcile.Result{}, client.IgnoreNotFound(err)
			}
			return reconcile.Result{}, sync(ctx, env, db)
		})
	}
}

// Key names an object in the database's namespace.
func (d *Database) Key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: d.Namespace, Name: name}
}

// RandomName returns a new name for a child, as the server would generate one.
func (d *Database) RandomName() string { return d.Name + "-" + rand.String(8) }

// LabelledVolumes lists the volumes that bear the database's name, whoever controls them.
func (d *Database) LabelledVolumes(ctx context.Context, reader client.Reader) ([]Volume, error) {
	var list VolumeList
	err := reader.List(ctx, &list, client.InNamespace(d.Namespace), client.MatchingLabels{label: d.Name})
	return list.Items, err
}

// OwnVolumes lists the volumes that this very database controls.
func (d *Database) OwnVolumes(ctx context.Context, reader client.Reader) ([]Volume, error) {
	volumes, err := d.LabelledVolumes(ctx, reader)
	return slices.DeleteFunc(volumes, func(v Volume) bool { return !metav1.IsControlledBy(&v, d) }), err
}

// HasVolume reports whether the reader knows a volume of that name.
func (d *Database) HasVolume(ctx context.Context, reader client.Reader, name string) (bool, error) {
	err := reader.Get(ctx, d.Key(name), &Volume{})
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

// DeleteAsRead deletes the object only if it is still as it was read.
func DeleteAsRead(ctx context.Context, c client.Writer, o client.Object) error {
	uid, version := o.GetUID(), o.GetResourceVersion()
	return client.IgnoreNotFound(c.Delete(ctx, o, client.Preconditions{UID: &uid, ResourceVersion: &version}))
}
