// Package rival_test checks the rival's writes against a real API server.
package rival_test

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/controlplane"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim"
	"github.com/racer/racer/internal/sim/gate"
	"github.com/racer/racer/internal/sim/rival"
	"github.com/racer/racer/internal/sim/simtest"
	"github.com/racer/racer/internal/terms"
)

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	defer controlplane.StopShared()
	m.Run()
}

// The fake validates little, so a move that a real server refuses could there show a race that cannot happen.
func TestARealServerTakesEveryMove(t *testing.T) {
	var sample *kube.Object
	scenario := &model.Scenario{
		Backend: backend.Envtest, Scheme: scheme.Scheme, Attempts: 1, MaxCalls: 10, Timeout: time.Minute,
		Subjects: simtest.Function(func(ctx context.Context, c *model.Clients) error {
			seen := sample.DeepCopy()
			if err := c.Live.Get(ctx, client.ObjectKeyFromObject(seen), seen); err != nil {
				return client.IgnoreNotFound(err)
			}
			return client.IgnoreNotFound(c.Live.Patch(ctx, seen, client.RawPatch(types.MergePatchType, []byte("{}"))))
		}),
	}
	worker, err := sim.NewWorker(t.Context(), scenario)
	check(t, err)
	defer worker.Close()
	for _, sample = range ordinaryObjects(t) {
		t.Run(sample.GetKind()+"/"+sample.GetName(), func(t *testing.T) {
			given, err := worker.Cluster.Scoped(t.Context(), []*kube.Object{sample})
			check(t, err)
			sample = given[0]
			world, err := worker.Seed(t.Context(), model.World{Given: given})
			check(t, err)
			undisturbed, err := worker.Run(t.Context(), world, sim.Plan{})
			check(t, err)
			beforeTheWrite := slices.DeleteFunc(undisturbed.Openings, func(o model.Opening) bool { return o.Gap.Verb != terms.Patch })
			moves := rival.Derive(scenario, undisturbed.History, undisturbed.History, beforeTheWrite, rival.Breadth{})
			if len(moves) == 0 {
				t.Fatal("the rival has no move")
			}
			for _, c := range moves {
				run, err := worker.Run(t.Context(), world, sim.Plan{Schedule: model.Schedule{c.Departure}})
				check(t, err)
				// That is also a move which the server undoes.
				if run.Unplayed != nil {
					t.Errorf("with %s: %v", c.Move.Value, run.Unplayed)
				}
			}
			t.Logf("%d moves", len(moves))
		})
	}
}

func TestEveryBuiltInKindHasASample(t *testing.T) {
	cluster, err := backend.Open(t.Context(), backend.Envtest)
	check(t, err)
	defer cluster.Close()
	lists, err := discovery.NewDiscoveryClientForConfigOrDie(&rest.Config{Host: kube.Host, Transport: cluster, QPS: -1}).ServerPreferredResources()
	check(t, err)
	samples := ordinaryObjects(t)
	for _, list := range lists {
		for _, resource := range list.APIResources {
			kind := schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind)
			raced := slices.Contains(resource.Verbs, "watch") && gate.Records(schema.GroupResource{Group: kind.Group, Resource: resource.Name})
			sampled := slices.ContainsFunc(samples, func(o *kube.Object) bool { return o.GroupVersionKind() == kind })
			if raced && scheme.Scheme.Recognizes(kind) && rival.EditsContent(kind) && !sampled {
				t.Errorf("testdata/ordinary.yaml has no %s", kind)
			}
		}
	}
}

func ordinaryObjects(t *testing.T) (objects []*kube.Object) {
	t.Helper()
	file, err := os.Open("testdata/ordinary.yaml")
	check(t, err)
	defer file.Close()
	for decoder := yaml.NewYAMLToJSONDecoder(file); ; {
		o := &kube.Object{}
		err := decoder.Decode(o)
		if errors.Is(err, io.EOF) {
			return objects
		}
		check(t, err)
		objects = append(objects, o)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
