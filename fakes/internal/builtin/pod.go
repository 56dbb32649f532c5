package builtin

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/racer/racer/fakes/internal/stamp"
)

var priorityClassView = readOnlyView[schedulingv1.PriorityClass]("priorityclasses")

// builtInPriorities are those of the classes that a real server starts with.
var builtInPriorities = map[string]int32{"system-cluster-critical": 2_000_000_000, "system-node-critical": 2_000_001_000}

// startPod does what a real server's strategy and its default admission plugins do to a new pod.
func startPod(ctx context.Context, object runtime.Object) {
	pod := object.(*corev1.Pod)
	pod.Status.Phase, pod.Status.QOSClass = corev1.PodPending, qualityOfService(pod)
	if len(pod.Spec.SchedulingGates) > 0 {
		pod.Status.Conditions = []corev1.PodCondition{{
			Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonSchedulingGated,
			Message: "Scheduling is blocked due to non-empty scheduling gates", LastTransitionTime: stamp.Now(ctx),
		}}
	}
	tolerateNodeTrouble(pod)
	priority, preemption := builtInPriorities[pod.Spec.PriorityClassName], corev1.PreemptLowerPriority
	for _, class := range stored[*schedulingv1.PriorityClass](ctx, priorityClassView, "") {
		if class.Name == pod.Spec.PriorityClassName || class.GlobalDefault && pod.Spec.PriorityClassName == "" {
			pod.Spec.PriorityClassName, priority, preemption = class.Name, class.Value, ptr.Deref(class.PreemptionPolicy, preemption)
		}
	}
	keepIfUnset(&pod.Spec.Priority, &priority)
	keepIfUnset(&pod.Spec.PreemptionPolicy, &preemption)
}

// updatePod puts back what admission added, so that an update need not carry it.
func updatePod(_ context.Context, object, old runtime.Object) {
	pod, was := object.(*corev1.Pod), old.(*corev1.Pod)
	tolerateNodeTrouble(pod)
	keepIfUnset(&pod.Spec.Priority, was.Spec.Priority)
	keepIfUnset(&pod.Spec.PreemptionPolicy, was.Spec.PreemptionPolicy)
}

func keepIfUnset[T comparable](field *T, value T) {
	var unset T
	if *field == unset {
		*field = value
	}
}

// tolerateNodeTrouble lets a pod stay for five minutes on a node that has failed.
func tolerateNodeTrouble(pod *corev1.Pod) {
	for _, taint := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		if !slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool {
			return (t.Key == taint || t.Key == "") && (t.Effect == corev1.TaintEffectNoExecute || t.Effect == "")
		}) {
			pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{
				Key: taint, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(300)),
			})
		}
	}
}

func qualityOfService(pod *corev1.Pod) corev1.PodQOSClass {
	asks, exact := false, true
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			request, limit := c.Resources.Requests[name], c.Resources.Limits[name]
			asks = asks || !request.IsZero() || !limit.IsZero()
			exact = exact && !limit.IsZero() && limit.Cmp(request) == 0
		}
	}
	switch {
	case !asks:
		return corev1.PodQOSBestEffort
	case exact:
		return corev1.PodQOSGuaranteed
	}
	return corev1.PodQOSBurstable
}

// gracePeriod is how long a deleted pod waits for its kubelet, if it has one.
func gracePeriod(pod *corev1.Pod, options *metav1.DeleteOptions) int64 {
	if pod.Spec.NodeName == "" || pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded {
		return 0
	}
	period := ptr.Deref(options.GracePeriodSeconds, ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds))
	if period < 0 {
		return 1
	}
	return period
}
