// Package sharedmanager is the story of two parts of a program with one field manager.
//
// One part admits a widget to a queue, and the other reports that it is still
// waiting. Both use server-side apply under the same name. A report that comes
// just after the admission leaves the queue out, and so removes it with no conflict.
// The fix is to send the resourceVersion, or to give each part a name of its own.
//
// Source: https://github.com/kubernetes-sigs/kueue/pull/681
package sharedmanager

import (
	"context"
	"encoding/json"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
	"github.com/racer/racer/scenarios/internal/widget"
)

// Scenarios returns the flawed reporter and the fixed one.
func Scenarios() []harness.Scenario {
	return []harness.Scenario{
		scenario("unlocked", "applies a status for a widget that was waiting when it looked", reporter{}, reports.LostWrite, reports.WroteReplacement),
		scenario("locked", "applies that status with the version that it saw", reporter{sendsVersion: true}),
	}
}

type reporter struct{ sendsVersion bool }

func scenario(name, description string, r reporter, expect ...reports.Kind) harness.Scenario {
	return harness.Scenario{
		Name: "shared-manager/" + name, Description: description, Expect: expect,
		Scheme: widget.Scheme(), CRDs: widget.CRDs(),
		Given: []client.Object{widget.New("web", widget.Spec{})}, Subject: r.reportWaiting,
	}
}

func (r reporter) reportWaiting(ctx context.Context, env *harness.Env) error {
	seen := widget.New("web", widget.Spec{})
	if err := env.Client.Get(ctx, client.ObjectKeyFromObject(seen), seen); err != nil || seen.Status.Queue != "" {
		return client.IgnoreNotFound(err)
	}
	report := widget.New(seen.Name, widget.Spec{})
	report.SetGroupVersionKind(widget.Kind)
	if r.sendsVersion {
		report.ResourceVersion = seen.ResourceVersion
	}
	meta.SetStatusCondition(&report.Status.Conditions, metav1.Condition{Type: "Admitted", Status: metav1.ConditionFalse, Reason: "Waiting"})
	body, err := json.Marshal(report)
	if err != nil {
		return err
	}
	apply := client.RawPatch(types.ApplyPatchType, body)
	return client.IgnoreNotFound(env.Client.Status().Patch(ctx, report, apply, client.FieldOwner("admission"), client.ForceOwnership))
}
