package harness_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// counter is a reconciler that counts to three in the cluster and records each value that it reads.
func counter(read func(*harness.Env) client.Reader) harness.Scenario {
	return harness.Scenario{Given: given(configMap("web")), Reconciler: func(env *harness.Env) reconcile.Reconciler {
		env.Record("start")
		return reconcile.Func(func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
			var list corev1.ConfigMapList
			if err := read(env).List(ctx, &list, ours); err != nil {
				return reconcile.Result{}, err
			}
			web := &list.Items[0]
			n, _ := strconv.Atoi(web.Data["n"])
			if env.Record(strconv.Itoa(n)); n == 3 {
				return reconcile.Result{RequeueAfter: time.Hour}, nil
			}
			web.Data["n"] = strconv.Itoa(n + 1)
			return reconcile.Result{}, env.Client.Update(ctx, web)
		})
	}}
}

func TestACacheOnlyMovesForwardUntilARestart(t *testing.T) {
	for name, c := range map[string]struct {
		read func(*harness.Env) client.Reader
		lags bool
	}{
		"cached": {func(env *harness.Env) client.Reader { return env.Client }, true},
		"live":   {func(env *harness.Env) client.Reader { return env.APIReader }, false},
	} {
		t.Run(name, func(t *testing.T) {
			var missedOwnWrite, wentBack bool
			scenario := counter(c.read)
			scenario.Faults, scenario.OnlyMoves = true, []reports.MoveKind{reports.MoveStaleRead, reports.MoveCrash}
			scenario.Checks = []harness.Invariant{{Name: "forward", Holds: func(run *harness.Run) error {
				last, restarted := -1, false
				for _, attempt := range run.Attempts() {
					for _, line := range attempt.Output {
						n, err := strconv.Atoi(line)
						if err != nil {
							restarted = true
							continue
						}
						if n < last && !restarted {
							return fmt.Errorf("read %d after %d", n, last)
						}
						missedOwnWrite, wentBack = missedOwnWrite || n == last && n < 3 && !restarted, wentBack || n < last
						last, restarted = n, false
					}
				}
				if last != 3 {
					return fmt.Errorf("ended at %d", last)
				}
				return nil
			}}}
			wantKinds(t, explore(t, scenario, harness.WithDepth(3)))
			if missedOwnWrite != c.lags || wentBack != c.lags {
				t.Errorf("missed its own write: %v; went back after a restart: %v", missedOwnWrite, wentBack)
			}
		})
	}
}

func TestAStaleReadShowsWhatWasServedBesideWhatWasTrue(t *testing.T) {
	result := explore(t, twins()["generated child, stale"].scenario)
	f := result.Findings[0]
	if stale := f.Steps[f.Deciding-1].Stale; stale == nil || stale.Served != "no child-*1" || stale.True != "child-*1 (uid A)" {
		t.Errorf("got %+v in:\n%s", stale, result)
	}
}

func TestTheClusterHookWakesTheReconciler(t *testing.T) {
	scenario := harness.Scenario{
		Given: given(configMap("web")), OnlyMoves: []reports.MoveKind{reports.MoveDisown},
		Reconciler: reconcilerOf(setting("done", func(web *corev1.ConfigMap) string { return web.Data["ready"] })),
		Cluster: setting("ready", func(web *corev1.ConfigMap) string {
			_, asked := web.Data["done"]
			return strconv.FormatBool(asked)
		}),
		Checks: []harness.Invariant{{Name: "done", Holds: func(run *harness.Run) error {
			var web corev1.ConfigMap
			if err := run.Get(webKey, &web); err != nil || web.Data["done"] != "true" {
				return errors.Join(err, errors.New("not done"))
			}
			return nil
		}}},
	}
	wantKinds(t, explore(t, scenario))
	scenario.Cluster = nil
	wantKinds(t, explore(t, scenario), reports.BrokeContract)
}

func TestFieldIndexesFilterLists(t *testing.T) {
	large := configMap("large")
	large.Data["size"] = "large"
	scenario := harness.Scenario{
		Given: given(configMap("web"), large), OnlyMoves: []reports.MoveKind{reports.MoveDisown},
		Protect: []harness.Selector{{Name: "large"}},
		Indexes: []harness.Index{{Object: &corev1.ConfigMap{}, Field: "size", Extract: func(o client.Object) []string {
			return []string{o.(*corev1.ConfigMap).Data["size"]}
		}}},
		Reconciler: reconcilerOf(func(ctx context.Context, env *harness.Env) error {
			var list corev1.ConfigMapList
			err := env.Client.List(ctx, &list, ours, client.MatchingFields{"size": "small"})
			for i := 0; err == nil && i < len(list.Items); i++ {
				env.Recorder.Event(&list.Items[i], corev1.EventTypeNormal, "Pruning", "too small")
				err = env.Client.Delete(ctx, &list.Items[i], byUID(&list.Items[i]))
			}
			return err
		}),
	}
	result := explore(t, scenario)
	wantKinds(t, result, reports.DeletedUnowned)
	if got := result.Findings[0].Object.Name; got != "web" {
		t.Errorf("it deleted %s", got)
	}
}
