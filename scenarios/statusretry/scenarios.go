// Package statusretry is the story of a status that is carried over to a new object.
//
// A reconciler makes a volume for a database, and records it in a loop that reads
// the database afresh. If that was recreated meanwhile, the new one gets the name
// of a volume that went with the old. The fix is to compare UIDs in the loop.
//
// Source: https://github.com/operator-framework/operator-lifecycle-manager/issues/3010,
// which shows no fix.
package statusretry

import (
	"context"

	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
	"github.com/racer/racer/scenarios/internal/database"
)

// Scenarios returns the flawed reconciler and the fixed one.
func Scenarios() []harness.Scenario {
	return []harness.Scenario{
		scenario("by-name", "records its volume in whichever database now has the name", recorder{}, reports.Unfinished),
		scenario("same-uid", "records its volume only in the database that it was made for", recorder{comparesUID: true}),
	}
}

type recorder struct{ comparesUID bool }

func scenario(name, description string, r recorder, expect ...reports.Kind) harness.Scenario {
	return harness.Scenario{
		Name: "status-retry/" + name, Description: description, Expect: expect,
		Scheme: database.Scheme(), Given: []client.Object{database.New(database.Spec{})},
		Reconciler: database.Reconciler(r.provision),
		// A create that lands late makes a second volume, with the fix too. That is the story late-create.
		NoFaults: true,
	}
}

func (r recorder) provision(ctx context.Context, env *harness.Env, cached *database.Database) error {
	// The cache may not yet show the volume that an earlier pass recorded.
	db := &database.Database{}
	if err := env.APIReader.Get(ctx, cached.Key(cached.Name), db); err != nil || db.Status.Volume != "" {
		return client.IgnoreNotFound(err)
	}
	volumes, err := db.OwnVolumes(ctx, env.APIReader)
	if err != nil {
		return err
	}
	volume := db.GeneratedVolume()
	if len(volumes) > 0 {
		volume = &volumes[0]
	} else if err := env.Client.Create(ctx, volume); err != nil {
		return err
	}
	return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultRetry, func() error {
		var latest database.Database
		if err := env.APIReader.Get(ctx, db.Key(db.Name), &latest); err != nil || r.comparesUID && latest.UID != db.UID {
			return err
		}
		latest.Status.Volume = volume.Name
		return env.Client.Status().Update(ctx, &latest)
	}))
}
