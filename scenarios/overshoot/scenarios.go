// Package overshoot is the story of a scaler that counts what its cache shows.
//
// A reconciler creates a volume for each replica, and deletes those beyond that.
// While its cache lacks the one just made it makes a second, and then deletes one
// of the two, which may be the one in use. The fix is to remember what it has
// made, and to wait until the cache shows that.
//
// That fails if the reply to the create is lost and the cache then lags. Only fixed names cover both.
//
// Source: https://github.com/ray-project/kuberay/issues/715
package overshoot

import (
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
	"github.com/racer/racer/scenarios/internal/database"
)

// Scenarios returns the flawed scaler, the fixed one, and the case that the fix does not reach.
func Scenarios() []harness.Scenario {
	unanswered := scenario("expects-unanswered", "cannot wait for a volume whose create got no reply", true, reports.BrokeContract)
	unanswered.NoFaults, unanswered.OnlyMoves = false, []reports.MoveKind{reports.MoveLostReply, reports.MoveStaleRead}
	return []harness.Scenario{
		scenario("counts-cache", "scales by the count in its cache", false, reports.BrokeContract),
		scenario("expects", "waits until its cache shows what it has made", true),
		unanswered,
	}
}

func scenario(name, description string, expects bool, expect ...reports.Kind) harness.Scenario {
	return harness.Scenario{
		Name: "overshoot/" + name, Description: description, Expect: expect,
		Scheme: database.Scheme(), Given: []client.Object{database.New(database.Spec{Replicas: 1})},
		Reconciler: func(env *harness.Env) reconcile.Reconciler {
			return database.Reconciler((&scaler{expects: expects}).scale)(env)
		},
		NoFaults:    true,
		SubjectOnly: []harness.Selector{{Kind: "Database"}, {Kind: "Volume"}},
		Checks:      []harness.Invariant{{Name: "no volume is deleted when nobody scales down", Holds: deletesNothing}},
	}
}

// deletesNothing is needed because the run ends as it should, with one volume.
func deletesNothing(run *harness.Run) error {
	for _, call := range run.Calls() {
		if call.Verb == reports.Delete && len(call.Changes) > 0 {
			return fmt.Errorf("it deleted %s", call.Object)
		}
	}
	return nil
}

type scaler struct {
	expects bool
	// unseen names the volumes that it has made and that its cache has yet to show.
	unseen []string
}

func (s *scaler) scale(ctx context.Context, env *harness.Env, db *database.Database) error {
	volumes, err := db.OwnVolumes(ctx, env.Client)
	if err != nil {
		return err
	}
	for _, volume := range volumes {
		s.unseen = slices.DeleteFunc(s.unseen, func(name string) bool { return name == volume.Name })
	}
	if s.expects && len(s.unseen) > 0 {
		return nil
	}
	for range db.Spec.Replicas - len(volumes) {
		volume := db.GeneratedVolume()
		if err := env.Client.Create(ctx, volume); err != nil {
			return err
		}
		s.unseen = append(s.unseen, volume.Name)
	}
	for i := range len(volumes) - db.Spec.Replicas {
		if err := database.DeleteAsRead(ctx, env.Client, &volumes[i]); err != nil {
			return err
		}
	}
	return nil
}
