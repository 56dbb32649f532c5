package kinds

import (
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
)

// An excuse reports whether a server allows this change to a field that it otherwise keeps.
type excuse func(now, was runtime.Object) bool

func when[T runtime.Object](allowed func(now, was T) bool) excuse {
	return func(now, was runtime.Object) bool { return allowed(now.(T), was.(T)) }
}

// excuses are by kind and path, as the rules are.
var excuses = map[string]map[string]excuse{
	"Pod": {
		"spec.containers": when(func(now, was *corev1.Pod) bool { return sameButImages(now.Spec.Containers, was.Spec.Containers) }),
		"spec.initContainers": when(func(now, was *corev1.Pod) bool {
			return sameButImages(now.Spec.InitContainers, was.Spec.InitContainers)
		}),
		"spec.activeDeadlineSeconds": when(deadlineIsNoLater),
		"spec.tolerations":           when(keepsTolerations),
		"spec.schedulingGates":       when(addsNoGate),
		"spec.nodeSelector":          when(narrowsNodesWhileGated),
		"spec.affinity":              when(func(_, was *corev1.Pod) bool { return len(was.Spec.SchedulingGates) > 0 }),
	},
	"PersistentVolumeClaim": {
		"spec.resources":                 when(resizesWhileBound),
		"spec.volumeAttributesClassName": when(func(_, was *corev1.PersistentVolumeClaim) bool { return was.Status.Phase == corev1.ClaimBound }),
	},
	"Service": {
		"spec.clusterIP": when(func(now, was *corev1.Service) bool {
			return now.Spec.Type == corev1.ServiceTypeExternalName || was.Spec.Type == corev1.ServiceTypeExternalName
		}),
		"spec.loadBalancerClass":   when(func(now, was *corev1.Service) bool { return now.Spec.Type != was.Spec.Type }),
		"spec.healthCheckNodePort": when(func(now, was *corev1.Service) bool { return !HasHealthCheck(&now.Spec) || !HasHealthCheck(&was.Spec) }),
	},
	"Job.batch": {
		"spec.template": when(steersUnstartedJob),
		"spec.completions": when(func(now, _ *batchv1.Job) bool {
			return ptr.Deref(now.Spec.CompletionMode, "") == batchv1.IndexedCompletion && ptr.Equal(now.Spec.Completions, now.Spec.Parallelism)
		}),
	},
}

// HasHealthCheck reports whether a Service needs a node port for its load balancer's health checks.
func HasHealthCheck(spec *corev1.ServiceSpec) bool {
	return spec.Type == corev1.ServiceTypeLoadBalancer && spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal
}

func sameButImages(now, was []corev1.Container) bool {
	return slices.EqualFunc(now, was, func(a, b corev1.Container) bool {
		a.Image = b.Image
		return equality.Semantic.DeepEqual(a, b)
	})
}

func deadlineIsNoLater(now, was *corev1.Pod) bool {
	deadline := now.Spec.ActiveDeadlineSeconds
	return deadline != nil && *deadline <= ptr.Deref(was.Spec.ActiveDeadlineSeconds, *deadline)
}

func keepsTolerations(now, was *corev1.Pod) bool {
	for _, old := range was.Spec.Tolerations {
		if !slices.ContainsFunc(now.Spec.Tolerations, func(t corev1.Toleration) bool { return t.MatchToleration(&old) }) {
			return false
		}
	}
	return true
}

func addsNoGate(now, was *corev1.Pod) bool {
	return !slices.ContainsFunc(now.Spec.SchedulingGates, func(gate corev1.PodSchedulingGate) bool {
		return !slices.Contains(was.Spec.SchedulingGates, gate)
	})
}

func narrowsNodesWhileGated(now, was *corev1.Pod) bool {
	for key, value := range was.Spec.NodeSelector {
		if kept, ok := now.Spec.NodeSelector[key]; !ok || kept != value {
			return false
		}
	}
	return len(was.Spec.SchedulingGates) > 0
}

// resizesWhileBound lets a request grow, or shrink to more than the volume has.
func resizesWhileBound(now, was *corev1.PersistentVolumeClaim) bool {
	size := now.Spec.Resources.Requests.Storage()
	return was.Status.Phase == corev1.ClaimBound && equality.Semantic.DeepEqual(now.Spec.Resources.Limits, was.Spec.Resources.Limits) &&
		(size.Cmp(*was.Spec.Resources.Requests.Storage()) > 0 || size.Cmp(*was.Status.Capacity.Storage()) > 0)
}

// steersUnstartedJob lets a queue decide where the pods of a suspended Job will run.
func steersUnstartedJob(now, was *batchv1.Job) bool {
	spec, old := now.Spec.Template.Spec, was.Spec.Template.Spec
	spec.NodeSelector, spec.Affinity, spec.Tolerations, spec.SchedulingGates = old.NodeSelector, old.Affinity, old.Tolerations, old.SchedulingGates
	return ptr.Deref(was.Spec.Suspend, false) && was.Status.StartTime == nil && equality.Semantic.DeepEqual(spec, old)
}
