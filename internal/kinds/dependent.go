package kinds

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// dependentDefaults are those that a table of constants cannot hold: their
// value, or whether there is one, depends on another field or on where the type stands.
var dependentDefaults = map[reflect.Type]func(reflect.Value){}

func dependent[T any](fill func(*T)) {
	dependentDefaults[reflect.TypeFor[T]()] = func(value reflect.Value) { fill(value.Addr().Interface().(*T)) }
}

func init() {
	dependent(defaultPod)
	dependent(func(spec *corev1.PodSpec) {
		spec.ServiceAccountName = cmp.Or(spec.ServiceAccountName, spec.DeprecatedServiceAccount) //nolint:staticcheck // A server keeps both.
		spec.DeprecatedServiceAccount = spec.ServiceAccountName                                  //nolint:staticcheck // The same.
	})
	dependent(func(c *corev1.Container) { c.ImagePullPolicy = cmp.Or(c.ImagePullPolicy, pullPolicy(c.Image)) })
	dependent(func(v *corev1.VolumeSource) {
		if *v == (corev1.VolumeSource{}) {
			v.EmptyDir = &corev1.EmptyDirVolumeSource{}
		}
	})
	dependent(defaultReplicationController)
	dependent(defaultService)
	dependent(defaultNode)
	dependent(func(s *appsv1.DeploymentStrategy) {
		if s.Type == appsv1.RollingUpdateDeploymentStrategyType {
			fill(&s.RollingUpdate, appsv1.RollingUpdateDeployment{})
		}
	})
	dependent(func(s *appsv1.DaemonSetUpdateStrategy) {
		if s.Type == appsv1.RollingUpdateDaemonSetStrategyType {
			fill(&s.RollingUpdate, appsv1.RollingUpdateDaemonSet{})
		}
	})
	dependent(defaultStatefulSet)
	dependent(defaultJob)
	dependent(defaultAutoscaling)
	dependent(func(spec *networkingv1.NetworkPolicySpec) {
		if len(spec.PolicyTypes) > 0 {
			return
		}
		spec.PolicyTypes = []networkingv1.PolicyType{networkingv1.PolicyTypeIngress}
		if len(spec.Egress) > 0 {
			spec.PolicyTypes = append(spec.PolicyTypes, networkingv1.PolicyTypeEgress)
		}
	})
	dependent(func(s *rbacv1.Subject) {
		if s.Kind == rbacv1.UserKind || s.Kind == rbacv1.GroupKind {
			s.APIGroup = cmp.Or(s.APIGroup, rbacv1.GroupName)
		}
	})
}

// fill gives an optional field a value if it has none.
func fill[T any](field **T, value T) {
	if *field == nil {
		*field = new(value)
	}
}

// pullPolicy pulls every time only if the image can change: its tag is latest, or it has neither tag nor digest.
func pullPolicy(image string) corev1.PullPolicy {
	name, _, pinned := strings.Cut(image, "@")
	_, tag, _ := strings.Cut(name[strings.LastIndex(name, "/")+1:], ":")
	if tag == "latest" || tag == "" && !pinned && image != "" {
		return corev1.PullAlways
	}
	return corev1.PullIfNotPresent
}

// defaultPod adds what a pod gets and a template does not.
func defaultPod(pod *corev1.Pod) {
	fill(&pod.Spec.EnableServiceLinks, corev1.DefaultEnableServiceLinks)
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			c := &containers[i]
			if len(c.Resources.Limits) > 0 {
				requests := c.Resources.Limits.DeepCopy()
				maps.Copy(requests, c.Resources.Requests)
				c.Resources.Requests = requests
			}
			for j, port := range c.Ports {
				if pod.Spec.HostNetwork && port.HostPort == 0 {
					c.Ports[j].HostPort = port.ContainerPort
				}
			}
		}
	}
}

func defaultReplicationController(rc *corev1.ReplicationController) {
	if rc.Spec.Template == nil {
		return
	}
	inherit(&rc.Spec.Selector, rc.Spec.Template.Labels)
	inherit(&rc.Labels, rc.Spec.Template.Labels)
}

func inherit(labels *map[string]string, from map[string]string) {
	if len(*labels) == 0 && len(from) > 0 {
		*labels = maps.Clone(from)
	}
}

// ReachableFromOutside reports whether a Service takes traffic from outside the cluster.
func ReachableFromOutside(spec *corev1.ServiceSpec) bool {
	return spec.Type == corev1.ServiceTypeNodePort || spec.Type == corev1.ServiceTypeLoadBalancer ||
		spec.Type == corev1.ServiceTypeClusterIP && len(spec.ExternalIPs) > 0
}

func defaultService(service *corev1.Service) {
	spec := &service.Spec
	spec.Type = cmp.Or(spec.Type, corev1.ServiceTypeClusterIP) // The constants of the spec come only after this.
	for i, port := range spec.Ports {
		if port.TargetPort == intstr.FromInt32(0) || port.TargetPort == intstr.FromString("") {
			spec.Ports[i].TargetPort = intstr.FromInt32(port.Port)
		}
	}
	if spec.SessionAffinity == corev1.ServiceAffinityClientIP {
		fill(&spec.SessionAffinityConfig, corev1.SessionAffinityConfig{})
	} else {
		spec.SessionAffinityConfig = nil
	}
	if ReachableFromOutside(spec) {
		spec.ExternalTrafficPolicy = cmp.Or(spec.ExternalTrafficPolicy, corev1.ServiceExternalTrafficPolicyCluster)
	}
	if spec.Type != corev1.ServiceTypeExternalName {
		fill(&spec.InternalTrafficPolicy, corev1.ServiceInternalTrafficPolicyCluster)
	}
	if spec.Type != corev1.ServiceTypeLoadBalancer {
		return
	}
	fill(&spec.AllocateLoadBalancerNodePorts, true)
	for i, ingress := range service.Status.LoadBalancer.Ingress {
		if ingress.IP != "" {
			fill(&service.Status.LoadBalancer.Ingress[i].IPMode, corev1.LoadBalancerIPModeVIP)
		}
	}
}

func defaultNode(node *corev1.Node) {
	switch spec := &node.Spec; {
	case spec.PodCIDR == "" && len(spec.PodCIDRs) > 0:
		spec.PodCIDR = spec.PodCIDRs[0]
	case spec.PodCIDR != "" && slices.Index(spec.PodCIDRs, spec.PodCIDR) != 0:
		spec.PodCIDRs = []string{spec.PodCIDR}
	}
	if node.Status.Allocatable == nil {
		node.Status.Allocatable = node.Status.Capacity.DeepCopy()
	}
}

func defaultStatefulSet(spec *appsv1.StatefulSetSpec) {
	// A strategy that names its type gets no partition, unless it has a rollingUpdate.
	if spec.UpdateStrategy.Type == "" {
		fill(&spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
	}
	for i := range spec.VolumeClaimTemplates {
		spec.VolumeClaimTemplates[i].TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "PersistentVolumeClaim"}
	}
}

// defaultJob adds what a Job gets and a CronJob's template does not.
func defaultJob(job *batchv1.Job) {
	spec := &job.Spec
	if spec.Parallelism == nil {
		fill(&spec.Completions, 1)
	}
	fill(&spec.Parallelism, 1)
	if spec.BackoffLimitPerIndex != nil {
		fill(&spec.BackoffLimit, 1<<31-1)
	}
	fill(&spec.BackoffLimit, 6)
	if spec.PodFailurePolicy != nil {
		fill(&spec.PodReplacementPolicy, batchv1.Failed)
	}
	fill(&spec.PodReplacementPolicy, batchv1.TerminatingOrFailed)
	fill(&spec.CompletionMode, batchv1.NonIndexedCompletion)
	fill(&spec.Suspend, false)
	fill(&spec.ManualSelector, false)
	// A server shares the map, so that the Job also gets the labels that its template is given on creation.
	if len(job.Labels) == 0 && spec.Template.Labels != nil {
		job.Labels = spec.Template.Labels
	}
}

// defaultAutoscaling completes the rules that were given in part.
func defaultAutoscaling(behavior *autoscalingv2.HorizontalPodAutoscalerBehavior) {
	const pods, percent = autoscalingv2.PodsScalingPolicy, autoscalingv2.PercentScalingPolicy
	fill(&behavior.ScaleUp.StabilizationWindowSeconds, 0)
	if behavior.ScaleUp.Policies == nil {
		behavior.ScaleUp.Policies = []autoscalingv2.HPAScalingPolicy{{Type: pods, Value: 4, PeriodSeconds: 15}, {Type: percent, Value: 100, PeriodSeconds: 15}}
	}
	if behavior.ScaleDown.Policies == nil {
		behavior.ScaleDown.Policies = []autoscalingv2.HPAScalingPolicy{{Type: percent, Value: 100, PeriodSeconds: 15}}
	}
}
