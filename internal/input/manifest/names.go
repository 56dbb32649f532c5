package manifest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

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
type Kinds []Kind

// Kind is one kind, in all of its versions.
type Kind struct {
	schema.GroupKind
	Plural     string
	Namespaced bool
	// aliases are its plural, singular and short names.
	aliases []string
	custom  bool
}

var builtInKinds = sync.OnceValue(func() Kinds {
	var kinds Kinds
	stored := builtIn()
	// The scheme adds the kinds that are never stored, such as TokenReview.
	for _, gvk := range slices.AppendSeq(slices.Collect(maps.Keys(stored)), maps.Keys(clientgoscheme.Scheme.AllKnownTypes())) {
		if _, have := kinds.Find(gvk.GroupKind()); !have {
			plural, singular := meta.UnsafeGuessKindToResource(gvk)
			aliases := append([]string{plural.Resource, singular.Resource}, shortNames[gvk.Kind]...)
			kinds = append(kinds, Kind{GroupKind: gvk.GroupKind(), Plural: plural.Resource, Namespaced: stored[gvk].namespaced, aliases: aliases})
		}
	}
	return kinds
})

// KindsOf returns the built-in kinds, and then those that the CRDs among the objects define.
func KindsOf(objects []Object) Kinds {
	kinds := slices.Clone(builtInKinds())
	for _, o := range objects {
		if !o.IsCRD() {
			continue
		}
		kind := Kind{
			GroupKind: schema.GroupKind{Group: o.specText("group"), Kind: o.specText("names", "kind")},
			Plural:    o.specText("names", "plural"), Namespaced: o.specText("scope") != "Cluster", custom: true,
		}
		short, _, _ := unstructured.NestedStringSlice(o.Object, "spec", "names", "shortNames")
		kind.aliases = append(short, kind.Kind, kind.Plural, o.specText("names", "singular"))
		kinds = append(kinds, kind)
	}
	return kinds
}

// Find returns the kind that is spelt exactly so.
func (k Kinds) Find(spelt schema.GroupKind) (Kind, bool) {
	if i := slices.IndexFunc(k, func(kind Kind) bool { return kind.GroupKind == spelt }); i >= 0 {
		return k[i], true
	}
	return Kind{}, false
}

// HasGroup reports whether any of the kinds is in the group.
func (k Kinds) HasGroup(group string) bool {
	return slices.ContainsFunc(k, func(kind Kind) bool { return kind.Group == group })
}

// Resolve takes a kind as kubectl does: by its name, plural, singular or short
// name, in any case and with or without its group. It refuses a misspelt one,
// which would pick nothing and so protect nothing. A group that is not known
// passes, since a command may install its CRD.
func (k Kinds) Resolve(typed schema.GroupKind) (schema.GroupKind, error) {
	group := strings.ToLower(typed.Group)
	candidates := slices.DeleteFunc(slices.Clone(k), func(kind Kind) bool { return group != "" && kind.Group != group })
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
