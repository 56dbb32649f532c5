package builtin

import (
	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/racer/racer/internal/kubeversion"
)

// groups lists every stored kind of client-go's scheme, in any supported release.
// A kind that the compiled-in release lacks is not served. The conformance test
// checks the traits against a real server.
func groups() []group {
	autoscalerTraits := hasStatus | inAll | when(kubeversion.AutoscalersCountGenerations, countsGeneration)
	return []group{
		{"", []kind{
			{name: "ConfigMap", plural: "configmaps", short: "cm", validate: limitConfigMap, validateUpdate: keepImmutableConfigMap},
			{name: "Endpoints", plural: "endpoints", short: "ep", traits: createOnUpdate},
			{name: "Event", plural: "events", short: "ev", traits: anyFinalizer | createOnUpdate | notCollected,
				validName: anyName, selectable: eventFields},
			{name: "LimitRange", plural: "limitranges", short: "limits", traits: createOnUpdate},
			{name: "Namespace", plural: "namespaces", short: "ns", traits: clusterScoped | hasStatus | returnsDeleted,
				validName: validation.ValidateNamespaceName, selectable: namespaceFields, setDefaults: defaultNamespace, onCreate: startNamespace},
			{name: "Node", plural: "nodes", short: "no", traits: clusterScoped | hasStatus | keepsStatusOnCreate,
				selectable: nodeFields, unserved: []string{"proxy"}},
			{name: "PersistentVolume", plural: "persistentvolumes", short: "pv", traits: clusterScoped | hasStatus | returnsDeleted,
				onCreate: startVolume},
			{name: "PersistentVolumeClaim", plural: "persistentvolumeclaims", short: "pvc", traits: hasStatus | returnsDeleted,
				onCreate: mirrorDataSource, onUpdate: updateClaim},
			{name: "Pod", plural: "pods", short: "po", traits: hasStatus | countsGeneration | returnsDeleted | inAll,
				selectable: podFields, onCreate: startPod, onUpdate: updatePod,
				unserved: []string{"attach", "ephemeralcontainers", "exec", "log", "portforward", "proxy", "resize"}},
			{name: "PodTemplate", plural: "podtemplates", traits: countsGeneration | returnsDeleted},
			{name: "ReplicationController", plural: "replicationcontrollers", short: "rc", traits: hasStatus | countsGeneration | hasScale | orphansByDefault | inAll,
				selectable: replicaFields},
			{name: "ResourceQuota", plural: "resourcequotas", short: "quota", traits: hasStatus | returnsDeleted},
			{name: "Secret", plural: "secrets", selectable: secretFields, setDefaults: foldStringData, validate: limitSecret, validateUpdate: keepImmutableSecret},
			{name: "Service", plural: "services", short: "svc", traits: hasStatus | createOnUpdate | returnsDeleted | inAll,
				validName: serviceName, selectable: serviceFields, onCreate: allocate, onUpdate: updateService, validate: validateService,
				unserved: []string{"proxy"}},
			{name: "ServiceAccount", plural: "serviceaccounts", short: "sa", traits: returnsDeleted, unserved: []string{"token"}},
		}},
		{"apps", []kind{
			{name: "ControllerRevision", plural: "controllerrevisions"},
			{name: "DaemonSet", plural: "daemonsets", short: "ds", traits: hasStatus | countsGeneration | inAll},
			{name: "Deployment", plural: "deployments", short: "deploy", traits: hasStatus | countsGeneration | hasScale | inAll},
			{name: "ReplicaSet", plural: "replicasets", short: "rs", traits: hasStatus | countsGeneration | hasScale | inAll},
			{name: "StatefulSet", plural: "statefulsets", short: "sts", traits: hasStatus | countsGeneration | hasScale | inAll,
				validName: validation.NameIsDNSLabel},
		}},
		{"events.k8s.io", []kind{
			{name: "Event", plural: "events", short: "ev", traits: createOnUpdate | notCollected,
				selectable: newEventFields, storedAs: eventConversion},
		}},
		{"authentication.k8s.io", []kind{
			{name: "SelfSubjectReview", plural: "selfsubjectreviews", traits: clusterScoped | review},
			{name: "TokenReview", plural: "tokenreviews", traits: clusterScoped | review},
		}},
		{"authorization.k8s.io", []kind{
			{name: "LocalSubjectAccessReview", plural: "localsubjectaccessreviews", traits: review},
			{name: "SelfSubjectAccessReview", plural: "selfsubjectaccessreviews", traits: clusterScoped | review},
			{name: "SelfSubjectRulesReview", plural: "selfsubjectrulesreviews", traits: clusterScoped | review},
			{name: "SubjectAccessReview", plural: "subjectaccessreviews", traits: clusterScoped | review},
		}},
		{"autoscaling", []kind{
			{name: "HorizontalPodAutoscaler", plural: "horizontalpodautoscalers", short: "hpa", traits: autoscalerTraits},
			{name: "HorizontalPodAutoscaler", plural: "horizontalpodautoscalers", short: "hpa", traits: autoscalerTraits,
				version: "v1", storedAs: autoscalerConversion},
		}},
		{"batch", []kind{
			{name: "CronJob", plural: "cronjobs", short: "cj", traits: hasStatus | countsGeneration | inAll},
			{name: "Job", plural: "jobs", traits: hasStatus | countsGeneration | orphansByDefault | inAll, selectable: jobFields, onCreate: startJob},
		}},
		{"certificates.k8s.io", []kind{
			{name: "CertificateSigningRequest", plural: "certificatesigningrequests", short: "csr", traits: clusterScoped | hasStatus,
				validName: anyName, selectable: signerFields},
			{name: "ClusterTrustBundle", plural: "clustertrustbundles", traits: clusterScoped | needsVersion |
				when(kubeversion.CertificatesCountGenerations, countsGeneration),
				validName: anyName, selectable: signerFields},
			{name: "PodCertificateRequest", plural: "podcertificaterequests", traits: hasStatus | needsVersion | statusKeepsMeta |
				when(kubeversion.CertificatesCountGenerations, countsGeneration), selectable: signerFields},
		}},
		{"networking.k8s.io", []kind{
			{name: "IPAddress", plural: "ipaddresses", short: "ip", traits: clusterScoped, validName: addressName},
			{name: "Ingress", plural: "ingresses", short: "ing", traits: hasStatus | countsGeneration},
			{name: "IngressClass", plural: "ingressclasses", traits: clusterScoped | countsGeneration},
			{name: "NetworkPolicy", plural: "networkpolicies", short: "netpol", traits: countsGeneration},
			{name: "ServiceCIDR", plural: "servicecidrs", traits: keepsStatusOnCreate | clusterScoped | hasStatus | statusKeepsMeta},
		}},
		{"policy", []kind{
			{name: "PodDisruptionBudget", plural: "poddisruptionbudgets", short: "pdb", traits: anyFinalizer | hasStatus | countsGeneration | needsVersion,
				validName: anyName},
		}},
		{"rbac.authorization.k8s.io", []kind{
			{name: "ClusterRole", plural: "clusterroles", traits: clusterScoped | createOnUpdate, validName: anyName},
			{name: "ClusterRoleBinding", plural: "clusterrolebindings", traits: clusterScoped | createOnUpdate, validName: anyName},
			{name: "Role", plural: "roles", traits: createOnUpdate, validName: anyName},
			{name: "RoleBinding", plural: "rolebindings", traits: createOnUpdate, validName: anyName},
		}},
		{"storage.k8s.io", []kind{
			{name: "CSIDriver", plural: "csidrivers", traits: countsGeneration | generationFromZero | clusterScoped | needsVersion | returnsDeleted},
			{name: "CSINode", plural: "csinodes", traits: clusterScoped | needsVersion | returnsDeleted |
				when(kubeversion.CSINodesHaveStatus, hasStatus|statusKeepsMeta)},
			{name: "CSIStorageCapacity", plural: "csistoragecapacities", traits: needsVersion},
			{name: "StorageClass", plural: "storageclasses", short: "sc", traits: clusterScoped | returnsDeleted},
			{name: "VolumeAttachment", plural: "volumeattachments", traits: clusterScoped | hasStatus | needsVersion | statusKeepsMeta | returnsDeleted},
			{name: "VolumeAttributesClass", plural: "volumeattributesclasses", short: "vac", traits: clusterScoped | returnsDeleted},
		}},
		{"admissionregistration.k8s.io", []kind{
			{name: "MutatingAdmissionPolicy", plural: "mutatingadmissionpolicies", traits: anyFinalizer | clusterScoped | countsGeneration | needsVersion | inExtensions},
			{name: "MutatingAdmissionPolicyBinding", plural: "mutatingadmissionpolicybindings", traits: anyFinalizer | clusterScoped | countsGeneration | needsVersion | inExtensions},
			{name: "MutatingWebhookConfiguration", plural: "mutatingwebhookconfigurations", traits: anyFinalizer | clusterScoped | countsGeneration | needsVersion | inExtensions},
			{name: "ValidatingAdmissionPolicy", plural: "validatingadmissionpolicies", traits: anyFinalizer | clusterScoped | hasStatus | countsGeneration | needsVersion | statusKeepsMeta | inExtensions,
				setDefaults: defaultPolicy},
			{name: "ValidatingAdmissionPolicyBinding", plural: "validatingadmissionpolicybindings", traits: anyFinalizer | clusterScoped | countsGeneration | needsVersion | inExtensions,
				setDefaults: defaultPolicyBinding},
			{name: "ValidatingWebhookConfiguration", plural: "validatingwebhookconfigurations", traits: anyFinalizer | clusterScoped | countsGeneration | needsVersion | inExtensions},
		}},
		{"scheduling.k8s.io", []kind{
			{name: "PriorityClass", plural: "priorityclasses", short: "pc", traits: clusterScoped | countsGeneration},
			{name: "PodGroup", plural: "podgroups", traits: hasStatus | statusKeepsMeta | when(kubeversion.WorkloadsNeedVersion, needsVersion)},
			{name: "Workload", plural: "workloads", traits: when(kubeversion.WorkloadsNeedVersion, needsVersion)},
			{name: "CompositePodGroup", plural: "compositepodgroups", traits: hasStatus | statusKeepsMeta | needsVersion},
		}},
		{"coordination.k8s.io", []kind{
			{name: "Lease", plural: "leases", traits: anyFinalizer | needsVersion | createOnUpdate},
			{name: "LeaseCandidate", plural: "leasecandidates", traits: needsVersion | createOnUpdate},
		}},
		{"node.k8s.io", []kind{
			{name: "RuntimeClass", plural: "runtimeclasses", traits: anyFinalizer | clusterScoped | needsVersion | createOnUpdate},
		}},
		{"discovery.k8s.io", []kind{
			{name: "EndpointSlice", plural: "endpointslices", traits: countsGeneration},
		}},
		{"resource.k8s.io", []kind{
			{name: "DeviceClass", plural: "deviceclasses", traits: clusterScoped | countsGeneration | returnsDeleted},
			{name: "DeviceTaintRule", plural: "devicetaintrules", traits: clusterScoped | countsGeneration | returnsDeleted |
				when(kubeversion.TaintRulesHaveStatus, hasStatus|statusKeepsMeta) | when(kubeversion.TaintRulesNeedVersion, needsVersion)},
			{name: "ResourceClaim", plural: "resourceclaims", traits: hasStatus | statusKeepsMeta | returnsDeleted},
			{name: "ResourceClaimTemplate", plural: "resourceclaimtemplates", traits: returnsDeleted},
			{name: "ResourceSlice", plural: "resourceslices", traits: clusterScoped | countsGeneration | returnsDeleted,
				selectable: sliceFields},
			{name: "ResourcePoolStatusRequest", plural: "resourcepoolstatusrequests", traits: clusterScoped | hasStatus | needsVersion | statusKeepsMeta | returnsDeleted},
		}},
		{"flowcontrol.apiserver.k8s.io", []kind{
			{name: "FlowSchema", plural: "flowschemas", traits: clusterScoped | hasStatus | countsGeneration | statusKeepsMeta},
			{name: "PriorityLevelConfiguration", plural: "prioritylevelconfigurations", traits: clusterScoped | hasStatus | countsGeneration | statusKeepsMeta},
		}},
		{"storagemigration.k8s.io", []kind{
			{name: "StorageVersionMigration", plural: "storageversionmigrations", traits: clusterScoped | hasStatus | needsVersion | statusKeepsMeta},
		}},
		{"internal.apiserver.k8s.io", []kind{
			{name: "StorageVersion", plural: "storageversions", traits: clusterScoped | hasStatus | needsVersion | statusKeepsMeta,
				validName: anyName},
		}},
		{"lifecycle.k8s.io", []kind{
			{name: "Eviction", plural: "evictions", traits: hasStatus | countsGeneration | needsVersion | statusKeepsMeta},
			{name: "EvictionRequest", plural: "evictionrequests", traits: hasStatus | countsGeneration | needsVersion | statusKeepsMeta},
		}},
	}
}
