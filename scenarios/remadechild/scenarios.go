// Package remadechild is the story of a deletion that never ends.
//
// A database is deleted in the foreground, so it stays until its volume is gone.
// The garbage collector deletes the volume, the reconciler makes it again, and so
// on. The fix is to make nothing for an owner that is being deleted.
//
// Source: https://github.com/kubernetes/kubernetes/issues/91287
package remadechild

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
	"github.com/racer/racer/scenarios/internal/database"
)

// Scenarios returns the flawed reconciler and the fixed one.
func Scenarios() []harness.Scenario {
	return []harness.Scenario{
		scenario("always", "makes a missing volume, even for a database that is being deleted", ensure, reports.NeverSettles),
		scenario("unless-deleting", "makes nothing for a database that is being deleted", ensureUnlessDeleting),
	}
}

func scenario(name, description string, work database.Sync, expect ...reports.Kind) harness.Scenario {
	return harness.Scenario{
		Name: "remade-child/" + name, Description: description, Expect: expect,
		Scheme: database.Scheme(), Given: []client.Object{database.New(database.Spec{})},
		Reconciler: database.Reconciler(work), CollectorInGaps: true,
		OnlyMoves: []reports.MoveKind{reports.MoveDelete, reports.MoveCollect},
	}
}

func ensure(ctx context.Context, env *harness.Env, db *database.Database) error {
	volume := db.NewVolume(db.Name + "-data")
	if found, err := db.HasVolume(ctx, env.Client, volume.Name); err != nil || found {
		return err
	}
	return client.IgnoreAlreadyExists(env.Client.Create(ctx, volume))
}

func ensureUnlessDeleting(ctx context.Context, env *harness.Env, db *database.Database) error {
	if db.DeletionTimestamp != nil {
		return nil
	}
	return ensure(ctx, env, db)
}
