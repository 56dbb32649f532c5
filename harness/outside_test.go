package harness_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// bucket keeps one outside the cluster for as long as web exists.
type bucket struct{ madeFirst, dropsError bool }

func (b bucket) scenario() harness.Scenario {
	const finalizer = "example.com/bucket"
	return harness.Scenario{Given: given(configMap("web")), Reconciler: reconcilerOf(onWeb(func(ctx context.Context, env *harness.Env, web *corev1.ConfigMap) error {
		cloud := harness.Outside(ctx, "cloud")
		if web.DeletionTimestamp != nil {
			if !controllerutil.RemoveFinalizer(web, finalizer) {
				return nil
			}
			if err := cloud.Delete("web"); err != nil && !b.dropsError {
				return err
			}
			return client.IgnoreNotFound(env.Client.Update(ctx, web))
		}
		if b.madeFirst {
			if err := cloud.Put("web", "west"); err != nil {
				return err
			}
		}
		if controllerutil.AddFinalizer(web, finalizer) {
			if err := env.Client.Update(ctx, web); err != nil {
				return err
			}
		}
		return cloud.Put("web", "west")
	}))}
}

func TestWhatIsLeftOutsideTheClusterIsFoundOnEitherBackend(t *testing.T) {
	for name, c := range map[string]struct {
		bucket
		deleted bool
		words   string
	}{
		"correct":                   {},
		"correct, and deleted":      {deleted: true},
		"made before the finalizer": {bucket{madeFirst: true}, false, "created cloud web, and nothing removed it"},
		"a failed delete":           {bucket{dropsError: true}, true, "return the error of the DELETE of cloud"},
	} {
		t.Run(name, func(t *testing.T) {
			scenario := c.scenario()
			scenario.OnlyMoves = movesOf(reports.MoveDelete, reports.MoveServerError, reports.MoveLostReply, reports.MoveCrash)
			if c.deleted {
				scenario.Change = func(ctx context.Context, env *harness.Env) error { return env.Client.Delete(ctx, configMap("web")) }
			}
			result := explore(t, scenario, onBackend())
			if c.words == "" {
				wantKinds(t, result)
				return
			}
			wantWords(t, result.String(), c.words)
			again, err := harness.Replay(t.Context(), scenario, result.Trace(0))
			if err != nil {
				t.Fatal(err)
			}
			wantKinds(t, again, result.Findings[0].Kind)
		})
	}
}

func TestWhatIsMadeTwiceOutsideTheClusterIsFound(t *testing.T) {
	making := func(looks bool) harness.Scenario {
		return harness.Scenario{Faults: true, Subject: func(ctx context.Context, _ *harness.Env) error {
			cloud := harness.Outside(ctx, "cloud")
			if looks {
				if names, err := cloud.List(); err != nil || len(names) > 0 {
					return err
				}
			}
			return cloud.Put("vm-"+string(uuid.NewUUID()), 1)
		}}
	}
	wantKinds(t, explore(t, making(true)))
	wantKinds(t, explore(t, making(false)), reports.Duplicated)
}

func TestASetUpAMoveAndACheckReachTheOutside(t *testing.T) {
	type machine struct{ Cores int }
	put := func(name string, cores int) func(context.Context, *harness.Env) error {
		return func(ctx context.Context, _ *harness.Env) error {
			return harness.Outside(ctx, "cloud").Put(name, machine{cores})
		}
	}
	result := explore(t, harness.Scenario{
		Setup: put("db", 2), Moves: []harness.Move{{Name: "an admin adds cores", Do: put("db", 8)}},
		Subject: func(ctx context.Context, env *harness.Env) error {
			var db machine
			if err := harness.Outside(ctx, "cloud").Get("web", &db); !apierrors.IsNotFound(err) {
				return errors.Join(errors.New("web is there"), err)
			}
			if err := harness.Outside(ctx, "cloud").Get("db", &db); err != nil {
				return err
			}
			return put("db", db.Cores+1)(ctx, env)
		},
		Checks: []harness.Invariant{{Name: "it is never as it was", Holds: func(run *harness.Run) error {
			if db := string(run.Outside("cloud")["db"]); !slices.Contains([]string{`{"Cores":3}`, `{"Cores":9}`}, db) {
				return errors.New(db)
			}
			return nil
		}}},
	})
	wantKinds(t, result, reports.LostWrite)
}

func TestOutsideNeedsARunAndNames(t *testing.T) {
	for words, err := range map[string]error{
		"names no run": harness.Outside(t.Context(), "cloud").Put("web", 1),
		"needs a name": harness.Outside(t.Context(), "cloud").Delete(""),
		"cloud web":    harness.Outside(t.Context(), "cloud").Put("web", func() {}),
	} {
		if err == nil {
			t.Fatalf("want an error that says %q", words)
		}
		wantWords(t, err.Error(), words)
	}
}
