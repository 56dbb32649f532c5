// Package halfstarted is the story of a first step that is taken for all of them.
//
// A reconciler creates a volume, notes that the database is starting, and then
// sets it up. If the note meets a conflict, the next pass finds the volume and
// takes the rest for done. The fix is to ask of each step whether it is done.
//
// Source: https://github.com/cloudnative-pg/cloudnative-pg/issues/11036
package halfstarted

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
		scenario("volume-means-done", "sets a database up only in the pass that makes its volume", starter{}, reports.Unfinished),
		scenario("resumes", "goes on with the steps that are not done", starter{resumes: true}),
	}
}

type starter struct{ resumes bool }

func scenario(name, description string, s starter, expect ...reports.Kind) harness.Scenario {
	return harness.Scenario{
		Name: "half-started/" + name, Description: description, Expect: expect,
		Scheme: database.Scheme(), Given: []client.Object{database.New(database.Spec{})},
		Reconciler:  database.Reconciler(s.start),
		SubjectOnly: []harness.Selector{{Kind: "Volume"}},
	}
}

func (s starter) start(ctx context.Context, env *harness.Env, db *database.Database) error {
	volume := db.NewVolume(db.Name + "-data")
	found, err := db.HasVolume(ctx, env.APIReader, volume.Name)
	if err != nil || found && !s.resumes {
		return err
	}
	if !found {
		if err := env.Client.Create(ctx, volume); err != nil {
			return err
		}
	}
	for _, step := range []struct{ from, to string }{{"", "Starting"}, {"Starting", "Running"}} {
		if db.Status.Phase != step.from {
			continue
		}
		db.Status.Phase = step.to
		if err := env.Client.Status().Update(ctx, db); err != nil {
			return err
		}
	}
	return nil
}
