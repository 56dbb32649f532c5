package rival

import (
	"slices"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
)

// The fake does not validate built-in kinds, so the rival has to know by itself
// what a real server would refuse.

var workloadSelector = []string{"spec.selector", "spec.template.metadata.labels"}

var immutableFields = parseAll(map[string][]string{
	"ConfigMap":                             {"immutable"},
	"Secret":                                {"immutable", "type"},
	"Namespace":                             {"spec", "status", `metadata.labels["kubernetes.io/metadata.name"]`},
	"Pod":                                   {"spec", "status.qosClass"},
	"PersistentVolume":                      {"spec"},
	"PersistentVolumeClaim":                 {"spec"},
	"Service":                               {"spec.clusterIP", "spec.clusterIPs", "spec.ipFamilies", "spec.ports[*].nodePort"},
	"Deployment.apps":                       workloadSelector,
	"ReplicaSet.apps":                       workloadSelector,
	"DaemonSet.apps":                        workloadSelector,
	"StatefulSet.apps":                      append([]string{"spec.serviceName", "spec.volumeClaimTemplates", "spec.revisionHistoryLimit"}, workloadSelector...),
	"ControllerRevision.apps":               {"data"},
	"Job.batch":                             {"spec.selector", "spec.template", "spec.completions", "spec.manualSelector", "spec.podFailurePolicy"},
	"RoleBinding.rbac.authorization.k8s.io": {"roleRef"},
	"ClusterRoleBinding.rbac.authorization.k8s.io":  {"roleRef"},
	"StorageClass.storage.k8s.io":                   {"provisioner", "parameters"},
	"PriorityClass.scheduling.k8s.io":               {"value"},
	"IngressClass.networking.k8s.io":                {"spec.controller"},
	"RuntimeClass.node.k8s.io":                      {"handler"},
	"CustomResourceDefinition.apiextensions.k8s.io": {"spec", "status"},
})

// mutableWithin are the exceptions to immutableFields.
var mutableWithin = parseAll(map[string][]string{
	"Pod":                   {"spec.containers[*].image"},
	"PersistentVolume":      {"spec.capacity", "spec.persistentVolumeReclaimPolicy"},
	"PersistentVolumeClaim": {"spec.resources.requests.storage"},
})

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

func parseAll(table map[string][]string) map[string][]fieldpath.Path {
	parsed := map[string][]fieldpath.Path{}
	for kind, texts := range table {
		for _, text := range texts {
			path, err := fieldpath.Parse(text)
			if err != nil {
				panic(err)
			}
			parsed[kind] = append(parsed[kind], path)
		}
	}
	return parsed
}

func isImmutable(o *kube.Object, path fieldpath.Path) bool {
	if o.Object["immutable"] == true && (path.Below("data") || path.Below("binaryData")) {
		return true
	}
	kind := o.GroupVersionKind().GroupKind().String()
	return slices.ContainsFunc(immutableFields[kind], path.Under) && !slices.ContainsFunc(mutableWithin[kind], path.Under)
}
