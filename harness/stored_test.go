package harness_test

import (
	"context"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// addingOne is the subject of the stored trace: a counter that two instances patch.
func addingOne(options ...client.MergeFromOption) subject {
	return onWeb(func(ctx context.Context, env *harness.Env, web *corev1.ConfigMap) error {
		patch := client.MergeFromWithOptions(web.DeepCopy(), options...)
		setData(web, "count", web.Data["count"]+"I")
		return env.Client.Patch(ctx, web, patch)
	})
}

func TestAStoredTraceOfVersion2Replays(t *testing.T) {
	trace, err := reports.LoadTrace("../reports/testdata/v2/counter.trace.json")
	if err != nil {
		t.Fatal(err)
	}
	replay := func(s subject) *reports.Result {
		result, err := harness.Replay(t.Context(), harness.Scenario{Subject: s}, trace)
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
	if f := onlyFinding(t, replay(addingOne()), reports.LostWrite); f.ID != trace.Finding.ID {
		t.Errorf("it replays as %q, want %q", f.ID, trace.Finding.ID)
	}
	wantKinds(t, replay(addingOne(client.MergeFromWithOptimisticLock{})))
}
