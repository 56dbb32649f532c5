package rival

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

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
	"ObjectFieldSelector.fieldPath", "PodSpec.serviceAccount", "PodStatus.hostIP", "PodStatus.hostIPs", "PodStatus.podIPs", "PodStatus.qosClass",
	"Probe.successThreshold", "ResourceFieldSelector.resource", "RollingUpdateDaemonSet.maxSurge",
	"SecurityContext.privileged", "ServicePort.nodePort", "Subject.apiGroup", "Subject.kind",
	"ReplicationControllerSpec.selector", "ParamKind.apiVersion", "Variable.name",
	"MutatingWebhook.admissionReviewVersions", "ValidatingWebhook.admissionReviewVersions",
	// A server holds a Job's status to the order in which its controller writes it. Only the counts of ended pods can always rise.
	"JobStatus.active", "JobStatus.ready", "JobStatus.terminating", "JobStatus.conditions",
	"JobStatus.completedIndexes", "JobStatus.failedIndexes", "JobStatus.uncountedTerminatedPods",
	// These record a request or an allocation, which is made once.
	"CertificateSigningRequest.spec", "CertificateSigningRequest.status", "CSINode.spec", "IPAddress.spec", "ServiceCIDR.spec",
	"ResourceClaim.spec", "ResourceClaim.status", "ResourceClaimTemplate.spec",
	"ResourceSliceSpec.driver", "ResourceSliceSpec.nodeName", "ResourcePool.name",
}

// EditsContent reports whether the rival edits more of a kind than its metadata. It does
// not where the content defines an API, or is of a built-in one that a server has off by default, so that no test knows its rules.
func EditsContent(kind schema.GroupVersionKind) bool {
	experimental := scheme.Scheme.Recognizes(kind) && strings.HasPrefix(scheme.Scheme.AllKnownTypes()[kind].PkgPath(), apiPackages) &&
		(strings.Contains(kind.Version, "alpha") || strings.Contains(kind.Version, "beta"))
	return !experimental && kind.GroupKind() != kube.CRDKind && kind.Group != "apiregistration.k8s.io"
}

const apiPackages = "k8s.io/api/"

// formatted lists values for the members whose text has a grammar.
var formatted = map[string][]string{
	"CronJobSpec.schedule":    {"1 1 * * *", "2 2 * * *", "3 3 * * *"},
	"CronJobSpec.timeZone":    {"Etc/UTC", "Europe/Paris", "Asia/Tokyo"},
	"MutatingWebhook.name":    {"one.racer.example", "two.racer.example"},
	"ValidatingWebhook.name":  {"one.racer.example", "two.racer.example"},
	"WebhookClientConfig.url": {"https://one.racer.invalid", "https://two.racer.invalid"},
	"IPBlock.cidr":            {"0.0.0.0/0"},
}

// capped is the member whose values can safely only go down, since a limit may lie just above them.
const capped = "ResourceRequirements.requests"

// ceilings holds the greatest values of the numbers that are often at them.
var ceilings = map[string]int64{
	"MutatingWebhook.timeoutSeconds": 30, "ValidatingWebhook.timeoutSeconds": 30, "ClientIPConfig.timeoutSeconds": 86400,
	"FlowSchemaSpec.matchingPrecedence": 10000, "LimitedPriorityLevelConfiguration.lendablePercent": 100,
}

// isCode reports whether the member holds an expression in CEL.
func isCode(member string) bool { return strings.HasSuffix(strings.ToLower(member), "expression") }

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
		if slices.Contains(leftAlone, field.member) || isCode(field.member) {
			return true
		}
	}
	switch {
	case !EditsContent(s.state.GroupVersionKind()):
		return !path.Below("metadata")
	case kube.KindOf(s.ref) == kube.NamespaceKind:
		return path.Below("metadata", "labels", corev1.LabelMetadataName)
	case s.shape.builtIn && len(path) == 5 && path.Below("spec", "template", "metadata", "labels"):
		// A selector that is a plain map can change, but has to match its template.
		if _, asked := fieldpath.Of("spec", "selector", path.Last().Name).Get(s.state.Object); asked {
			return true
		}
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

// bounds pairs each count of a built-in kind with the sibling that it cannot exceed, from the smallest up.
var bounds = [][2]string{
	{"availableReplicas", "readyReplicas"}, {"readyReplicas", "replicas"},
	{"updatedReplicas", "replicas"}, {"currentReplicas", "replicas"}, {"fullyLabeledReplicas", "replicas"},
	{"minReplicas", "maxReplicas"}, {"handSize", "queues"},
}

// raiseBounds makes room for a count that the rival has raised, in the part of the object that it writes.
func raiseBounds(o *kube.Object, root shape, subresource string) {
	part := cmp.Or(subresource, "spec")
	fieldpath.Walk(o.Object, func(path fieldpath.Path, value any) bool {
		if fields, isMap := value.(map[string]any); isMap && path.Below(part) {
			for _, pair := range bounds {
				count, _ := fields[pair[0]].(int64)
				if bound, _ := fields[pair[1]].(int64); count > bound && root.at(path.Child(pair[1])).goType != nil {
					fields[pair[1]] = count
				}
			}
		}
		return path.Below(part) && path.Last().Name != "template"
	})
}
