// Package cachemiss is the story of a 404 that came from a cache.
//
// A reconciler records a child's name and creates the child. In the next pass
// the cache does not have it yet, so the reconciler takes it for deleted and
// makes another, and nothing refers to the first any more. The fix is to read
// live after a miss.
//
// Source: https://github.com/crossplane/crossplane/issues/6260
package cachemiss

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
		scenario("trust-miss", "replaces a recorded child that its cache does not have", inCache, reports.Duplicated),
		scenario("read-live", "asks the server before it replaces a child that its cache does not have", inCacheOrLive),
	}
}

// lookup reports whether the recorded volume exists.
type lookup func(context.Context, *harness.Env, *database.Database) (bool, error)

func scenario(name, description string, exists lookup, expect ...reports.Kind) harness.Scenario {
	return harness.Scenario{
		Name: "cache-miss/" + name, Description: description, Expect: expect,
		Scheme:     database.Scheme(),
		Given:      []client.Object{database.New(database.Spec{})},
		Reconciler: database.Reconciler(exists.ensure),
		// A create that lands late makes a second volume, with the fix too. That is the story late-create.
		NoFaults: true,
	}
}

func (exists lookup) ensure(ctx context.Context, env *harness.Env, db *database.Database) error {
	if db.Status.Volume != "" {
		if found, err := exists(ctx, env, db); err != nil || found {
			return err
		}
	}
	db.Status.Volume = db.RandomName()
	if err := env.Client.Status().Update(ctx, db); err != nil {
		return err
	}
	return env.Client.Create(ctx, db.NewVolume(db.Status.Volume))
}

func inCache(ctx context.Context, env *harness.Env, db *database.Database) (bool, error) {
	return db.HasVolume(ctx, env.Client, db.Status.Volume)
}

func inCacheOrLive(ctx context.Context, env *harness.Env, db *database.Database) (bool, error) {
	if found, err := inCache(ctx, env, db); err != nil || found {
		return found, err
	}
	return db.HasVolume(ctx, env.APIReader, db.Status.Volume)
}
