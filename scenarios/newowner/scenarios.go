// Package newowner is the story of a collector that deletes a Pod whose owners are gone.
//
// While it looks for the old owner, a new one adopts the Pod. The UID stays the
// same, so a UID precondition does not help. The fix is to send the
// resourceVersion too.
//
// Source: https://github.com/kubernetes/kubernetes/pull/132632
package newowner

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// Scenarios returns the story's subjects.
func Scenarios() []harness.Scenario {
	return []harness.Scenario{
		scenario("uid", "finds a Pod's owner gone, and deletes the Pod with its UID",
			func(pod *corev1.Pod) client.Preconditions { return client.Preconditions{UID: &pod.UID} },
			reports.DeletedUnowned),
		scenario("uid-and-version", "sends the resourceVersion too", func(pod *corev1.Pod) client.Preconditions {
			return client.Preconditions{UID: &pod.UID, ResourceVersion: &pod.ResourceVersion}
		}),
	}
}

func scenario(name, description string, guard func(*corev1.Pod) client.Preconditions, expect ...reports.Kind) harness.Scenario {
	given := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web", OwnerReferences: []metav1.OwnerReference{{
			APIVersion: "apps/v1", Kind: "ReplicaSet", Name: "gone", UID: "00000000-0000-0000-0000-000000000001",
		}}},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: "web:1"}}},
	}
	return harness.Scenario{
		Name:        "new-owner/" + name,
		Description: description,
		Given:       []client.Object{given},
		Subject: func(ctx context.Context, env *harness.Env) error {
			var pod corev1.Pod
			if err := env.Client.Get(ctx, client.ObjectKeyFromObject(given), &pod); err != nil {
				return client.IgnoreNotFound(err)
			}
			if garbage, err := ownersAreGone(ctx, env.Client, &pod); !garbage {
				return err
			}
			return client.IgnoreNotFound(env.Client.Delete(ctx, &pod, guard(&pod)))
		},
		Expect: expect,
	}
}

func ownersAreGone(ctx context.Context, c client.Reader, pod *corev1.Pod) (bool, error) {
	for _, ref := range pod.OwnerReferences {
		owner := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: ref.APIVersion, Kind: ref.Kind}}
		err := c.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: ref.Name}, owner)
		if !apierrors.IsNotFound(err) && (err != nil || owner.UID == ref.UID) {
			return false, err
		}
	}
	return len(pod.OwnerReferences) > 0, nil
}
