package sim_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/internal/model"
	mt "github.com/racer/racer/internal/model/modeltest"
	"github.com/racer/racer/internal/sim"
	st "github.com/racer/racer/internal/sim/simtest"
	"github.com/racer/racer/internal/terms"
)

// labelling reads "web" and writes it back with a label.
func labelling(ctx context.Context, c *model.Clients) error {
	web := st.ConfigMap("web")
	if err := c.Live.Get(ctx, st.Key("web"), web); err != nil {
		return client.IgnoreNotFound(err)
	}
	metav1.SetMetaDataLabel(&web.ObjectMeta, "mine", "yes")
	return c.Live.Update(ctx, web)
}

func update(n int) model.Gap { return st.Before(terms.Update, "web", n) }

func wantCalls(t *testing.T, run *sim.Run, want string) {
	t.Helper()
	if got := st.Calls(run.History); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestADepartureHappensInItsGapAndLeavesNothingBehind(t *testing.T) {
	rig := st.New(t, model.Scenario{Subjects: st.Function(labelling)}, mt.Object("web"))
	wantCalls(t, rig.Run(st.Edit(update(1), "web")), "GET web, rival, UPDATE web 409, GET web, UPDATE web")
	wantCalls(t, rig.Run(st.Edit(update(1), "web"), st.Delete(update(2), "web")), "GET web, rival, UPDATE web 409, GET web, rival, UPDATE web 404, GET web 404")
	undisturbed := rig.Run()
	wantCalls(t, undisturbed, "GET web, UPDATE web")
	if got := undisturbed.Current(mt.Ref("web")).GetLabels(); !maps.Equal(got, map[string]string{"mine": "yes"}) {
		t.Errorf("after two runs with a rival, an undisturbed one ends with the labels %v", got)
	}
}

func TestAScheduleThatDoesNotHappenSaysWhy(t *testing.T) {
	rig := st.New(t, model.Scenario{Subjects: st.Function(labelling)}, mt.Object("web"))
	if run := rig.Plan(sim.Plan{Schedule: model.Schedule{st.Edit(update(2), "web")}}); run.Unplayed == nil || !run.Vanished {
		t.Errorf("a gap that never comes gives %v, vanished: %v", run.Unplayed, run.Vanished)
	}
	if run := rig.Plan(sim.Plan{Schedule: model.Schedule{st.Edit(update(1), "absent")}}); run.Unplayed == nil || run.Vanished {
		t.Errorf("a move with no target gives %v, vanished: %v", run.Unplayed, run.Vanished)
	}
}

func TestAControlTakesTurnsAndRecordsARefusedMove(t *testing.T) {
	rig := st.New(t, model.Scenario{Subjects: st.Function(func(ctx context.Context, c *model.Clients) error {
		return client.IgnoreNotFound(c.Live.Delete(ctx, st.ConfigMap("web")))
	})}, mt.Object("web"))
	own, rival := sim.Turn{Subjects: []string{""}}, sim.Turn{Move: 1}
	control := func(turns ...sim.Turn) *sim.Run {
		return rig.Plan(sim.Plan{Serial: &sim.Serial{Moves: []model.Move{st.Edit(model.Gap{}, "web").Move}, Turns: turns}})
	}
	first, last := control(rival, own, own), control(own, rival)
	wantCalls(t, first, "rival, DELETE web, DELETE web 404")
	if !first.Moves[0].Effective || last.Moves[0].Accepted {
		t.Errorf("rival first played %+v, and rival last %+v", first.Moves, last.Moves)
	}
}

func TestALateWriteLandsAfterTheSubjectsNextOnes(t *testing.T) {
	rig := st.New(t, model.Scenario{Switches: model.Switches{Faults: true}, Subjects: st.Function(func(ctx context.Context, c *model.Clients) (err error) {
		for _, clock := range []string{"begun", "done"} {
			err = c.Live.Patch(ctx, st.ConfigMap("web"), client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"labels":{"clock":%q}}}`, clock)))
		}
		return err
	})}, mt.Object("web"))
	run := rig.Run(st.At(st.Before(terms.Patch, "web", 1), terms.MoveLateWrite))
	wantCalls(t, run, "PATCH web 504, PATCH web, PATCH web")
	if clock := run.Current(mt.Ref("web")).GetLabels()["clock"]; clock != "begun" || !run.Steps[2].Landed {
		t.Errorf("it ends at the clock %q", clock)
	}
}

func TestACrashedAttemptCannotCleanUp(t *testing.T) {
	rig := st.New(t, model.Scenario{Switches: model.Switches{Faults: true}, Subjects: st.Function(func(ctx context.Context, c *model.Clients) error {
		if err := labelling(ctx, c); err != nil {
			return c.Live.Delete(context.WithoutCancel(ctx), st.ConfigMap("web"))
		}
		return nil
	})}, mt.Object("web"))
	run := rig.Run(st.At(update(1), terms.MoveCrash))
	if len(run.Attempts) != 2 || run.Late != nil || run.Current(mt.Ref("web")).GetLabels()["mine"] == "" {
		t.Errorf("the run was %s", st.Calls(run.History))
	}
}

func TestEndings(t *testing.T) {
	for name, c := range map[string]struct {
		code     func(context.Context, *model.Clients) error
		want     model.Ending
		attempts int
	}{
		"an error":         {func(context.Context, *model.Clients) error { return errors.New("no") }, model.Failed, 3},
		"a terminal error": {func(context.Context, *model.Clients) error { return reconcile.TerminalError(errors.New("no")) }, model.Finished, 1},
		"a panic":          {func(context.Context, *model.Clients) error { panic("no") }, model.Panicked, 1},
		"a wait for ever":  {func(ctx context.Context, _ *model.Clients) error { <-ctx.Done(); return ctx.Err() }, model.Hung, 1},
		"writes for ever": {func(ctx context.Context, c *model.Clients) (err error) {
			for i := 0; err == nil; i++ {
				err = c.Live.Create(ctx, st.ConfigMap(fmt.Sprint("web-", i)))
			}
			return err
		}, model.Looped, 1},
	} {
		t.Run(name, func(t *testing.T) {
			run := st.New(t, model.Scenario{Subjects: st.Function(c.code), VirtualTime: true, MaxCalls: 10}).Run()
			if run.Ending != c.want || len(run.Attempts) != c.attempts {
				t.Errorf("it ended as %d after %d attempts, want %d after %d: %s", run.Ending, len(run.Attempts), c.want, c.attempts, run.Detail)
			}
		})
	}
}

func TestADeferredCallLetsAPeerOvertakeIt(t *testing.T) {
	subjects := append(st.Function(labelling), st.Function(func(ctx context.Context, c *model.Clients) error {
		return c.Live.Delete(ctx, st.ConfigMap("web"))
	})...)
	subjects[1].Name = "peer"
	rig := st.New(t, model.Scenario{Subjects: subjects}, mt.Object("web"))
	wantCalls(t, rig.Run(), "GET web, UPDATE web, peer DELETE web")
	wantCalls(t, rig.Run(st.At(update(1), terms.MoveDefer)), "GET web, peer DELETE web, UPDATE web 404, GET web 404")
}

func TestTheCollectorKeepsAChildWhoseOwnersVersionIsNotServed(t *testing.T) {
	ownedIn := func(apiVersion string) mt.Edit {
		return mt.Set("metadata.ownerReferences", []any{map[string]any{"apiVersion": apiVersion, "kind": "Deployment", "name": "gone", "uid": "gone"}})
	}
	run := st.New(t, model.Scenario{Switches: model.Switches{Collector: true}, Subjects: st.Function(labelling)}, mt.Object("served", ownedIn("apps/v1")), mt.Object("retired", ownedIn("apps/v1beta1"))).Run()
	if run.Current(mt.Ref("served")) != nil || run.Current(mt.Ref("retired")) == nil {
		t.Errorf("the collector took %v", run.Changed())
	}
}
