// Package untrackedtarget is the story of a controller that does not watch for what it lacks.
//
// A database is ready once its volume exists. The controller notes which volumes
// it has read, so that a change to one wakes the right database. It notes nothing
// for a volume that is missing, so when that appears nobody is woken. The fix is
// to note the name before the read.
//
// Source: https://github.com/knative/serving/pull/5744
package untrackedtarget

import (
	"context"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
	"github.com/racer/racer/scenarios/internal/database"
)

// Scenarios returns the flawed controller and the fixed one.
func Scenarios() []harness.Scenario {
	return []harness.Scenario{
		scenario("tracks-found", "tracks a volume once it has found it", false, reports.NotWoken),
		scenario("tracks-wanted", "tracks a volume before it looks for it", true),
	}
}

func scenario(name, description string, tracksMissing bool, expect ...reports.Kind) harness.Scenario {
	return harness.Scenario{
		Name: "untracked-target/" + name, Description: description, Expect: expect,
		Scheme: database.Scheme(), Given: []client.Object{database.New(database.Spec{})},
		Manager: func(mgr manager.Manager) error {
			c := &controller{Client: mgr.GetClient(), tracksMissing: tracksMissing}
			return builder.ControllerManagedBy(mgr).For(&database.Database{}).
				Watches(&database.Volume{}, handler.EnqueueRequestsFromMapFunc(c.trackers)).Complete(c)
		},
		SubjectOnly: []harness.Selector{{Kind: "Database"}},
	}
}

type controller struct {
	client.Client
	tracksMissing bool
	// tracked holds, by the key of a volume, the request for the database that depends on it.
	tracked sync.Map
}

func (c *controller) trackers(_ context.Context, volume client.Object) []reconcile.Request {
	if request, ok := c.tracked.Load(client.ObjectKeyFromObject(volume)); ok {
		return []reconcile.Request{request.(reconcile.Request)}
	}
	return nil
}

func (c *controller) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var db database.Database
	if err := c.Get(ctx, request.NamespacedName, &db); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	volume := db.Key(db.Name + "-data")
	if c.tracksMissing {
		c.tracked.Store(volume, request)
	}
	found, err := db.HasVolume(ctx, c, volume.Name)
	phase := "Waiting"
	if found {
		c.tracked.Store(volume, request)
		phase = "Ready"
	}
	if err != nil || db.Status.Phase == phase {
		return reconcile.Result{}, err
	}
	db.Status.Phase = phase
	return reconcile.Result{}, c.Status().Update(ctx, &db)
}
