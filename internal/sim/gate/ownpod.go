package gate

import (
	"net/http"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/terms"
)

// Workload is the Deployment, StatefulSet or DaemonSet that an operator is installed as.
type Workload struct {
	Kind, Name string
	Template   corev1.PodTemplateSpec
}

// ownPods holds the pods and workloads that a run's processes have looked themselves up in. The cluster stores none of them.
type ownPods struct{ shown sync.Map }

// IsOwnPod reports whether a process was shown that object as its own pod or workload. It outlives the run, and so do its dependents.
func (r *Run) IsOwnPod(ref kube.Ref) bool {
	_, shown := r.ownPods.shown.Load(ref)
	return shown
}

// serveOwnPod answers a controller that looks up its pod, or that pod's owner: to own a lock or a Service, or to learn of its image.
func (r *Run) serveOwnPod(q *Request, traits Traits) (reply kube.Reply, own bool) {
	pod, workload := ownPod(traits)
	isPod := q.target == traits.Pod
	isWorkload := workload != nil && q.target == kube.Ref{Group: appsv1.GroupName, Kind: workload.Kind, Namespace: workload.Namespace, Name: workload.Name}
	if q.Verb != terms.Get || q.Subresource != "" || !isPod && !isWorkload || r.stores(q.target) {
		return reply, false
	}
	r.ownPods.shown.Store(q.target, true)
	if isPod {
		return kube.JSONReply(http.StatusOK, pod), true
	}
	return kube.JSONReply(http.StatusOK, workload), true
}

// ownPod returns the pod, and its owner if that is known. A Deployment has all the fields that the three kinds share.
func ownPod(traits Traits) (*corev1.Pod, *appsv1.Deployment) {
	pod := &corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: podKind.Kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: traits.Pod.Namespace, Name: traits.Pod.Name, UID: "00000000-0000-4000-8000-000000000000"},
		Status:     corev1.PodStatus{Phase: corev1.PodRunning},
	}
	w := traits.Workload
	if w == nil {
		return pod, nil
	}
	workload := &appsv1.Deployment{
		TypeMeta:   metav1.TypeMeta{APIVersion: appsv1.SchemeGroupVersion.String(), Kind: w.Kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: w.Name, UID: "00000000-0000-4000-8000-000000000001"},
		Spec:       appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: w.Template.Labels}, Template: w.Template},
	}
	pod.Labels, pod.Annotations, pod.Spec = w.Template.Labels, w.Template.Annotations, w.Template.Spec
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(workload, workload.GroupVersionKind())}
	return pod, workload
}
