// Package stalesize is the story of a scale-down that is carried out too late.
//
// A database goes from two replicas to one and back. A reconciler whose cache
// still shows one replica deletes the volume that the second now uses. The fix
// is to check, after listing the volumes and before deleting one, that the
// owner's version is still the one that was read.
//
// Source: https://github.com/pravega/zookeeper-operator/issues/314
package stalesize

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
	"github.com/racer/racer/scenarios/internal/database"
)

// Scenarios returns the flawed reconciler and the fixed one.
func Scenarios() []harness.Scenario {
	return []harness.Scenario{
		scenario("trust-cache", "deletes the volumes beyond a cached replica count", trustCache, reports.DeletedReplacement),
		scenario("check-version", "checks the owner's version live before it deletes a volume", checkVersion),
	}
}

// confirmation returns an error unless the database may be acted on.
type confirmation func(context.Context, *harness.Env, *database.Database) error

func scenario(name, description string, confirm confirmation, expect ...reports.Kind) harness.Scenario {
	db := database.New(database.Spec{Replicas: 2})
	return harness.Scenario{
		Name: "stale-size/" + name, Description: description, Expect: expect,
		Scheme: database.Scheme(),
		// The first replica's volume is left out: no count makes it surplus.
		Given:      []client.Object{db, db.NewVolume("main-1"), db.NewVolume("main-2")},
		Reconciler: database.Reconciler(confirm.deleteSurplus),
		Moves:      []harness.Move{{Name: "scale down to 1 and up to 2", Do: scaleDownAndUp}},
		// The move makes volumes in the operator's stead.
		Own: []harness.Selector{{Kind: "Volume"}},
	}
}

func (confirm confirmation) deleteSurplus(ctx context.Context, env *harness.Env, db *database.Database) error {
	volumes, err := db.OwnVolumes(ctx, env.Client)
	if err != nil {
		return err
	}
	for _, volume := range volumes {
		if !isSurplus(db, &volume) {
			continue
		}
		if err := confirm(ctx, env, db); err != nil {
			return client.IgnoreNotFound(err)
		}
		if err := database.DeleteAsRead(ctx, env.Client, &volume); err != nil {
			return err
		}
	}
	return nil
}

func isSurplus(db *database.Database, volume *database.Volume) bool {
	ordinal, err := strconv.Atoi(strings.TrimPrefix(volume.Name, db.Name+"-"))
	return err == nil && ordinal >= db.Spec.Replicas && volume.DeletionTimestamp == nil
}

func trustCache(context.Context, *harness.Env, *database.Database) error { return nil }

func checkVersion(ctx context.Context, env *harness.Env, db *database.Database) error {
	var live database.Database
	if err := env.APIReader.Get(ctx, db.Key(db.Name), &live); err != nil {
		return err
	}
	if live.ResourceVersion != db.ResourceVersion {
		return errors.New("the database has changed since it was read")
	}
	return nil
}

// scaleDownAndUp plays the user, and the replica of the operator that led until now.
func scaleDownAndUp(ctx context.Context, env *harness.Env) error {
	db := database.New(database.Spec{})
	scale := func(replicas int) error {
		if err := env.Client.Get(ctx, db.Key(db.Name), db); err != nil {
			return err
		}
		db.Spec.Replicas = replicas
		return env.Client.Update(ctx, db)
	}
	if err := scale(1); err != nil {
		return err
	}
	if err := env.Client.Delete(ctx, db.NewVolume("main-1")); client.IgnoreNotFound(err) != nil {
		return err
	}
	if err := scale(2); err != nil {
		return err
	}
	return env.Client.Create(ctx, db.NewVolume("main-1"))
}
