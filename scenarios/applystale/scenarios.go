// Package applystale is the story of a caller that reads an object, changes it
// and hands it to an applicator.
//
// An applicator that fetches a fresh resourceVersion for the caller's old body
// defeats the optimistic lock, and wipes whatever was written since the
// caller's read. The fix is to send the version that was read. A caller that
// reads nothing and passes only what it wants overwrites in any order: that is
// meant, and no race.
//
// The applicators restate those of
// https://github.com/crossplane/crossplane-runtime
package applystale

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// Scenarios returns the story's subjects.
func Scenarios() []harness.Scenario {
	return []harness.Scenario{
		scenario("fresh-version", "reads and modifies; the applicator updates with a version of its own", readModify(updating),
			reports.LostWrite),
		scenario("patch-with-version", "reads and modifies; the applicator's patch carries the version that was read", readModify(patching)),
		scenario("get-then-update", "reads, modifies and updates, with no applicator", readModify(plainUpdate)),
		scenario("sparse-update", "replaces the object with the fields that it wants, whatever was there", sparse(updating)),
		scenario("sparse-patch", "patches in the fields that it wants, whatever was there", sparse(patching)),
	}
}

type subject = func(context.Context, *harness.Env) error

func scenario(name, description string, run subject, expect ...reports.Kind) harness.Scenario {
	return harness.Scenario{
		Name:        "apply-stale/" + name,
		Description: description,
		Given:       []client.Object{settings(map[string]string{"color": "blue", "size": "small"})},
		Subject:     run,
		Expect:      expect,
	}
}

func settings(data map[string]string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "settings"}, Data: data}
}

func readModify(apply applicator) subject {
	return func(ctx context.Context, env *harness.Env) error {
		read := settings(nil)
		if err := env.Client.Get(ctx, client.ObjectKeyFromObject(read), read); err != nil {
			return client.IgnoreNotFound(err)
		}
		if read.Data == nil {
			read.Data = map[string]string{}
		}
		read.Data["color"] = "green"
		return apply(ctx, env.Client, read)
	}
}

func sparse(apply applicator) subject {
	return func(ctx context.Context, env *harness.Env) error {
		return apply(ctx, env.Client, settings(map[string]string{"color": "green"}))
	}
}
