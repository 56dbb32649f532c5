// Package nolongereligible is the story of an operator that deletes pending
// Pods to hurry an upgrade, since they hold no data yet.
//
// One starts running between the list and the delete. It is the same Pod, so a
// UID precondition does not help. The fix is to send the resourceVersion too.
//
// Source: https://github.com/elastic/cloud-on-k8s/issues/1916
package nolongereligible

import (
	"context"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// Scenarios returns the story's subjects.
func Scenarios() []harness.Scenario {
	return []harness.Scenario{
		scenario("uid", "lists Pods, and deletes the pending ones in parallel with their UIDs",
			func(pod *corev1.Pod) *metav1.Preconditions { return &metav1.Preconditions{UID: &pod.UID} },
			reports.DeletedUnowned),
		scenario("uid-and-version", "sends the resourceVersion too", func(pod *corev1.Pod) *metav1.Preconditions {
			return &metav1.Preconditions{UID: &pod.UID, ResourceVersion: &pod.ResourceVersion}
		}),
	}
}

func scenario(name, description string, guard func(*corev1.Pod) *metav1.Preconditions, expect ...reports.Kind) harness.Scenario {
	return harness.Scenario{
		Name:        "no-longer-eligible/" + name,
		Description: description,
		Given:       []client.Object{pending("data-0"), pending("data-1")},
		Subject: func(ctx context.Context, env *harness.Env) error {
			pods := env.Clientset.CoreV1().Pods("default")
			listed, err := pods.List(ctx, metav1.ListOptions{})
			if err != nil {
				return err
			}
			var deletes errgroup.Group
			for _, pod := range listed.Items {
				if pod.Status.Phase == corev1.PodPending {
					deletes.Go(func() error {
						return client.IgnoreNotFound(pods.Delete(ctx, pod.Name, metav1.DeleteOptions{Preconditions: guard(&pod)}))
					})
				}
			}
			return deletes.Wait()
		},
		Expect: expect,
	}
}

func pending(name string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "data", Image: "data:1"}}},
		Status:     corev1.PodStatus{Phase: corev1.PodPending},
	}
}
