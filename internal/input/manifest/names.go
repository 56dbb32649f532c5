package manifest

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	"github.com/racer/racer/internal/input/spelling"
)

// shortNames are those of the built-in kinds. Only a running server publishes
// them, and a file is checked before one starts.
var shortNames = map[string][]string{
	"CertificateSigningRequest": {"csr"}, "ComponentStatus": {"cs"}, "ConfigMap": {"cm"}, "CronJob": {"cj"},
	"CustomResourceDefinition": {"crd", "crds"}, "DaemonSet": {"ds"}, "Deployment": {"deploy"}, "Endpoints": {"ep"},
	"Event": {"ev"}, "HorizontalPodAutoscaler": {"hpa"}, "IPAddress": {"ip"}, "Ingress": {"ing"}, "LimitRange": {"limits"},
	"Namespace": {"ns"}, "NetworkPolicy": {"netpol"}, "Node": {"no"}, "PersistentVolume": {"pv"},
	"PersistentVolumeClaim": {"pvc"}, "Pod": {"po"}, "PodDisruptionBudget": {"pdb"}, "PriorityClass": {"pc"},
	"ReplicaSet": {"rs"}, "ReplicationController": {"rc"}, "ResourceQuota": {"quota"}, "Service": {"svc"},
	"ServiceAccount": {"sa"}, "StatefulSet": {"sts"}, "StorageClass": {"sc"}, "VolumeAttributesClass": {"vac"},
}

// Kinds are kinds with the names by which people call them.
type Kinds []namedKind

type namedKind struct {
	schema.GroupKind
	// aliases are its plural, singular and short names.
	aliases []string
	custom  bool
}

// KindsOf returns the built-in kinds, and then those that the CRDs among the objects define.
func KindsOf(objects []Object) Kinds {
	var kinds Kinds
	addBuiltIn := func(gvk schema.GroupVersionKind) {
		plural, singular := meta.UnsafeGuessKindToResource(gvk)
		kinds = append(kinds, namedKind{GroupKind: gvk.GroupKind(), aliases: append([]string{plural.Resource, singular.Resource}, shortNames[gvk.Kind]...)})
	}
	addBuiltIn(crdKind)
	addBuiltIn(apiServiceKind)
	for gvk := range clientgoscheme.Scheme.AllKnownTypes() {
		addBuiltIn(gvk)
	}
	for _, o := range objects {
		if o.GroupVersionKind().GroupKind() != crdKind.GroupKind() {
			continue
		}
		spec := func(path ...string) string {
			text, _, _ := unstructured.NestedString(o.Object, append([]string{"spec"}, path...)...)
			return text
		}
		kind := schema.GroupKind{Group: spec("group"), Kind: spec("names", "kind")}
		short, _, _ := unstructured.NestedStringSlice(o.Object, "spec", "names", "shortNames")
		kinds = append(kinds, namedKind{kind, append(short, kind.Kind, spec("names", "plural"), spec("names", "singular")), true})
	}
	return kinds
}

// HasGroup reports whether any of the kinds is in the group.
func (k Kinds) HasGroup(group string) bool {
	return slices.ContainsFunc(k, func(kind namedKind) bool { return kind.Group == group })
}

// Resolve takes a kind as kubectl does: by its name, plural, singular or short
// name, in any case and with or without its group. It refuses a misspelt one,
// which would pick nothing and so protect nothing. A group that is not known
// passes, since a command may install its CRD.
func (k Kinds) Resolve(typed schema.GroupKind) (schema.GroupKind, error) {
	group := strings.ToLower(typed.Group)
	candidates := slices.DeleteFunc(slices.Clone(k), func(kind namedKind) bool { return group != "" && kind.Group != group })
	if len(candidates) == 0 {
		return typed, nil
	}
	var names []string
	for _, kind := range candidates {
		names = append(names, kind.Kind)
	}
	if slices.Contains(names, typed.Kind) {
		return schema.GroupKind{Group: group, Kind: typed.Kind}, nil
	}
	for _, kind := range candidates {
		if slices.ContainsFunc(kind.aliases, func(alias string) bool { return strings.EqualFold(alias, typed.Kind) }) {
			if kind.custom {
				return kind.GroupKind, nil
			}
			// The scheme also has built-in kinds in groups that they have left.
			return schema.GroupKind{Group: group, Kind: kind.Kind}, nil
		}
	}
	slices.Sort(names)
	if meant, ok := spelling.Nearest(typed.Kind, names); ok {
		return typed, fmt.Errorf("unknown kind %q; did you mean %q?", typed, meant)
	}
	return typed, fmt.Errorf("unknown kind %q; for a custom resource, give its CRD or write Kind.group", typed)
}
