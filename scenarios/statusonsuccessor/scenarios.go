// Package statusonsuccessor is the story of a node agent that reports a Pod as failed.
//
// A patch names no UID, so it lands on a new Pod of the same name, which then
// never runs. For a Pod, the fix is to put the UID in the patch: the server refuses
// to change it. From a patch of a custom resource's status the server drops the UID
// unread, so there the fix is an optimistic lock.
//
// Source: https://github.com/kubernetes/kubernetes/pull/86320
package statusonsuccessor

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
	"github.com/racer/racer/scenarios/internal/widget"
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
		custom("custom-uid", "puts the UID in a patch of a custom resource's status, where it is ignored", func(read *widget.Widget) client.Patch {
			read.UID = "" // So that the patch carries the UID.
			return client.MergeFrom(read)
		}, reports.WroteReplacement),
		custom("custom-locked", "the same patch with an optimistic lock", func(read *widget.Widget) client.Patch {
			return client.MergeFromWithOptions(read, client.MergeFromWithOptimisticLock{})
		}),
	}
}

func custom(name, description string, patchFrom func(*widget.Widget) client.Patch, expect ...reports.Kind) harness.Scenario {
	given := widget.New("web", widget.Spec{})
	return harness.Scenario{
		Name:        "status-on-successor/" + name,
		Description: description,
		Scheme:      widget.Scheme(),
		CRDs:        widget.CRDs(),
		Given:       []client.Object{given},
		SubjectOnly: []harness.Selector{{Kind: "Widget", Fields: []string{"status"}}},
		Subject: func(ctx context.Context, env *harness.Env) error {
			var read widget.Widget
			if err := env.Client.Get(ctx, client.ObjectKeyFromObject(given), &read); err != nil {
				return client.IgnoreNotFound(err)
			}
			changed := read.DeepCopy()
			meta.SetStatusCondition(&changed.Status.Conditions, metav1.Condition{Type: "Failed", Status: metav1.ConditionTrue, Reason: "Probed"})
			return client.IgnoreNotFound(env.Client.Status().Patch(ctx, changed, patchFrom(&read)))
		},
		Expect: expect,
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
