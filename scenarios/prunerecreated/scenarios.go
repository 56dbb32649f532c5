// Package prunerecreated is the story of a pruner that lists by label and then deletes.
//
// Between the list and the delete, the name may pass to another object, or the
// object to another owner. A UID precondition spares the first; only the
// resourceVersion spares the second. That one also fails after any harmless
// edit, so on a 409 the pruner has to list again.
//
// Source: https://github.com/kubernetes-sigs/kro/pull/1040
package prunerecreated

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// Scenarios returns the story's subjects.
func Scenarios() []harness.Scenario {
	return []harness.Scenario{
		scenario("by-name", "lists by label, then deletes by name", byName,
			reports.DeletedReplacement, reports.DeletedUnowned),
		scenario("uid", "deletes with the listed UID, and ignores a 409", withUID,
			reports.DeletedUnowned),
		scenario("gives-up", "deletes with UID and resourceVersion, and ignores a 409", givesUp,
			reports.Unfinished),
		scenario("fails-on-404", "takes an orphan that is already gone for an error", failsOnNotFound,
			reports.BrokeContract),
		scenario("fails-on-409", "takes the 409 of a recreated object for an error", failsOnConflict,
			reports.BrokeContract),
		scenario("overreports", "reports all that it listed as pruned", overreports,
			reports.BrokeContract),
		scenario("uid-and-version", "deletes with UID and resourceVersion, and lists again on a 409", withUIDAndVersion),
	}
}

func scenario(name, description string, prune pruner, expect ...reports.Kind) harness.Scenario {
	return harness.Scenario{
		Name:        "prune-recreated/" + name,
		Description: description,
		Given: []client.Object{&corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web", Labels: map[string]string{"app": "demo"}},
			Data:       map[string]string{"color": "blue"},
		}},
		Subject: prune,
		Checks: []harness.Invariant{
			{Name: "an orphan that is gone or replaced is no error", Holds: toleratesVanishedOrphans},
			{Name: "reports as pruned only what it deleted", Holds: reportsOnlyDeletions},
		},
		Expect: expect,
	}
}
