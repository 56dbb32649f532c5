package merging

import (
	"slices"

	"github.com/racer/racer/internal/kubeversion"
)

// What k8s.io/api says only in comments, where reflection cannot see it. A
// field is named by its Go type and its JSON name.
var (
	// listKeys are the keyed lists, and with no keys the sets, that the struct tags miss or get wrong.
	listKeys = map[string][]string{
		"Container.ports":                         {"containerPort", "protocol"},
		"EphemeralContainerCommon.ports":          {"containerPort", "protocol"},
		"PodSpec.topologySpreadConstraints":       {"topologyKey", "whenUnsatisfiable"},
		"PodStatus.extraNodeAllocatableResources": {"containerName"},
		"PodStatus.volumeHealth":                  {"name"},
		"PodVolumeHealth.healthConditions":        {"status", "reason"},
		"ResourceRequirements.claims":             {"name"},
		"ResourceStatus.resources":                {"resourceID"},
		"ServiceSpec.ports":                       {"port", "protocol"},
		"VolumeHealthStatus.healthConditions":     {"status", "reason"},

		"ContainerRestartRuleOnExitCodes.values":          nil,
		"NodeAllocatableResourceClaimStatus.containers":   nil,
		"NodePodPreemptionPolicy.disableResizePreemption": nil,
		"PodFailurePolicyOnExitCodesRequirement.values":   nil,
		"UncountedTerminatedPods.failed":                  nil,
		"UncountedTerminatedPods.succeeded":               nil,
		"VolumeMount.bindMountOptions":                    nil,
	}
	keyDefaults = map[string]string{"ContainerPort.protocol": "TCP", "ServicePort.protocol": "TCP", "LocalObjectReference.name": ""}
	// atomicLists are merged by a strategic patch but not by apply.
	atomicLists   = []string{"JobStatus.conditions", "PodStatus.hostIPs"}
	atomicStructs = []string{
		"ConfigMapKeySelector", "EndpointAddress", "EndpointPort", "EvictionResponder", "FileKeySelector", "LabelSelector",
		"LocalObjectReference", "NodeSelector", "NodeSelectorTerm", "ObjectFieldSelector", "ObjectReference", "OwnerReference",
		"ResourceFieldSelector", "RoleRef", "ScopeSelector", "SecretKeySelector", "SecretReference", "ServiceBackendPort",
		"Subject", "TypedLocalObjectReference",
	}
	atomicMaps = []string{"PodSpec.nodeSelector", "ReplicationControllerSpec.selector", "ServiceSpec.selector"}
	// granularFields hold a struct that is atomic everywhere else.
	granularFields = []string{"PersistentVolumeSpec.claimRef"}
)

func isAtomicStruct(name string) bool {
	return slices.Contains(atomicStructs, name) || name == "EventSeries" && kubeversion.EventSeriesIsAtomic
}
