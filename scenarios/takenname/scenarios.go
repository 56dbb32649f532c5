// Package takenname is the story of a job that makes an object for the length
// of its work, and takes AlreadyExists to mean that it made it earlier.
//
// If the name was someone else's, the clean-up deletes their object. The fix is
// to read what has the name and check its owner, and to delete only that.
//
// Source: https://github.com/NVIDIA/cluster-readiness-engine/issues/214
package takenname

import (
	"context"
	"fmt"

	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

const ownerLabel = "burn-in.example/run"

// Scenarios returns the story's subjects.
func Scenarios() []harness.Scenario {
	return []harness.Scenario{{
		Name:        "taken-name/assumes",
		Description: "takes AlreadyExists for its own work, and later deletes the name",
		Subject:     assume,
		Expect:      []reports.Kind{reports.DeletedUnowned, reports.DeletedReplacement},
	}, {
		Name:        "taken-name/checks-owner",
		Description: "on AlreadyExists, reads the object and checks its owner",
		Subject:     checkOwner,
	}}
}

func priority() *schedulingv1.PriorityClass {
	return &schedulingv1.PriorityClass{
		ObjectMeta: metav1.ObjectMeta{Name: "burn-in", Labels: map[string]string{ownerLabel: "nightly"}},
		Value:      1000,
	}
}

func assume(ctx context.Context, env *harness.Env) error {
	if err := env.Client.Create(ctx, priority()); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	return client.IgnoreNotFound(env.Client.Delete(ctx, priority()))
}

func checkOwner(ctx context.Context, env *harness.Env) error {
	class := priority()
	err := env.Client.Create(ctx, class)
	if apierrors.IsAlreadyExists(err) {
		class = &schedulingv1.PriorityClass{}
		err = env.Client.Get(ctx, client.ObjectKeyFromObject(priority()), class)
	}
	if err != nil {
		return err
	}
	if class.Labels[ownerLabel] != priority().Labels[ownerLabel] {
		return reconcile.TerminalError(fmt.Errorf("the PriorityClass %s is someone else's", class.Name))
	}
	return client.IgnoreNotFound(env.Client.Delete(ctx, class, client.Preconditions{UID: &class.UID, ResourceVersion: &class.ResourceVersion}))
}
