// Package listorder is the story of a cached list that has no order.
//
// A reconciler writes down the volumes that it lists, if that differs from what
// it wrote before. A cache lists in any order, so it keeps writing, and each write
// wakes it again. The fix is to sort.
//
// Source: https://github.com/kyverno/kyverno/pull/15865
package listorder

import (
	"context"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
	"github.com/racer/racer/scenarios/internal/database"
)

// Scenarios returns the flawed reconciler and the fixed one.
func Scenarios() []harness.Scenario {
	return []harness.Scenario{
		scenario("as-listed", "records its volumes in the order of the list", recorder{}, reports.NeverSettles),
		scenario("sorted", "sorts them first", recorder{sorts: true}),
	}
}

type recorder struct{ sorts bool }

func scenario(name, description string, r recorder, expect ...reports.Kind) harness.Scenario {
	db := database.New(database.Spec{})
	return harness.Scenario{
		Name: "list-order/" + name, Description: description, Expect: expect,
		Scheme: database.Scheme(), Given: []client.Object{db, db.NewVolume("data"), db.NewVolume("logs")},
		Reconciler:  database.Reconciler(r.record),
		SubjectOnly: []harness.Selector{{Kind: "Database"}, {Kind: "Volume"}},
	}
}

func (r recorder) record(ctx context.Context, env *harness.Env, db *database.Database) error {
	volumes, err := db.OwnVolumes(ctx, env.Client)
	if err != nil {
		return err
	}
	var names []string
	for _, volume := range volumes {
		names = append(names, volume.Name)
	}
	if r.sorts {
		slices.Sort(names)
	}
	all := strings.Join(names, ",")
	if all == db.Status.Volume {
		return nil
	}
	db.Status.Volume = all
	return env.Client.Status().Update(ctx, db)
}
