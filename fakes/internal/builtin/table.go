package builtin

import (
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	apiserverinternalv1alpha1 "k8s.io/api/apiserverinternal/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	coordinationv1beta1 "k8s.io/api/coordination/v1beta1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	eventsv1 "k8s.io/api/events/v1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	lifecyclev1alpha1 "k8s.io/api/lifecycle/v1alpha1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	resourcev1 "k8s.io/api/resource/v1"
	resourcev1alpha3 "k8s.io/api/resource/v1alpha3"
	schedulingv1 "k8s.io/api/scheduling/v1"
	schedulingv1alpha3 "k8s.io/api/scheduling/v1alpha3"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	storagev1 "k8s.io/api/storage/v1"
	storagemigrationv1 "k8s.io/api/storagemigration/v1"
	"k8s.io/apimachinery/pkg/api/validation"
)

// groupVersions lists every stored kind of client-go's scheme, in the versions
// that a real server serves by default, or else in its newest version. The
// conformance test checks the traits against a real server.
func groupVersions() []*groupVersion {
	return []*groupVersion{
		{corev1.SchemeGroupVersion, corev1.AddToScheme, []kind{
			{name: "ConfigMap", plural: "configmaps", short: "cm", validateUpdate: keepImmutableConfigMap},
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
				onCreate: startClaim},
			{name: "Pod", plural: "pods", short: "po", traits: hasStatus | countsGeneration | returnsDeleted | inAll,
				selectable: podFields, onCreate: startPod,
				unserved: []string{"attach", "binding", "ephemeralcontainers", "eviction", "exec", "log", "portforward", "proxy", "resize"}},
			{name: "PodTemplate", plural: "podtemplates", traits: countsGeneration | returnsDeleted},
			{name: "ReplicationController", plural: "replicationcontrollers", short: "rc", traits: hasStatus | countsGeneration | hasScale | orphansByDefault | inAll,
				selectable: replicaFields},
			{name: "ResourceQuota", plural: "resourcequotas", short: "quota", traits: hasStatus | returnsDeleted},
			{name: "Secret", plural: "secrets", selectable: secretFields, setDefaults: defaultSecret, validateUpdate: keepImmutableSecret},
			{name: "Service", plural: "services", short: "svc", traits: hasStatus | createOnUpdate | returnsDeleted | inAll,
				validName: validation.NameIsDNS1035Label, selectable: serviceFields, unserved: []string{"proxy"}},
			{name: "ServiceAccount", plural: "serviceaccounts", short: "sa", traits: returnsDeleted, unserved: []string{"token"}},
		}},
		{appsv1.SchemeGroupVersion, appsv1.AddToScheme, []kind{
			{name: "ControllerRevision", plural: "controllerrevisions"},
			{name: "DaemonSet", plural: "daemonsets", short: "ds", traits: hasStatus | countsGeneration | inAll},
			{name: "Deployment", plural: "deployments", short: "deploy", traits: hasStatus | countsGeneration | hasScale | inAll},
			{name: "ReplicaSet", plural: "replicasets", short: "rs", traits: hasStatus | countsGeneration | hasScale | inAll},
			{name: "StatefulSet", plural: "statefulsets", short: "sts", traits: hasStatus | countsGeneration | hasScale | inAll,
				validName: validation.NameIsDNSLabel},
		}},
		{eventsv1.SchemeGroupVersion, eventsv1.AddToScheme, []kind{
			{name: "Event", plural: "events", short: "ev", traits: createOnUpdate | notCollected,
				selectable: newEventFields, storedAs: eventConversion},
		}},
		{authenticationv1.SchemeGroupVersion, authenticationv1.AddToScheme, []kind{
			{name: "SelfSubjectReview", plural: "selfsubjectreviews", traits: clusterScoped | review},
			{name: "TokenReview", plural: "tokenreviews", traits: clusterScoped | review},
		}},
		{authorizationv1.SchemeGroupVersion, authorizationv1.AddToScheme, []kind{
			{name: "LocalSubjectAccessReview", plural: "localsubjectaccessreviews", traits: review},
			{name: "SelfSubjectAccessReview", plural: "selfsubjectaccessreviews", traits: clusterScoped | review},
			{name: "SelfSubjectRulesReview", plural: "selfsubjectrulesreviews", traits: clusterScoped | review},
			{name: "SubjectAccessReview", plural: "subjectaccessreviews", traits: clusterScoped | review},
		}},
		{autoscalingv2.SchemeGroupVersion, autoscalingv2.AddToScheme, []kind{
			{name: "HorizontalPodAutoscaler", plural: "horizontalpodautoscalers", short: "hpa", traits: hasStatus | inAll},
		}},
		{autoscalingv1.SchemeGroupVersion, autoscalingv1.AddToScheme, []kind{
			{name: "HorizontalPodAutoscaler", plural: "horizontalpodautoscalers", short: "hpa", traits: hasStatus | inAll,
				storedAs: autoscalerConversion},
		}},
		{batchv1.SchemeGroupVersion, batchv1.AddToScheme, []kind{
			{name: "CronJob", plural: "cronjobs", short: "cj", traits: hasStatus | countsGeneration | inAll},
			{name: "Job", plural: "jobs", traits: hasStatus | countsGeneration | orphansByDefault | inAll, selectable: jobFields},
		}},
		{certificatesv1.SchemeGroupVersion, certificatesv1.AddToScheme, []kind{
			{name: "CertificateSigningRequest", plural: "certificatesigningrequests", short: "csr", traits: clusterScoped | hasStatus,
				validName: anyName, selectable: signerFields},
			{name: "ClusterTrustBundle", plural: "clustertrustbundles", traits: clusterScoped | needsVersion,
				validName: anyName, selectable: signerFields},
			{name: "PodCertificateRequest", plural: "podcertificaterequests", traits: hasStatus | needsVersion, selectable: signerFields},
		}},
		{networkingv1.SchemeGroupVersion, networkingv1.AddToScheme, []kind{
			{name: "IPAddress", plural: "ipaddresses", short: "ip", traits: clusterScoped, validName: addressName},
			{name: "Ingress", plural: "ingresses", short: "ing", traits: hasStatus | countsGeneration},
			{name: "IngressClass", plural: "ingressclasses", traits: clusterScoped | countsGeneration},
			{name: "NetworkPolicy", plural: "networkpolicies", short: "netpol", traits: countsGeneration},
			{name: "ServiceCIDR", plural: "servicecidrs", traits: keepsStatusOnCreate | clusterScoped | hasStatus | statusKeepsMeta},
		}},
		{policyv1.SchemeGroupVersion, policyv1.AddToScheme, []kind{
			{name: "PodDisruptionBudget", plural: "poddisruptionbudgets", short: "pdb", traits: anyFinalizer | hasStatus | countsGeneration | needsVersion,
				validName: anyName},
		}},
		{rbacv1.SchemeGroupVersion, rbacv1.AddToScheme, []kind{
			{name: "ClusterRole", plural: "clusterroles", traits: clusterScoped | createOnUpdate, validName: anyName},
			{name: "ClusterRoleBinding", plural: "clusterrolebindings", traits: clusterScoped | createOnUpdate, validName: anyName},
			{name: "Role", plural: "roles", traits: createOnUpdate, validName: anyName},
			{name: "RoleBinding", plural: "rolebindings", traits: createOnUpdate, validName: anyName},
		}},
		{storagev1.SchemeGroupVersion, storagev1.AddToScheme, []kind{
			{name: "CSIDriver", plural: "csidrivers", traits: countsGeneration | generationFromZero | clusterScoped | needsVersion | returnsDeleted},
			{name: "CSINode", plural: "csinodes", traits: clusterScoped | needsVersion | returnsDeleted},
			{name: "CSIStorageCapacity", plural: "csistoragecapacities", traits: needsVersion},
			{name: "StorageClass", plural: "storageclasses", short: "sc", traits: clusterScoped | returnsDeleted},
			{name: "VolumeAttachment", plural: "volumeattachments", traits: clusterScoped | hasStatus | needsVersion | statusKeepsMeta | returnsDeleted},
			{name: "VolumeAttributesClass", plural: "volumeattributesclasses", short: "vac", traits: clusterScoped | returnsDeleted},
		}},
		{admissionregistrationv1.SchemeGroupVersion, admissionregistrationv1.AddToScheme, []kind{
			{name: "MutatingAdmissionPolicy", plural: "mutatingadmissionpolicies", traits: anyFinalizer | clusterScoped | countsGeneration | needsVersion | inExtensions},
			{name: "MutatingAdmissionPolicyBinding", plural: "mutatingadmissionpolicybindings", traits: anyFinalizer | clusterScoped | countsGeneration | needsVersion | inExtensions},
			{name: "MutatingWebhookConfiguration", plural: "mutatingwebhookconfigurations", traits: anyFinalizer | clusterScoped | countsGeneration | needsVersion | inExtensions},
			{name: "ValidatingAdmissionPolicy", plural: "validatingadmissionpolicies", traits: anyFinalizer | clusterScoped | hasStatus | countsGeneration | needsVersion | statusKeepsMeta | inExtensions},
			{name: "ValidatingAdmissionPolicyBinding", plural: "validatingadmissionpolicybindings", traits: anyFinalizer | clusterScoped | countsGeneration | needsVersion | inExtensions},
			{name: "ValidatingWebhookConfiguration", plural: "validatingwebhookconfigurations", traits: anyFinalizer | clusterScoped | countsGeneration | needsVersion | inExtensions},
		}},
		{schedulingv1.SchemeGroupVersion, schedulingv1.AddToScheme, []kind{
			{name: "PriorityClass", plural: "priorityclasses", short: "pc", traits: clusterScoped | countsGeneration},
		}},
		{schedulingv1beta1.SchemeGroupVersion, schedulingv1beta1.AddToScheme, []kind{
			{name: "PodGroup", plural: "podgroups", traits: hasStatus | needsVersion},
			{name: "Workload", plural: "workloads", traits: needsVersion},
		}},
		{schedulingv1alpha3.SchemeGroupVersion, schedulingv1alpha3.AddToScheme, []kind{
			{name: "CompositePodGroup", plural: "compositepodgroups", traits: hasStatus | needsVersion},
		}},
		{coordinationv1.SchemeGroupVersion, coordinationv1.AddToScheme, []kind{
			{name: "Lease", plural: "leases", traits: anyFinalizer | needsVersion | createOnUpdate},
		}},
		{coordinationv1beta1.SchemeGroupVersion, coordinationv1beta1.AddToScheme, []kind{
			{name: "LeaseCandidate", plural: "leasecandidates", traits: needsVersion | createOnUpdate},
		}},
		{nodev1.SchemeGroupVersion, nodev1.AddToScheme, []kind{
			{name: "RuntimeClass", plural: "runtimeclasses", traits: anyFinalizer | clusterScoped | needsVersion | createOnUpdate},
		}},
		{discoveryv1.SchemeGroupVersion, discoveryv1.AddToScheme, []kind{
			{name: "EndpointSlice", plural: "endpointslices", traits: countsGeneration},
		}},
		{resourcev1.SchemeGroupVersion, resourcev1.AddToScheme, []kind{
			{name: "DeviceClass", plural: "deviceclasses", traits: clusterScoped | countsGeneration | returnsDeleted},
			{name: "DeviceTaintRule", plural: "devicetaintrules", traits: clusterScoped | hasStatus | countsGeneration | statusKeepsMeta | returnsDeleted},
			{name: "ResourceClaim", plural: "resourceclaims", traits: hasStatus | statusKeepsMeta | returnsDeleted},
			{name: "ResourceClaimTemplate", plural: "resourceclaimtemplates", traits: returnsDeleted},
			{name: "ResourceSlice", plural: "resourceslices", traits: clusterScoped | countsGeneration | returnsDeleted,
				selectable: sliceFields},
		}},
		{resourcev1alpha3.SchemeGroupVersion, resourcev1alpha3.AddToScheme, []kind{
			{name: "ResourcePoolStatusRequest", plural: "resourcepoolstatusrequests", traits: clusterScoped | hasStatus | needsVersion},
		}},
		{flowcontrolv1.SchemeGroupVersion, flowcontrolv1.AddToScheme, []kind{
			{name: "FlowSchema", plural: "flowschemas", traits: clusterScoped | hasStatus | countsGeneration | statusKeepsMeta},
			{name: "PriorityLevelConfiguration", plural: "prioritylevelconfigurations", traits: clusterScoped | hasStatus | countsGeneration | statusKeepsMeta},
		}},
		{storagemigrationv1.SchemeGroupVersion, storagemigrationv1.AddToScheme, []kind{
			{name: "StorageVersionMigration", plural: "storageversionmigrations", traits: clusterScoped | hasStatus | needsVersion | statusKeepsMeta},
		}},
		{apiserverinternalv1alpha1.SchemeGroupVersion, apiserverinternalv1alpha1.AddToScheme, []kind{
			{name: "StorageVersion", plural: "storageversions", traits: clusterScoped | hasStatus | needsVersion | statusKeepsMeta,
				validName: anyName},
		}},
		{lifecyclev1alpha1.SchemeGroupVersion, lifecyclev1alpha1.AddToScheme, []kind{
			{name: "Eviction", plural: "evictions", traits: hasStatus | needsVersion},
			{name: "EvictionRequest", plural: "evictionrequests", traits: hasStatus | needsVersion},
		}},
	}
}
