// Package patchdisjoint is the story of two controllers that own different
// fields of one custom resource.
//
// An Update through a Go type that lacks the other controller's field erases
// that field, with no race needed. A merge patch sends only what changed, and
// with an optimistic lock it also gets a 409 after a stale read. The status
// needs the same lock: a merge patch replaces the whole list of conditions, on
// whichever object has the name by then.
//
// Source: https://github.com/stacklok/toolhive/pull/4914
package patchdisjoint

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
	"github.com/racer/racer/scenarios/internal/widget"
)

// Scenarios returns the story's subjects.
func Scenarios() []harness.Scenario {
	return []harness.Scenario{
		scenario("update", "updates through a Go type that lacks the other controller's field", update,
			reports.BrokeContract),
		scenario("locked-patch", "patches its own field with an optimistic lock, and passes a 409 up", patchImage("web:2")),
		scenario("locked-no-change", "sends its lock even when the patch changes nothing", patchImage("web:1")),
		scenario("unlocked-status", "patches its condition with no lock", markReady(),
			reports.LostWrite, reports.WroteReplacement),
		scenario("locked-status", "patches its condition with an optimistic lock", markReady(client.MergeFromWithOptimisticLock{})),
	}
}

type subject = func(context.Context, *harness.Env) error

var key = client.ObjectKey{Namespace: "default", Name: "web"}

func scenario(name, description string, run subject, expect ...reports.Kind) harness.Scenario {
	given := &unstructured.Unstructured{Object: map[string]any{"spec": widget.Spec{Image: "web:1", Policy: "staff-only"}}}
	given.SetGroupVersionKind(widget.Kind)
	given.SetNamespace(key.Namespace)
	given.SetName(key.Name)
	return harness.Scenario{
		Name:        "patch-disjoint/" + name,
		Description: description,
		Scheme:      narrowScheme(),
		CRDs:        widget.CRDs(),
		Given:       []client.Object{given},
		Subject:     run,
		Protect:     []harness.Selector{{Kind: "Widget", Fields: []string{"spec.policy"}}},
		Expect:      expect,
	}
}

func update(ctx context.Context, env *harness.Env) error {
	var w narrowWidget
	if err := env.Client.Get(ctx, key, &w); err != nil {
		return client.IgnoreNotFound(err)
	}
	w.Spec.Image = "web:2"
	return env.Client.Update(ctx, &w)
}

func patchImage(image string) subject {
	return func(ctx context.Context, env *harness.Env) error {
		var w narrowWidget
		if err := env.Client.Get(ctx, key, &w); err != nil {
			return client.IgnoreNotFound(err)
		}
		patch := client.MergeFromWithOptions(w.clone(), client.MergeFromWithOptimisticLock{})
		w.Spec.Image = image
		return env.Client.Patch(ctx, &w, patch)
	}
}

func markReady(options ...client.MergeFromOption) subject {
	return func(ctx context.Context, env *harness.Env) error {
		var w narrowWidget
		if err := env.Client.Get(ctx, key, &w); err != nil {
			return client.IgnoreNotFound(err)
		}
		patch := client.MergeFromWithOptions(w.clone(), options...)
		meta.SetStatusCondition(&w.Status.Conditions, metav1.Condition{Type: "Ready", Status: metav1.ConditionTrue, Reason: "Running"})
		return env.Client.Status().Patch(ctx, &w, patch)
	}
}
