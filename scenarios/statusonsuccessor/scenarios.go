// Package statusonsuccessor is the story of a node agent that reports a Pod as failed.
//
// A patch names no UID, so it lands on a new Pod of the same name, which then
// never runs. The fix is to put the UID in the patch: the server refuses to
// change it.
//
// Source: https://github.com/kubernetes/kubernetes/pull/86320
package statusonsuccessor

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// Scenarios returns the story's subjects.
func Scenarios() []harness.Scenario {
	return []harness.Scenario{
		scenario("by-name", "reads a Pod, and patches the status of whatever has its name", func(*corev1.Pod) []byte {
			return []byte(`{"status": {"phase": "Failed"}}`)
		}, reports.WroteReplacement),
		scenario("uid", "puts the UID that it read in the patch", func(pod *corev1.Pod) []byte {
			return fmt.Appendf(nil, `{"metadata": {"uid": %q}, "status": {"phase": "Failed"}}`, pod.UID)
		}),
	}
}

func scenario(name, description string, patch func(*corev1.Pod) []byte, expect ...reports.Kind) harness.Scenario {
	return harness.Scenario{
		Name:        "status-on-successor/" + name,
		Description: description,
		Given: []client.Object{&corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web-0"},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: "web:1"}}},
			Status:     corev1.PodStatus{Phase: corev1.PodRunning},
		}},
		Subject: func(ctx context.Context, env *harness.Env) error {
			pods := env.Clientset.CoreV1().Pods("default")
			pod, err := pods.Get(ctx, "web-0", metav1.GetOptions{})
			if err == nil && pod.Status.Phase == corev1.PodRunning {
				_, err = pods.Patch(ctx, pod.Name, types.StrategicMergePatchType, patch(pod), metav1.PatchOptions{}, "status")
			}
			return client.IgnoreNotFound(err)
		},
		Expect: expect,
	}
}
