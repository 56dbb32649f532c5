// Package twoworkers is the story of a lock that is taken after the read that it should guard.
//
// Two workers of one process each list the volumes of a database, and create one
// if there is none. They take a mutex, but only after the list, so both find none.
// The fix is to list under the mutex.
//
// Source: https://github.com/operator-framework/operator-lifecycle-manager/pull/3682
package twoworkers

import (
	"context"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
	"github.com/racer/racer/scenarios/internal/database"
)

// Scenarios returns the flawed workers and the fixed ones.
func Scenarios() []harness.Scenario {
	return []harness.Scenario{
		scenario("list-then-lock", "lists, and then takes the mutex to create", &workers{}, reports.Duplicated),
		scenario("lock-then-list", "lists and creates under the mutex", &workers{listsUnderLock: true}),
	}
}

// workers is what the instances share.
type workers struct {
	listsUnderLock bool
	mu             sync.Mutex
}

func scenario(name, description string, w *workers, expect ...reports.Kind) harness.Scenario {
	return harness.Scenario{
		Name: "two-workers/" + name, Description: description, Expect: expect,
		Scheme: database.Scheme(), Given: []client.Object{database.New(database.Spec{})},
		Subject: w.ensure, Instances: 2,
		// Runs that went side by side would wait for each other's lock.
		Reset:       func() { w.mu = sync.Mutex{} },
		SubjectOnly: []harness.Selector{{Kind: "Database"}, {Kind: "Volume"}},
	}
}

func (w *workers) ensure(ctx context.Context, env *harness.Env) error {
	db := database.New(database.Spec{})
	if err := env.Client.Get(ctx, db.Key(db.Name), db); err != nil {
		return err
	}
	if w.listsUnderLock {
		w.mu.Lock()
		defer w.mu.Unlock()
	}
	if volumes, err := db.OwnVolumes(ctx, env.Client); err != nil || len(volumes) > 0 {
		return err
	}
	if !w.listsUnderLock {
		w.mu.Lock()
		defer w.mu.Unlock()
	}
	return env.Client.Create(ctx, db.GeneratedVolume())
}
