package kubeversion

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
)

// Packages of k8s.io/api come and go with each release, so kinds are looked up, not imported.

// builtinTypes is copied at start-up, since users may add to client-go's scheme at any time.
var builtinTypes = maps.Clone(clientgoscheme.Scheme.AllKnownTypes())

// MostMatureVersions returns the version of each built-in kind that is furthest
// along: stable before beta before alpha, and then the highest.
func MostMatureVersions() map[schema.GroupKind]string {
	versions := map[schema.GroupKind]string{}
	for kind := range builtinTypes {
		best, ok := versions[kind.GroupKind()]
		if !ok || version.CompareKubeAwareVersionStrings(kind.Version, best) > 0 {
			versions[kind.GroupKind()] = kind.Version
		}
	}
	return versions
}

// AddToScheme registers the built-in types of one version of one group.
func AddToScheme(scheme *runtime.Scheme, groupVersion schema.GroupVersion) {
	metav1.AddToGroupVersion(scheme, groupVersion)
	for kind, goType := range builtinTypes {
		if kind.GroupVersion() == groupVersion {
			scheme.AddKnownTypeWithName(kind, reflect.New(goType).Interface().(runtime.Object))
		}
	}
}

// builtinModules declare the kinds that need no CRD. v0.38 moves the type
// CustomResourceDefinition from apiextensions-apiserver to apiextensions-api.
var builtinModules = []string{"k8s.io/api/", "k8s.io/apiextensions-apiserver/", "k8s.io/apiextensions-api/", "k8s.io/kube-aggregator/"}

// IsBuiltin reports whether Kubernetes itself declares a Go type.
func IsBuiltin(goType reflect.Type) bool {
	return slices.ContainsFunc(builtinModules, func(module string) bool { return strings.HasPrefix(goType.PkgPath(), module) })
}
