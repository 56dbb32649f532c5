package workloads_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/racer/racer/fakes"
	"github.com/racer/racer/internal/controlplane"
	"github.com/racer/racer/internal/sim/workloads/workloadtest"
)

// Each rollout is played on the fake, and then with the real controllers, whose pods start and stop in the same order.
func TestTheRealControllersPassThroughEachState(t *testing.T) {
	fake, err := fakes.New()
	check(t, err)
	t.Cleanup(fake.Close)
	cluster := open(t)
	plane, err := controlplane.Shared(t.Context())
	check(t, err)
	check(t, plane.WithControllerManager(t.Context(), realControllers, func(context.Context) error {
		for _, rollout := range workloadtest.Rollouts() {
			t.Run(rollout.Name, func(t *testing.T) {
				ours, theirs := workloadtest.NewStage(t, fake, rollout.Name), workloadtest.NewStage(t, cluster, rollout.Name)
				ours.Slow, theirs.Slow = true, true
				for i, change := range rollout.Changes {
					// Of two pods on a node, a DaemonSet's status counts the older, by a timestamp in whole seconds.
					<-time.After(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
					change(ours)
					change(theirs)
					for n, state := range ours.States() {
						if diff := passThrough(theirs, state); diff != "" {
							t.Fatalf("change %d, state %d (-racer's +real):\n%s", i+1, n+1, diff)
						}
					}
				}
			})
		}
		return nil
	}))
}

// anyProgress hides a reason that depends on whether the real controller's cache had shown its new ReplicaSet.
var anyProgress = strings.NewReplacer("NewReplicaSetCreated", "ReplicaSetUpdated", "FoundNewReplicaSet", "ReplicaSetUpdated")

// passThrough waits for a state, and then starts or stops the next pod. It returns how the last state seen differs.
func passThrough(s workloadtest.Stage, want string) (diff string) {
	err := wait.PollUntilContextTimeout(s.T.Context(), 50*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		diff = cmp.Diff(anyProgress.Replace(want), anyProgress.Replace(s.Summary()))
		later, idle := standInForMachines(s)
		// A controller may write to the pod first. The next round tries again.
		return diff == "" && idle && (len(later) == 0 || s.API.Call(ctx, later[0].Request) == nil), nil
	})
	if err != nil && diff == "" {
		s.T.Fatalf("the pods do not get on from\n%s", want)
	}
	return diff
}
