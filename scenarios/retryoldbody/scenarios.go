// Package retryoldbody is the story of a server that answers a 409 by fetching
// the new resourceVersion and sending its old body again.
//
// That undoes the very write that the 409 warned of. The fix is to repeat the
// whole of read, change and write.
//
// Source: https://github.com/argoproj/argo-cd/issues/3429
package retryoldbody

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
	"github.com/racer/racer/scenarios/internal/widget"
)

// Scenarios returns the story's subjects.
func Scenarios() []harness.Scenario {
	return []harness.Scenario{
		scenario("resends", "on a 409, sends its old body with the new version", resend, reports.LostWrite),
		scenario("decides-again", "on a 409, makes its change again on a fresh read", decideAgain),
	}
}

func scenario(name, description string, upgrade func(context.Context, dynamic.ResourceInterface) error, expect ...reports.Kind) harness.Scenario {
	return harness.Scenario{
		Name:        "retry-old-body/" + name,
		Description: description,
		Scheme:      widget.Scheme(),
		CRDs:        widget.CRDs(),
		Given:       []client.Object{widget.New("web", widget.Spec{Image: "web:1", Policy: "staff-only"})},
		Subject: func(ctx context.Context, env *harness.Env) error {
			return client.IgnoreNotFound(upgrade(ctx, env.Dynamic.Resource(widget.Resource).Namespace("default")))
		},
		Expect: expect,
	}
}

func resend(ctx context.Context, widgets dynamic.ResourceInterface) error {
	body, err := readAndChange(ctx, widgets)
	if err != nil {
		return err
	}
	if _, err = widgets.Update(ctx, body, metav1.UpdateOptions{}); !apierrors.IsConflict(err) {
		return err
	}
	latest, err := widgets.Get(ctx, body.GetName(), metav1.GetOptions{})
	if err != nil {
		return err
	}
	body.SetResourceVersion(latest.GetResourceVersion())
	_, err = widgets.Update(ctx, body, metav1.UpdateOptions{})
	return err
}

func decideAgain(ctx context.Context, widgets dynamic.ResourceInterface) error {
	return retry.RetryOnConflict(wait.Backoff{Steps: 5}, func() error {
		body, err := readAndChange(ctx, widgets)
		if err == nil {
			_, err = widgets.Update(ctx, body, metav1.UpdateOptions{})
		}
		return err
	})
}

func readAndChange(ctx context.Context, widgets dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
	body, err := widgets.Get(ctx, "web", metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return body, unstructured.SetNestedField(body.Object, "web:2", "spec", "image")
}
