// Package dyingowner is the story of an adoption by an owner that is gone.
//
// A user deletes a database and asks that its volume be kept, so the garbage
// collector takes the owner reference off. A reconciler whose cache still shows
// the database adopts the volume again, and the collector deletes it. The fix is
// to read the owner live after finding the orphan and before adopting it.
//
// That protects every volume which the database had. One that was an orphan
// already can still be lost, if the whole deletion falls between the live read
// and the adoption: no precondition on one object can speak for another.
//
// Source: https://github.com/kubernetes/kubernetes/issues/42639
package dyingowner

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
	"github.com/racer/racer/scenarios/internal/database"
)

// Scenarios returns the flawed reconciler, the fixed one, and the case that the fix does not reach.
func Scenarios() []harness.Scenario {
	db := database.New(database.Spec{})
	owned, orphan := db.NewVolume("main-data"), db.NewVolume("main-data")
	orphan.OwnerReferences = nil
	first := scenario("first-adoption", "reads the owner live, which cannot protect a volume that it never had", aliveOnServer, orphan, reports.DeletedUnowned)
	// racer deletes an owner only before calls on it. This deletion has to come before a call on the volume.
	first.Moves = []harness.Move{{Name: "delete the database and keep its volume", Do: deleteOrphaning}}
	live := scenario("live-owner", "reads the owner live before it adopts an orphan", aliveOnServer, owned)
	// It is right to write nothing here, which racer believes only of a scenario that has a check.
	live.Checks = []harness.Invariant{{Name: "it adopts nothing", Holds: writesNothing}}
	return []harness.Scenario{
		scenario("cached-owner", "adopts an orphan for an owner that its cache shows alive", trustCache, owned, reports.DeletedUnowned),
		live,
		first,
	}
}

// liveness reports whether the database may adopt.
type liveness func(context.Context, *harness.Env, *database.Database) (bool, error)

func scenario(name, description string, alive liveness, volume *database.Volume, expect ...reports.Kind) harness.Scenario {
	return harness.Scenario{
		Name: "dying-owner/" + name, Description: description, Expect: expect,
		Scheme:          database.Scheme(),
		Given:           []client.Object{database.New(database.Spec{}), volume},
		Reconciler:      database.Reconciler(alive.adoptOrphans),
		CollectorInGaps: true,
		// A rival that took the reference off by hand would turn every scenario into first-adoption.
		SubjectOnly: []harness.Selector{{Kind: "Volume", Fields: []string{"metadata.ownerReferences"}}},
	}
}

func (alive liveness) adoptOrphans(ctx context.Context, env *harness.Env, db *database.Database) error {
	if db.DeletionTimestamp != nil {
		return nil
	}
	volumes, err := db.LabelledVolumes(ctx, env.Client)
	if err != nil {
		return err
	}
	for _, volume := range volumes {
		if len(volume.OwnerReferences) > 0 || volume.DeletionTimestamp != nil {
			continue
		}
		if ok, err := alive(ctx, env, db); err != nil || !ok {
			return err
		}
		volume.OwnerReferences = []metav1.OwnerReference{db.AsOwner()}
		if err := env.Client.Update(ctx, &volume); err != nil {
			return err
		}
	}
	return nil
}

func trustCache(context.Context, *harness.Env, *database.Database) (bool, error) { return true, nil }

func aliveOnServer(ctx context.Context, env *harness.Env, db *database.Database) (bool, error) {
	var live database.Database
	if err := env.APIReader.Get(ctx, db.Key(db.Name), &live); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	return live.UID == db.UID && live.DeletionTimestamp == nil, nil
}

func deleteOrphaning(ctx context.Context, env *harness.Env) error {
	return env.Client.Delete(ctx, database.New(database.Spec{}), client.PropagationPolicy(metav1.DeletePropagationOrphan))
}

func writesNothing(run *harness.Run) error {
	for _, call := range run.Calls() {
		if call.Actor == reports.Subject && len(call.Changes) > 0 {
			return fmt.Errorf("it wrote %s", call.Object)
		}
	}
	return nil
}
