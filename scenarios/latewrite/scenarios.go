// Package latewrite is the story of a patch that lands after its caller has given up.
//
// A tool marks a task as running and then as done. The first patch times out, the
// tool starts again and finishes, and then the server stores that patch after all.
// The task stays running for good. The fix is an optimistic lock on each patch.
//
// Source: https://github.com/argoproj/argo-cd/pull/28970, which proposed that fix and was not merged.
package latewrite

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// Scenarios returns the flawed tool and the fixed one.
func Scenarios() []harness.Scenario {
	return []harness.Scenario{
		scenario("unlocked", "patches each phase of a task with no version", nil, reports.LostWrite),
		scenario("locked", "patches each phase under an optimistic lock", runner{client.MergeFromWithOptimisticLock{}}),
	}
}

// runner holds the options of its patches.
type runner []client.MergeFromOption

func scenario(name, description string, r runner, expect ...reports.Kind) harness.Scenario {
	requested := task()
	requested.Data = map[string]string{"phase": "Requested"}
	return harness.Scenario{
		Name: "late-write/" + name, Description: description, Expect: expect,
		Given: []client.Object{requested}, Subject: r.run,
		Faults: true, SubjectOnly: []harness.Selector{{Kind: "ConfigMap"}},
	}
}

func task() *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "task"}}
}

func (r runner) run(ctx context.Context, env *harness.Env) error {
	current := task()
	if err := env.Client.Get(ctx, client.ObjectKeyFromObject(current), current); err != nil || current.Data["phase"] == "Done" {
		return err
	}
	for _, phase := range []string{"Running", "Done"} {
		seen := current.DeepCopy()
		current.Data["phase"] = phase
		if err := env.Client.Patch(ctx, current, client.MergeFromWithOptions(seen, r...)); err != nil {
			return err
		}
	}
	return nil
}
