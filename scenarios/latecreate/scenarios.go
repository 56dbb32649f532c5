// Package latecreate is the story of a create that lands after it was tried again.
//
// A reconciler creates a child with a generated name unless the server lists one.
// The create times out, the next pass finds nothing and creates another, and then
// the first is stored after all. No read can prevent that. The fix is a fixed name.
//
// Source: https://github.com/cert-manager/cert-manager/issues/6837, with the fix of
// https://github.com/cert-manager/cert-manager/pull/5487
package latecreate

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
	"github.com/racer/racer/scenarios/internal/database"
)

// Scenarios returns the flawed reconciler and the fixed one.
func Scenarios() []harness.Scenario {
	fixedName := func(db *database.Database) *database.Volume { return db.NewVolume(db.Name + "-1") }
	return []harness.Scenario{
		scenario("generated-name", "lists live, then creates a child that the server names", (*database.Database).GeneratedVolume, reports.Duplicated),
		scenario("fixed-name", "lists live, then creates a child with a fixed name", fixedName),
	}
}

// builder returns the volume to create.
type builder func(*database.Database) *database.Volume

func scenario(name, description string, build builder, expect ...reports.Kind) harness.Scenario {
	return harness.Scenario{
		Name: "late-create/" + name, Description: description, Expect: expect,
		Scheme: database.Scheme(), Given: []client.Object{database.New(database.Spec{})},
		Reconciler: database.Reconciler(build.ensure),
		Faults:     true, SubjectOnly: []harness.Selector{{Kind: "Database"}, {Kind: "Volume"}},
	}
}

func (build builder) ensure(ctx context.Context, env *harness.Env, db *database.Database) error {
	if volumes, err := db.OwnVolumes(ctx, env.APIReader); err != nil || len(volumes) > 0 {
		return err
	}
	return client.IgnoreAlreadyExists(env.Client.Create(ctx, build(db)))
}
