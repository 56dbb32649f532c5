package controller

import (
	"context"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	webv1 "github.com/racer/racer/examples/operator/api/v1"
	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// These tests show that the scenarios can fail. Each puts one flaw into the operator; -v prints the stories.

func TestAMissingOwnsIsCaughtOnEnvtestToo(t *testing.T) {
	flawed := scenario()
	flawed.Manager = func(mgr ctrl.Manager) error {
		r := newReconciler(mgr)
		if err := mgr.GetFieldIndexer().IndexField(context.Background(), &corev1.ConfigMap{}, controllerField, controllerUID); err != nil {
			return err
		}
		return ctrl.NewControllerManagedBy(mgr).
			For(&webv1.Website{}).
			Owns(&appsv1.Deployment{}).
			Watches(&corev1.ConfigMap{}, handler.EnqueueRequestsFromMapFunc(r.sitesOfDirectory)).
			Complete(r)
	}
	flawed.Faults, flawed.OnlyMoves = false, []reports.MoveKind{reports.MoveDelete}
	flawed.Expect = []reports.Kind{reports.NotWoken}
	for _, finding := range harness.Check(t, flawed, harness.WithConfirm()).Findings {
		if finding.Object.Kind != "ConfigMap" || finding.Confirmation == nil || !finding.Confirmation.Confirmed {
			t.Errorf("want a ConfigMap, confirmed on envtest; got %s, %+v", finding.Object, finding.Confirmation)
		}
	}
}

func TestDeleteByNameIsCaught(t *testing.T) {
	flawed := withClient(scenario(), func(c client.Client) client.Client { return deleteByName{c} })
	flawed.Faults, flawed.OnlyMoves = false, []reports.MoveKind{reports.MoveRecreateStranger, reports.MoveDisown}
	flawed.Expect = []reports.Kind{reports.DeletedReplacement, reports.DeletedUnowned}
	harness.Check(t, flawed, harness.WithRuns(20))
}

func TestTrustingAnOldStatusIsCaught(t *testing.T) {
	flawed := withClient(newContent(), func(c client.Client) client.Client { return anyGeneration{c} })
	flawed.Expect = []reports.Kind{reports.BrokeContract}
	report := harness.Check(t, flawed, harness.WithRuns(1)).String()
	for _, want := range []string{"is called ready before its page has rolled out", "is deleted while a pod mounts it"} {
		if !strings.Contains(report, want) {
			t.Errorf("want %q in:\n%s", want, report)
		}
	}
}

func withClient(s harness.Scenario, wrap func(client.Client) client.Client) harness.Scenario {
	s.Manager = func(mgr ctrl.Manager) error {
		r := newReconciler(mgr)
		r.Client = wrap(r.Client)
		return r.SetupWithManager(context.Background(), mgr)
	}
	return s
}

// deleteByName drops the preconditions.
type deleteByName struct{ client.Client }

func (c deleteByName) Delete(ctx context.Context, o client.Object, _ ...client.DeleteOption) error {
	return c.Client.Delete(ctx, o)
}

// anyGeneration passes off the status of a Deployment's old spec as that of the new one.
type anyGeneration struct{ client.Client }

func (c anyGeneration) Update(ctx context.Context, o client.Object, options ...client.UpdateOption) error {
	err := c.Client.Update(ctx, o, options...)
	if d, ok := o.(*appsv1.Deployment); ok {
		d.Status.ObservedGeneration = d.Generation
	}
	return err
}

// Nothing may be bought with findings: the default search shows each cause that the exhaustive one does.
func TestTheDefaultSearchFindsWhatTheExhaustiveOneDoes(t *testing.T) {
	flawed := withClient(newContent(), func(c client.Client) client.Client { return deleteByName{c} })
	flawed.Checks, flawed.OnlyMoves = nil, []reports.MoveKind{reports.MoveRecreateStranger, reports.MoveDisown, reports.MoveServerError}
	var ids [2][]string
	for i, options := range [][]harness.Option{nil, {harness.WithExhaustive()}} {
		result, err := harness.Explore(t.Context(), flawed, options...)
		if err != nil {
			t.Fatal(err)
		}
		if i == 0 && result.Coverage.Represented == 0 {
			t.Error("no schedule stood in for another")
		}
		for _, finding := range result.Findings {
			ids[i] = append(ids[i], finding.ID)
		}
		slices.Sort(ids[i])
	}
	if len(ids[0]) == 0 || !slices.Equal(ids[0], ids[1]) {
		t.Errorf("by default %q, and exhaustively %q", ids[0], ids[1])
	}
}
