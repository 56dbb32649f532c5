// Package workloads_test compares racer's workload controllers with the real ones.
package workloads_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/controlplane"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/sim/workloads"
	"github.com/racer/racer/internal/sim/workloads/workloadtest"
)

func TestMain(m *testing.M) {
	defer controlplane.StopShared()
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// play takes each story through its steps on a real API server. After each, finish returns the summary of the end state.
func play(t *testing.T, server http.RoundTripper, finish func(s workloadtest.Stage, want string) string) {
	for _, story := range workloadtest.Stories() {
		t.Run(story.Name, func(t *testing.T) {
			s := workloadtest.NewStage(t, server, story.Name)
			for i, step := range story.Steps {
				step.Do(s)
				if diff := cmp.Diff(step.Want(), finish(s, step.Want())); diff != "" {
					t.Fatalf("step %d (-on the fake +here):\n%s", i+1, diff)
				}
			}
		})
	}
}

func open(t *testing.T) *backend.Cluster {
	cluster, err := backend.Open(t.Context(), backend.Envtest)
	check(t, err)
	t.Cleanup(cluster.Close)
	return cluster
}

func TestARealServerTakesEveryRequest(t *testing.T) {
	play(t, open(t), func(s workloadtest.Stage, _ string) string {
		s.Settle()
		return s.Summary()
	})
}

var realControllers = controlplane.ControllerManagerOptions{Also: []string{
	"deployment-controller", "replicaset-controller", "statefulset-controller", "daemonset-controller", "job-controller",
	"disruption-controller", "persistentvolumeclaim-protection-controller", "ttl-after-finished-controller",
}}

func TestTheRealControllersEndAlike(t *testing.T) {
	cluster := open(t)
	plane, err := controlplane.Shared(t.Context())
	check(t, err)
	stop, err := plane.StartControllerManager(t.Context(), realControllers)
	check(t, err)
	t.Cleanup(stop)
	play(t, cluster, awaitControllers)
}

// awaitControllers returns once the wanted state has held for a while, since
// controllers give no sign that they have finished, or else the last state seen.
func awaitControllers(s workloadtest.Stage, want string) (summary string) {
	// The Job controller waits a second before it looks at a pod's change.
	const patience, steady = time.Minute, 1500 * time.Millisecond
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	began := time.Now()
	for differed := began; time.Since(differed) < steady && time.Since(began) < patience; <-ticker.C {
		standInForMachines(s)
		summary = s.Summary()
		if summary != want {
			differed = time.Now()
		}
	}
	return summary
}

// standInForMachines does the part of the work that is not kube-controller-manager's: that of the scheduler, kubelets,
// storage and load balancers. It returns what they put off, and reports whether there was nothing else.
func standInForMachines(s workloadtest.Stage) (later []workloads.Delayed, idle bool) {
	listing := s.Snapshot()
	work, idle := workloads.Plan(listing, s.Options(listing)), true
	for _, request := range work.Pending {
		places := request.Subresource == "binding" || request.Ref.Kind == "Node"
		reports := request.Subresource == "status" && slices.Contains([]string{"Pod", "PersistentVolumeClaim", "Service"}, request.Ref.Kind)
		stops := request.Method == http.MethodDelete && slices.ContainsFunc(listing.OfKind(kube.KindOf(request.Ref)), func(o *kube.Object) bool {
			return o.GetName() == request.Ref.Name && kube.Terminating(o)
		})
		if places || reports || stops {
			idle = false
			_ = s.API.Call(s.T.Context(), request) // A controller may have written first. The next round tries again.
		}
	}
	for _, node := range s.List("Node") {
		taints, _, _ := unstructured.NestedSlice(node.Object, "spec", "taints")
		kept := slices.DeleteFunc(slices.Clone(taints), func(taint any) bool { return taint.(map[string]any)["key"] == "node.kubernetes.io/not-ready" })
		if len(kept) < len(taints) {
			s.Patch("Node", node.GetName(), "", `{spec: {taints: `+string(kube.JSON(kept))+`}}`)
		}
	}
	return work.Later, idle
}
