// Package ownerbyname is the story of a controller that deletes the Job which
// owns a finished workload.
//
// It takes only the name from the owner reference, and so deletes a new Job of
// that name on account of the old one's workload. The fix is to send the
// reference's UID as a precondition.
//
// Source: https://github.com/kubernetes-sigs/kueue/pull/14831
package ownerbyname

import (
	"context"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
	"github.com/racer/racer/scenarios/internal/widget"
)

// Scenarios returns the story's subjects.
func Scenarios() []harness.Scenario {
	return []harness.Scenario{
		scenario("by-name", "deletes a child's owner by its name",
			func(*metav1.OwnerReference) client.Preconditions { return client.Preconditions{} },
			reports.DeletedReplacement),
		scenario("uid", "deletes the owner with the UID from the owner reference",
			func(owner *metav1.OwnerReference) client.Preconditions { return client.Preconditions{UID: &owner.UID} }),
	}
}

func scenario(name, description string, guard func(*metav1.OwnerReference) client.Preconditions, expect ...reports.Kind) harness.Scenario {
	job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "train"}}
	job.Spec.Template.Spec = corev1.PodSpec{
		RestartPolicy: corev1.RestartPolicyNever,
		Containers:    []corev1.Container{{Name: "train", Image: "train:1"}},
	}
	workload := widget.New("workload", widget.Spec{})
	workload.OwnerReferences = []metav1.OwnerReference{{APIVersion: "batch/v1", Kind: "Job", Name: job.Name, Controller: new(true)}}
	return harness.Scenario{
		Name:        "owner-by-name/" + name,
		Description: description,
		Scheme:      widget.Scheme(),
		CRDs:        widget.CRDs(),
		Given:       []client.Object{job, workload},
		Subject: func(ctx context.Context, env *harness.Env) error {
			var finished widget.Widget
			if err := env.Client.Get(ctx, client.ObjectKeyFromObject(workload), &finished); err != nil {
				return client.IgnoreNotFound(err)
			}
			owner := metav1.GetControllerOf(&finished)
			if owner == nil || owner.Kind != "Job" {
				return nil
			}
			named := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: finished.Namespace, Name: owner.Name}}
			err := env.Client.Delete(ctx, named, guard(owner), client.PropagationPolicy(metav1.DeletePropagationBackground))
			if apierrors.IsConflict(err) {
				// Another UID has the name, so the owner is gone.
				return nil
			}
			return client.IgnoreNotFound(err)
		},
		Expect: expect,
	}
}
