// Package simtest runs single schedules on the fake, for the tests of the stages of a run.
package simtest

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/model/modeltest"
	"github.com/racer/racer/internal/sim"
	"github.com/racer/racer/internal/terms"
)

// Rig is a worker with one world.
type Rig struct {
	t      *testing.T
	worker *sim.Worker
	world  *sim.World
}

// New seeds a world with the objects. It fills in the scenario's limits, backend and scheme.
func New(t *testing.T, scenario model.Scenario, given ...*kube.Object) *Rig {
	t.Helper()
	scenario.Backend, scenario.Scheme = backend.Fake, scheme.Scheme
	scenario.Attempts, scenario.MaxCalls, scenario.Timeout = 3, cmp.Or(scenario.MaxCalls, 1000), time.Minute
	worker, err := sim.NewWorker(t.Context(), &scenario)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(worker.Close)
	world, err := worker.Seed(t.Context(), model.World{Given: given})
	if err != nil {
		t.Fatal(err)
	}
	return &Rig{t: t, worker: worker, world: world}
}

// Run runs a schedule that must be played in full.
func (r *Rig) Run(departures ...model.Departure) *sim.Run {
	r.t.Helper()
	run := r.Plan(sim.Plan{Schedule: departures})
	if run.Unplayed != nil {
		r.t.Fatalf("%v; the run was %s", run.Unplayed, Calls(run.History))
	}
	return run
}

// Plan runs any plan.
func (r *Rig) Plan(plan sim.Plan) *sim.Run {
	r.t.Helper()
	run, err := r.worker.Run(r.t.Context(), r.world, plan)
	if err != nil {
		r.t.Fatal(err)
	}
	return run
}

// Function returns the subjects of a scenario that has one function.
func Function(code func(context.Context, *model.Clients) error) []model.Subject {
	return []model.Subject{{Function: func(ctx context.Context, access model.Access) error {
		clients, err := access.Clients(rest.ImpersonationConfig{})
		if err != nil {
			return err
		}
		return code(ctx, clients)
	}}}
}

// Reconciler returns the subjects of a scenario that has one reconciler of ConfigMaps.
func Reconciler(pass func(ctx context.Context, c client.Client, name string) (reconcile.Result, error)) []model.Subject {
	return []model.Subject{{For: kube.ConfigMapKind, Reconciler: func(access model.Access) reconcile.Reconciler {
		return reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
			clients, err := access.Clients(rest.ImpersonationConfig{})
			if err != nil {
				return reconcile.Result{}, err
			}
			return pass(ctx, clients.Cached, request.Name)
		})
	}}}
}

// Before returns the gap before the nth such call, by the names of package modeltest.
func Before(verb terms.Verb, name string, n int) model.Gap {
	return model.Gap{Verb: verb, Object: modeltest.Ref(name), Occurrence: n}
}

// At returns a departure whose move has no target.
func At(gap model.Gap, kind terms.MoveKind) model.Departure {
	return model.Departure{Gap: gap, Move: model.Move{Kind: kind}}
}

// Edit returns a departure in which the rival labels the object.
func Edit(gap model.Gap, name string) model.Departure {
	return model.Departure{Gap: gap, Move: model.Move{Kind: terms.MoveEdit, Target: modeltest.Ref(name), Path: "metadata.labels.rival", Value: kube.JSON("yes")}}
}

// Delete returns a departure in which the rival deletes the object.
func Delete(gap model.Gap, name string) model.Departure {
	return model.Departure{Gap: gap, Move: model.Move{Kind: terms.MoveDelete, Target: modeltest.Ref(name)}}
}

// ConfigMap returns an empty one for a client to read into or to write.
func ConfigMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}}
}

// Key returns the key of a name.
func Key(name string) client.ObjectKey { return client.ObjectKey{Namespace: "default", Name: name} }

// Calls sums a history up in the form "GET web, rival, UPDATE web 409". It gives the subjects' calls in full, and only the turns of others.
func Calls(h *model.History) string {
	var calls []string
	for _, step := range h.Steps {
		text := strings.Join(strings.Fields(fmt.Sprint(step.Subject, " ", step.Verb, " ", step.Object.Name)), " ")
		switch {
		case step.Actor != terms.Subject:
			text = string(step.Actor)
		case !step.OK():
			text += fmt.Sprint(" ", step.Status)
		}
		if step.Actor == terms.Subject || len(calls) == 0 || calls[len(calls)-1] != text {
			calls = append(calls, text)
		}
	}
	return strings.Join(calls, ", ")
}
