// Package deletecollection is the story of a selector that the server applies too early.
//
// A tool deletes all that bears its label, in one call. The server lists what matches,
// and then deletes each object by name. One that loses the label in between goes too,
// and so does a stranger's that takes the name. The fix is to list, and delete each as it was seen.
package deletecollection

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

var (
	home = client.InNamespace("default")
	ours = client.MatchingLabels{"app": "demo"}
)

// Scenarios returns the flawed tool and the fixed one.
func Scenarios() []harness.Scenario {
	return []harness.Scenario{
		scenario("by-selector", "deletes a collection by its label", bySelector, reports.DeletedReplacement, reports.DeletedUnowned),
		scenario("one-by-one", "lists, and deletes each object with its UID and version", oneByOne),
	}
}

func scenario(name, description string, subject func(context.Context, *harness.Env) error, expect ...reports.Kind) harness.Scenario {
	return harness.Scenario{
		Name: "delete-collection/" + name, Description: description, Expect: expect, Subject: subject,
		Given: []client.Object{&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web", Labels: ours}}},
	}
}

func bySelector(ctx context.Context, env *harness.Env) error {
	return env.Client.DeleteAllOf(ctx, &corev1.ConfigMap{}, home, ours)
}

func oneByOne(ctx context.Context, env *harness.Env) error {
	var list corev1.ConfigMapList
	if err := env.Client.List(ctx, &list, home, ours); err != nil {
		return err
	}
	for _, seen := range list.Items {
		if err := env.Client.Delete(ctx, &seen, client.Preconditions{UID: &seen.UID, ResourceVersion: &seen.ResourceVersion}); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
