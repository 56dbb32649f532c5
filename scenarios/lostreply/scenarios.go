// Package lostreply is the story of a create that failed and happened.
//
// A tool sets up temporary objects for a check and removes them afterwards, or
// as soon as a step fails. It removes those whose create succeeded. But a create
// that times out may have been stored, and that object stays for good. The fix
// is to look for every object that the tool may have made.
//
// Source: https://github.com/NVIDIA/aicr/pull/2171
package lostreply

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// The label that marks the objects of this check.
const checkLabel, checkID = "check", "nightly"

// Scenarios returns the flawed tool and the fixed one.
func Scenarios() []harness.Scenario {
	return []harness.Scenario{{
		Name:        "lost-reply/confirmed-only",
		Description: "rolls back only the creates that it saw succeed",
		Subject:     rollback(func(_, confirmed []string) []string { return confirmed }).check,
		Faults:      true,
		Expect:      []reports.Kind{reports.Leaked},
	}, {
		Name:        "lost-reply/look-first",
		Description: "looks for every object that it may have made, and rolls back those",
		Subject:     rollback(func(planned, _ []string) []string { return planned }).check,
		Faults:      true,
	}}
}

// rollback picks the names to clean up.
type rollback func(planned, confirmed []string) []string

func (pick rollback) check(ctx context.Context, env *harness.Env) error {
	planned := []string{"check-script", "check-settings"}
	confirmed, failure := setUp(ctx, env.Client, planned)
	for _, name := range pick(planned, confirmed) {
		if err := removeIfOwn(ctx, env.Client, name); err != nil {
			return err
		}
	}
	if failure != nil {
		// The check has failed and is over. Only an unfinished clean-up is run again.
		return reconcile.TerminalError(failure)
	}
	return nil
}

func setUp(ctx context.Context, c client.Client, names []string) (confirmed []string, err error) {
	for i, name := range names {
		meta := metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name, Labels: map[string]string{checkLabel: checkID}}
		// After a restart the object may be there already.
		if err := c.Create(ctx, &corev1.ConfigMap{ObjectMeta: meta}); client.IgnoreAlreadyExists(err) != nil {
			return names[:i], err
		}
	}
	return names, nil
}

func removeIfOwn(ctx context.Context, c client.Client, name string) error {
	return client.IgnoreNotFound(retry.RetryOnConflict(wait.Backoff{Steps: 5}, func() error {
		var o corev1.ConfigMap
		if err := c.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: name}, &o); err != nil {
			return err
		}
		if o.Labels[checkLabel] != checkID {
			return nil
		}
		return c.Delete(ctx, &o, client.Preconditions{UID: &o.UID, ResourceVersion: &o.ResourceVersion})
	}))
}
