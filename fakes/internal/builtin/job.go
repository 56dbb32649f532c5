package builtin

import (
	"context"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
)

// startJob ties a Job's pods to it by its UID, unless it brings a selector of its own.
func startJob(_ context.Context, object runtime.Object) {
	job := object.(*batchv1.Job)
	if ptr.Deref(job.Spec.ManualSelector, false) {
		return
	}
	// A real server refuses other values than these. The fake replaces them, so that a Job can be given as a cluster printed it.
	uid := string(job.UID)
	for label, value := range map[string]string{batchv1.JobNameLabel: job.Name, "job-name": job.Name, batchv1.ControllerUidLabel: uid, "controller-uid": uid} {
		metav1.SetMetaDataLabel(&job.Spec.Template.ObjectMeta, label, value)
	}
	keepIfUnset(&job.Spec.Selector, &metav1.LabelSelector{})
	job.Spec.Selector = metav1.CloneSelectorAndAddLabel(job.Spec.Selector, batchv1.ControllerUidLabel, uid)
	if _, old := job.Spec.Selector.MatchLabels["controller-uid"]; old {
		job.Spec.Selector.MatchLabels["controller-uid"] = uid
	}
}
