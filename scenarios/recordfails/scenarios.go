// Package recordfails is the story of a child whose name is never written down.
//
// A reconciler creates a child with a generated name, then records the name in
// its owner. If that write fails, the next pass knows of no child and makes
// another. The fix is to choose the name, record it, and only then create.
//
// Source: https://github.com/crossplane/crossplane/pull/1916
package recordfails

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
	"github.com/racer/racer/scenarios/internal/database"
)

// Scenarios returns the flawed reconciler and the fixed one.
func Scenarios() []harness.Scenario {
	flawed := scenario("create-first", "creates a child with a generated name, then records the name", createFirst, reports.Duplicated)
	// A lagging cache duplicates the child too, and would be the story told in place of this one.
	flawed.StaleReads = harness.Off
	return []harness.Scenario{
		flawed,
		scenario("record-first", "records the child's name before it creates the child", recordFirst),
	}
}

func scenario(name, description string, provide database.Sync, expect ...reports.Kind) harness.Scenario {
	return harness.Scenario{
		Name: "record-fails/" + name, Description: description, Expect: expect,
		Scheme: database.Scheme(),
		Given:  []client.Object{database.New(database.Spec{})},
		Reconciler: database.Reconciler(func(ctx context.Context, env *harness.Env, db *database.Database) error {
			if db.Status.Volume == "" {
				return provide(ctx, env, db)
			}
			return ensureRecorded(ctx, env, db)
		}),
	}
}

func createFirst(ctx context.Context, env *harness.Env, db *database.Database) error {
	volume := db.GeneratedVolume()
	if err := env.Client.Create(ctx, volume); err != nil {
		return err
	}
	db.Status.Volume = volume.Name
	return env.Client.Status().Update(ctx, db)
}

func recordFirst(ctx context.Context, env *harness.Env, db *database.Database) error {
	db.Status.Volume = db.RandomName()
	if err := env.Client.Status().Update(ctx, db); err != nil {
		return err
	}
	return env.Client.Create(ctx, db.NewVolume(db.Status.Volume))
}

func ensureRecorded(ctx context.Context, env *harness.Env, db *database.Database) error {
	if found, err := db.HasVolume(ctx, env.Client, db.Status.Volume); err != nil || found {
		return err
	}
	return env.Client.Create(ctx, db.NewVolume(db.Status.Volume))
}
