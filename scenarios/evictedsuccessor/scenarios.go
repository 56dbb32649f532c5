// Package evictedsuccessor is the story of an eviction that hits the next Pod of that name.
//
// A node is being drained. One of its Pods goes and comes back on another node,
// and the eviction, which names only the Pod, removes the new one. The fix is the
// UID as a precondition.
//
// Source: https://github.com/kubernetes-sigs/karpenter/pull/998
package evictedsuccessor

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// Scenarios returns the flawed drainer and the fixed one.
func Scenarios() []harness.Scenario {
	return []harness.Scenario{
		scenario("by-name", "evicts the Pods of a node by name", drainer{}, reports.DeletedReplacement),
		scenario("by-uid", "evicts them with the UID as a precondition", drainer{sendsUID: true}),
	}
}

const node = "retiring"

type drainer struct{ sendsUID bool }

func scenario(name, description string, d drainer, expect ...reports.Kind) harness.Scenario {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "db-0"},
		Spec:       corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: "db", Image: "db:1"}}},
		Status:     corev1.PodStatus{Phase: corev1.PodRunning},
	}
	return harness.Scenario{Name: "evicted-successor/" + name, Description: description, Expect: expect, Given: []client.Object{pod}, Subject: d.drain}
}

func (d drainer) drain(ctx context.Context, env *harness.Env) error {
	var pods corev1.PodList
	if err := env.Client.List(ctx, &pods, client.MatchingFields{"spec.nodeName": node}); err != nil {
		return err
	}
	for _, pod := range pods.Items {
		eviction := &policyv1.Eviction{}
		if d.sendsUID {
			eviction.DeleteOptions = metav1.NewPreconditionDeleteOptions(string(pod.UID))
		}
		if err := env.Client.SubResource("eviction").Create(ctx, &pod, eviction); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
