// Package staleowner is the story of a clean-up that hits the next owner's volumes.
//
// A database is deleted, cleaned up and made again under its name. A reconciler
// whose cache still shows the old one, terminating, deletes the volumes that
// bear that name. Preconditions do not help, since it read the new volumes. The
// fix is to select them by the owner's UID.
//
// Source: https://github.com/pravega/zookeeper-operator/issues/312
package staleowner

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
	"github.com/racer/racer/scenarios/internal/database"
)

const (
	finalizer  = "storage.example.com/volumes"
	volumeName = "main-data"
)

// Scenarios returns the flawed reconciler and the fixed one.
func Scenarios() []harness.Scenario {
	return []harness.Scenario{
		scenario("by-name", "cleans up the volumes labelled with a terminating owner's name",
			(*database.Database).LabelledVolumes, reports.DeletedReplacement),
		scenario("by-uid", "cleans up only the volumes that the terminating owner's UID controls",
			(*database.Database).OwnVolumes),
	}
}

// selection finds the volumes to clean up.
type selection func(*database.Database, context.Context, client.Reader) ([]database.Volume, error)

func scenario(name, description string, volumesOf selection, expect ...reports.Kind) harness.Scenario {
	db := newDatabase()
	return harness.Scenario{
		Name: "stale-owner/" + name, Description: description, Expect: expect,
		Scheme:     database.Scheme(),
		Given:      []client.Object{db, db.NewVolume(volumeName)},
		Reconciler: database.Reconciler(volumesOf.cleanUp),
		Moves:      []harness.Move{{Name: "delete the database and its volume, and make both again", Do: startOver}},
		// The move makes volumes in the operator's stead.
		Own: []harness.Selector{{Kind: "Volume"}},
	}
}

func newDatabase() *database.Database {
	db := database.New(database.Spec{})
	db.Finalizers = []string{finalizer}
	return db
}

func (volumesOf selection) cleanUp(ctx context.Context, env *harness.Env, db *database.Database) error {
	if db.DeletionTimestamp == nil || !controllerutil.RemoveFinalizer(db, finalizer) {
		return nil
	}
	volumes, err := volumesOf(db, ctx, env.Client)
	if err != nil {
		return err
	}
	for _, volume := range volumes {
		if err := database.DeleteAsRead(ctx, env.Client, &volume); err != nil {
			return err
		}
	}
	return client.IgnoreNotFound(env.Client.Update(ctx, db))
}

// startOver plays the user, and the replica of the operator that led until now.
func startOver(ctx context.Context, env *harness.Env) error {
	old := newDatabase()
	if err := env.Client.Delete(ctx, old); err != nil {
		return err
	}
	if err := env.Client.Get(ctx, old.Key(old.Name), old); err != nil {
		return err
	}
	if err := env.Client.Delete(ctx, old.NewVolume(volumeName)); err != nil {
		return err
	}
	controllerutil.RemoveFinalizer(old, finalizer)
	if err := env.Client.Update(ctx, old); err != nil {
		return err
	}
	db := newDatabase()
	if err := env.Client.Create(ctx, db); err != nil {
		return err
	}
	return env.Client.Create(ctx, db.NewVolume(volumeName))
}
