// Package ownwriteunseen is the story of a reconciler that does not see what it has just made.
//
// It creates a child with a generated name. In the next pass its cached list is
// still empty, so it creates another. The fix is a fixed name: the server then
// refuses the second create, and the pass after that sees the child.
//
// Source: https://github.com/scylladb/scylla-operator/issues/2492
package ownwriteunseen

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
		scenario("generated-name", "creates a child with a generated name whenever its cached list is empty",
			(*database.Database).GeneratedVolume, reports.Duplicated),
		scenario("fixed-name", "creates the child under a fixed name, so a second create is refused", namedVolume),
	}
}

// template returns the volume to create.
type template func(*database.Database) *database.Volume

func scenario(name, description string, newVolume template, expect ...reports.Kind) harness.Scenario {
	return harness.Scenario{
		Name: "own-write-unseen/" + name, Description: description, Expect: expect,
		Scheme:     database.Scheme(),
		Given:      []client.Object{database.New(database.Spec{})},
		Reconciler: database.Reconciler(newVolume.ensure),
	}
}

func namedVolume(db *database.Database) *database.Volume { return db.NewVolume(db.Name + "-data") }

func (newVolume template) ensure(ctx context.Context, env *harness.Env, db *database.Database) error {
	volumes, err := db.OwnVolumes(ctx, env.Client)
	if err != nil || len(volumes) > 0 {
		return err
	}
	return env.Client.Create(ctx, newVolume(db))
}
