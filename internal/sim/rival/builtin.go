package rival

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kinds"
	"github.com/racer/racer/internal/kube"
)

// The fake validates little of built-in kinds, so the rival has to know by itself what a real
// server would refuse. The tables name a member: a Go type and one of its JSON fields.

// leftAlone are the members that can change, but not by themselves: the server
// sets them, they must agree with another field, or they allow hardly any other value.
var leftAlone = []string{
	"ConfigMap.immutable", "Secret.immutable", "Namespace.spec", "Namespace.status",
	"CrossVersionObjectReference.apiVersion", "JobSpec.manualSelector", "ObjectFieldSelector.apiVersion",
	"ObjectFieldSelector.fieldPath", "PodSpec.serviceAccount", "PodStatus.hostIPs", "PodStatus.podIPs", "PodStatus.qosClass",
	"Probe.successThreshold", "ResourceFieldSelector.resource", "RollingUpdateDaemonSet.maxSurge",
	"SecurityContext.privileged", "ServicePort.nodePort", "Subject.apiGroup", "Subject.kind",
}

// formatted lists values for the members whose text has a grammar.
var formatted = map[string][]string{
	"CronJobSpec.schedule": {"1 1 * * *", "2 2 * * *", "3 3 * * *"},
	"CronJobSpec.timeZone": {"Etc/UTC", "Europe/Paris", "Asia/Tokyo"},
	"IPBlock.cidr":         {"0.0.0.0/0"},
}

// capped is the member whose values can safely only go down, since a limit may lie just above them.
const capped = "ResourceRequirements.requests"

// enums lists, by Go type, the values that can replace one another with no
// other change. A named string type that is not here is left alone.
var enums = map[string][]string{
	"ConditionStatus":               {"True", "False"},
	"PodPhase":                      {"Running", "Pending"},
	"PersistentVolumeClaimPhase":    {"Bound", "Pending"},
	"PersistentVolumePhase":         {"Bound", "Available"},
	"PersistentVolumeReclaimPolicy": {"Retain", "Delete"},
	"PullPolicy":                    {"Always", "IfNotPresent", "Never"},
	"ConcurrencyPolicy":             {"Forbid", "Allow", "Replace"},
}

// validWhenBare are the built-in kinds that need nothing but a name.
var validWhenBare = []string{
	"ConfigMap", "Secret", "ServiceAccount", "Namespace", "Lease.coordination.k8s.io",
	"Role.rbac.authorization.k8s.io", "ClusterRole.rbac.authorization.k8s.io",
}

// isFixed reports whether a real server would refuse, or undo, any change of the field alone.
func (s *site) isFixed(path fieldpath.Path) bool {
	field := s.shape
	for i := range path {
		field = field.at(path[i : i+1])
		if slices.Contains(leftAlone, field.member) {
			return true
		}
	}
	switch kube.KindOf(s.ref) {
	case kube.CRDKind:
		return !path.Below("metadata")
	case kube.NamespaceKind:
		return path.Below("metadata", "labels", corev1.LabelMetadataName)
	}
	return kinds.Immutable(s.state, path) && (!path.Below("spec", "resources", "requests", "storage") || !s.isExpandable())
}

// isExpandable reports whether the object is a bound claim whose class lets it grow.
func (s *site) isExpandable() bool {
	phase, _, _ := unstructured.NestedString(s.state.Object, "status", "phase")
	name, _, _ := unstructured.NestedString(s.state.Object, "spec", "storageClassName")
	class := s.run.Current(kube.Ref{Group: storagev1.GroupName, Kind: "StorageClass", Name: name})
	return phase == string(corev1.ClaimBound) && class != nil && class.Object["allowVolumeExpansion"] == true
}

// takesEntry reports whether a list stays valid with one more entry that is like the others.
func (s *site) takesEntry(list fieldpath.Path) bool {
	switch s.shape.at(list).member {
	case "Container.volumeMounts", "Container.volumeDevices":
		// It would name a volume that is not there.
		return false
	case "PodSpec.topologySpreadConstraints", "LimitRangeSpec.limits":
		// It would repeat the key of another.
		return false
	case "ServiceSpec.ports", "EndpointSubset.ports":
		// Of several ports, each needs a name.
		return !slices.ContainsFunc(fieldpath.Entries(list.List(s.state.Object)), func(port fieldpath.Segment) bool { return port.Name != "name" })
	}
	return true
}

// isMounted reports whether the list entry is a volume that a container names.
func (s *site) isMounted(list fieldpath.Path, entry fieldpath.Segment) (mounted bool) {
	if s.shape.at(list).member != "PodSpec.volumes" {
		return false
	}
	fieldpath.Walk(s.state.Object, func(path fieldpath.Path, _ any) bool {
		if name := path.Last().Name; name == "volumeMounts" || name == "volumeDevices" {
			mounted = mounted || slices.ContainsFunc(path.List(s.state.Object), func(mount any) bool {
				volume, _ := fieldpath.Of("name").Get(mount)
				return volume == entry.Value
			})
		}
		return !path.Below("metadata")
	})
	return mounted
}

// replicaCounts pairs each count in a workload's status with the one that it cannot exceed, from the smallest up.
var replicaCounts = [][2]string{
	{"availableReplicas", "readyReplicas"}, {"readyReplicas", "replicas"},
	{"updatedReplicas", "replicas"}, {"currentReplicas", "replicas"}, {"fullyLabeledReplicas", "replicas"},
}

// raiseReplicaCounts makes room for a count that the rival has raised.
func raiseReplicaCounts(o *kube.Object) {
	status, _ := o.Object["status"].(map[string]any)
	for _, pair := range replicaCounts {
		part, _ := status[pair[0]].(int64)
		if whole, _ := status[pair[1]].(int64); part > whole {
			status[pair[1]] = part
		}
	}
}
