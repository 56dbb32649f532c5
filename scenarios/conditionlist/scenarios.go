// Package conditionlist is the story of a health check that sets its own
// condition, among other controllers' conditions, with a merge patch.
//
// The patch carries the whole list as it was read, and so undoes what the
// others have reported since. The fix is an optimistic lock.
//
// Source: https://github.com/gardener/gardener/pull/15767
package conditionlist

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
	"github.com/racer/racer/scenarios/internal/widget"
)

// Scenarios returns the story's subjects.
func Scenarios() []harness.Scenario {
	return []harness.Scenario{
		scenario("unlocked", "sets its condition with a merge patch", nil, reports.LostWrite, reports.WroteReplacement),
		scenario("locked", "the same patch with an optimistic lock", []client.MergeFromOption{client.MergeFromWithOptimisticLock{}}),
	}
}

func scenario(name, description string, options []client.MergeFromOption, expect ...reports.Kind) harness.Scenario {
	given := widget.New("web", widget.Spec{})
	given.Status.Conditions = []metav1.Condition{{
		Type: "BackedUp", Status: metav1.ConditionTrue, Reason: "Uploaded", LastTransitionTime: metav1.Unix(1_700_000_000, 0),
	}}
	return harness.Scenario{
		Name:        "condition-list/" + name,
		Description: description,
		Scheme:      widget.Scheme(),
		CRDs:        widget.CRDs(),
		Given:       []client.Object{given},
		Subject: func(ctx context.Context, env *harness.Env) error {
			var read widget.Widget
			if err := env.Client.Get(ctx, client.ObjectKeyFromObject(given), &read); err != nil {
				return client.IgnoreNotFound(err)
			}
			changed := read.DeepCopy()
			meta.SetStatusCondition(&changed.Status.Conditions, metav1.Condition{Type: "Healthy", Status: metav1.ConditionTrue, Reason: "Probed"})
			return env.Client.Status().Patch(ctx, changed, client.MergeFromWithOptions(&read, options...))
		},
		Expect: expect,
	}
}
