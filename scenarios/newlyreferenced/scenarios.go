// Package newlyreferenced is the story of a collector that deletes the Secrets that no Pod uses.
//
// A Pod starts to use one after the collector has listed the Pods. The Secret
// has not changed, so no precondition on it can help. The fix needs both sides:
// a user writes to the Secret after it has made its Pod, which fails the
// collector's resourceVersion precondition or else brings the Secret back.
//
// racer cannot know that a Pod needs its Secret, so this story has a move and a
// check of its own.
//
// Source: https://github.com/gardener/gardener/issues/10081
package newlyreferenced

import (
	"context"
	"fmt"
	"slices"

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
		scenario("silent-user", "deletes an unused Secret with every precondition, just as a Pod starts to use it", useSilently,
			reports.BrokeContract),
		scenario("announced-user", "the same collector, where a new user also writes to the Secret", useAndAnnounce),
	}
}

func scenario(name, description string, use func(context.Context, *harness.Env) error, expect ...reports.Kind) harness.Scenario {
	return harness.Scenario{
		Name:        "newly-referenced/" + name,
		Description: description,
		Given:       []client.Object{token()},
		Subject:     collect,
		Moves:       []harness.Move{{Name: "start a Pod that uses the Secret", Do: use}},
		Checks:      []harness.Invariant{{Name: "no Secret is deleted while a Pod uses it", Holds: sparesSecretsInUse}},
		Expect:      expect,
	}
}

func collect(ctx context.Context, env *harness.Env) error {
	var secrets corev1.SecretList
	if err := env.Client.List(ctx, &secrets, client.InNamespace("default")); err != nil {
		return err
	}
	var pods corev1.PodList
	if err := env.Client.List(ctx, &pods, client.InNamespace("default")); err != nil {
		return err
	}
	for _, secret := range secrets.Items {
		if slices.ContainsFunc(pods.Items, uses(secret.Name)) {
			continue
		}
		err := env.Client.Delete(ctx, &secret, client.Preconditions{UID: &secret.UID, ResourceVersion: &secret.ResourceVersion})
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

func useSilently(ctx context.Context, env *harness.Env) error {
	if err := env.Client.Get(ctx, client.ObjectKeyFromObject(token()), &corev1.Secret{}); err != nil {
		return err
	}
	return env.Client.Create(ctx, user())
}

func useAndAnnounce(ctx context.Context, env *harness.Env) error {
	pod, secret := user(), token()
	if err := env.Client.Create(ctx, pod); err != nil {
		return err
	}
	announced := corev1ac.Secret(secret.Name, secret.Namespace).WithData(secret.Data).
		WithAnnotations(map[string]string{"collector.example/last-user": pod.Name})
	return env.Client.Apply(ctx, announced, client.FieldOwner("user"), client.ForceOwnership)
}

func sparesSecretsInUse(run *harness.Run) error {
	var pods corev1.PodList
	if err := run.List(&pods); err != nil {
		return err
	}
	started := map[string]bool{}
	for _, call := range run.Calls() {
		for _, change := range call.Changes {
			if change.Object.Kind == "Pod" {
				started[change.Object.Name] = true
			} else if call.Actor == reports.Subject && change.After == nil {
				for _, pod := range pods.Items {
					if started[pod.Name] && uses(change.Object.Name)(pod) {
						return fmt.Errorf("the Pod %s has lost its Secret %s", pod.Name, change.Object.Name)
					}
				}
			}
		}
	}
	return nil
}

func uses(secret string) func(corev1.Pod) bool {
	return func(pod corev1.Pod) bool {
		return slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Secret != nil && v.Secret.SecretName == secret })
	}
}

func token() *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "token"},
		Data:       map[string][]byte{"token": []byte("example")},
	}
}

func user() *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web"},
		Spec: corev1.PodSpec{
			Containers: []corev1.Container{{Name: "web", Image: "web:1"}},
			Volumes: []corev1.Volume{{
				Name:         "token",
				VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: token().Name}},
			}},
		},
	}
}
