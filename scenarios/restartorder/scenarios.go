// Package restartorder is the story of an allocator that has forgotten what it gave out.
//
// A reconciler hands its one volume to the first database that it sees, and keeps
// the holder in memory. After a restart the databases come in any order, so one
// that was waiting can get the volume, and the one that had it loses it. The fix
// is to learn all holders before giving anything out.
//
// Source: https://github.com/metallb/metallb/issues/1774
package restartorder

import (
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
	"github.com/racer/racer/scenarios/internal/database"
)

// Scenarios returns the flawed allocator and the fixed one.
func Scenarios() []harness.Scenario {
	return []harness.Scenario{
		scenario("first-come", "gives its volume to the first database that it sees", false, reports.BrokeContract),
		scenario("loads-first", "looks for the holder before it gives the volume out", true),
	}
}

const onlyVolume = "disk-1"

func scenario(name, description string, loadsFirst bool, expect ...reports.Kind) harness.Scenario {
	served, waiting := database.New(database.Spec{}), database.New(database.Spec{})
	served.Status.Volume, waiting.Name = onlyVolume, "waiting"
	keepsVolume := func(run *harness.Run) error {
		var db database.Database
		if err := run.Get(served.Key(served.Name), &db); err != nil || db.Status.Volume == onlyVolume {
			return err
		}
		return errors.New("it has lost it")
	}
	return harness.Scenario{
		Name: "restart-order/" + name, Description: description, Expect: expect,
		Scheme: database.Scheme(), Given: []client.Object{served, waiting},
		Reconciler: func(env *harness.Env) reconcile.Reconciler {
			return database.Reconciler((&allocator{loadsFirst: loadsFirst}).allocate)(env)
		},
		SubjectOnly: []harness.Selector{{Kind: "Database"}},
		Checks:      []harness.Invariant{{Name: "the served database keeps its volume", Holds: keepsVolume}},
	}
}

type allocator struct {
	loadsFirst bool
	holder     string
}

func (a *allocator) allocate(ctx context.Context, env *harness.Env, db *database.Database) error {
	if a.holder == "" && a.loadsFirst {
		var all database.DatabaseList
		if err := env.Client.List(ctx, &all); err != nil {
			return err
		}
		for _, other := range all.Items {
			if other.Status.Volume == onlyVolume {
				a.holder = other.Name
			}
		}
	}
	if a.holder == "" {
		a.holder = db.Name
	}
	due := ""
	if a.holder == db.Name {
		due = onlyVolume
	}
	if db.Status.Volume == due {
		return nil
	}
	db.Status.Volume = due
	return env.Client.Status().Update(ctx, db)
}
