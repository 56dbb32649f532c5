// Package crashbetweenwrites is the story of a resize that is never finished.
//
// A StatefulSet's claim templates cannot change, so a reconciler deletes the
// set, grows the volume and creates the set again. Only the old set tells it
// that a resize is due: if it dies after the delete, it creates the new set and
// the volume stays small. The fix is to decide each step from the object that
// the step changes.
//
// Source: https://github.com/rabbitmq/cluster-operator/issues/782
package crashbetweenwrites

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
	"github.com/racer/racer/scenarios/internal/database"
)

const volumeName = "data-main-0"

// Scenarios returns the flawed reconciler and the fixed one.
func Scenarios() []harness.Scenario {
	return []harness.Scenario{
		scenario("one-shot", "grows the volume only in the pass that deletes the old StatefulSet", oneShot, reports.Unfinished),
		scenario("resumable", "grows the volume whenever it is too small", resumable),
	}
}

func scenario(name, description string, sync database.Sync, expect ...reports.Kind) harness.Scenario {
	before, after := database.New(database.Spec{Gibibytes: 10}), database.New(database.Spec{Gibibytes: 20})
	return harness.Scenario{
		Name: "crash-between-writes/" + name, Description: description, Expect: expect,
		Scheme:     database.Scheme(),
		Given:      []client.Object{after, newStatefulSet(before), before.NewVolume(volumeName)},
		Reconciler: database.Reconciler(sync),
		Own:        []harness.Selector{{Kind: "StatefulSet"}, {Kind: "Volume"}},
		// A deleted database takes its children along, however far the resize has got.
	}
}

func oneShot(ctx context.Context, env *harness.Env, db *database.Database) error {
	deleted, err := syncStatefulSet(ctx, env, db)
	if err != nil || !deleted {
		return err
	}
	return growVolume(ctx, env, db)
}

func resumable(ctx context.Context, env *harness.Env, db *database.Database) error {
	if _, err := syncStatefulSet(ctx, env, db); err != nil {
		return err
	}
	return growVolume(ctx, env, db)
}

// syncStatefulSet creates the set if it is missing, and deletes it if its claims are too small.
func syncStatefulSet(ctx context.Context, env *harness.Env, db *database.Database) (deleted bool, err error) {
	var set appsv1.StatefulSet
	err = env.Client.Get(ctx, db.Key(db.Name), &set)
	if apierrors.IsNotFound(err) {
		return false, env.Client.Create(ctx, newStatefulSet(db))
	}
	if err != nil || !metav1.IsControlledBy(&set, db) || !claimsLessThan(&set, db.Spec.Gibibytes) {
		return false, err
	}
	return true, database.DeleteAsRead(ctx, env.Client, &set)
}

func growVolume(ctx context.Context, env *harness.Env, db *database.Database) error {
	return client.IgnoreNotFound(retry.RetryOnConflict(wait.Backoff{Steps: 5}, func() error {
		var volume database.Volume
		if err := env.APIReader.Get(ctx, db.Key(volumeName), &volume); err != nil {
			return err
		}
		if !metav1.IsControlledBy(&volume, db) || volume.Spec.Gibibytes >= db.Spec.Gibibytes {
			return nil
		}
		volume.Spec.Gibibytes = db.Spec.Gibibytes
		return env.Client.Update(ctx, &volume)
	}))
}
