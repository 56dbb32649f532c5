// Package applyrevives is the story of a controller that changes an existing
// object with server-side apply.
//
// An apply creates what is missing, so it brings back an object that was
// deleted since the read. A resourceVersion does not prevent that. The fix is to
// put the UID in the apply.
//
// Source: https://github.com/kubernetes-sigs/cluster-api/issues/6741
package applyrevives

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// Scenarios returns the story's subjects.
func Scenarios() []harness.Scenario {
	return []harness.Scenario{
		scenario("unguarded", "sees that a Secret exists, and applies a label to it",
			func(*corev1ac.SecretApplyConfiguration, *corev1.Secret) {}, reports.Resurrected),
		scenario("version", "puts the resourceVersion in the apply, which a create ignores",
			func(apply *corev1ac.SecretApplyConfiguration, read *corev1.Secret) {
				apply.WithResourceVersion(read.ResourceVersion)
			}, reports.Resurrected),
		scenario("uid", "puts the UID in the apply",
			func(apply *corev1ac.SecretApplyConfiguration, read *corev1.Secret) { apply.WithUID(read.UID) }),
	}
}

func scenario(name, description string, guard func(*corev1ac.SecretApplyConfiguration, *corev1.Secret), expect ...reports.Kind) harness.Scenario {
	given := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "bootstrap"},
		Data:       map[string][]byte{"token": []byte("example")},
	}
	return harness.Scenario{
		Name:        "apply-revives/" + name,
		Description: description,
		Given:       []client.Object{given},
		Subject: func(ctx context.Context, env *harness.Env) error {
			var read corev1.Secret
			if err := env.Client.Get(ctx, client.ObjectKeyFromObject(given), &read); err != nil {
				return client.IgnoreNotFound(err)
			}
			apply := corev1ac.Secret(read.Name, read.Namespace).WithLabels(map[string]string{"cluster": "east"})
			guard(apply, &read)
			return env.Client.Apply(ctx, apply, client.FieldOwner("topology"), client.ForceOwnership)
		},
		Expect: expect,
	}
}
