// Package rememberedobject is the story of an agent that creates an object
// and, when its work is done, deletes the name that it remembers.
//
// By then the name may be a successor's. The fix is to remember the UID that
// the create returned, and to send it as a precondition.
//
// Source: https://github.com/cilium/cilium/issues/17047
package rememberedobject

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
	"github.com/racer/racer/scenarios/internal/widget"
)

// Scenarios returns the story's subjects.
func Scenarios() []harness.Scenario {
	return []harness.Scenario{{
		Name:        "remembered-object/by-name",
		Description: "creates an object, and later deletes it by name",
		CRDs:        widget.CRDs(),
		Subject:     agent(func(metav1.Object) *metav1.Preconditions { return nil }),
		Expect:      []reports.Kind{reports.DeletedReplacement},
	}, {
		Name:        "remembered-object/uid",
		Description: "deletes with the UID from its own create",
		CRDs:        widget.CRDs(),
		Subject: agent(func(created metav1.Object) *metav1.Preconditions {
			return metav1.NewUIDPreconditions(string(created.GetUID()))
		}),
	}}
}

func agent(guard func(created metav1.Object) *metav1.Preconditions) func(context.Context, *harness.Env) error {
	return func(ctx context.Context, env *harness.Env) error {
		widgets := env.Dynamic.Resource(widget.Resource).Namespace("default")
		endpoint := &unstructured.Unstructured{}
		endpoint.SetGroupVersionKind(widget.Kind)
		endpoint.SetName("endpoint")
		created, err := widgets.Create(ctx, endpoint, metav1.CreateOptions{})
		if apierrors.IsAlreadyExists(err) {
			return reconcile.TerminalError(err)
		}
		if err != nil {
			return err
		}
		err = widgets.Delete(ctx, created.GetName(), metav1.DeleteOptions{Preconditions: guard(created)})
		if apierrors.IsConflict(err) {
			// Another UID has the name, so the agent's own object is gone.
			return nil
		}
		return client.IgnoreNotFound(err)
	}
}
