package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/kubernetes"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
)

// The built-in kinds that client-go's scheme lacks.
var (
	crdKind        = apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition")
	apiServiceKind = schema.GroupVersionKind{Group: "apiregistration.k8s.io", Version: "v1", Kind: "APIService"}
)

type kind struct {
	namespaced bool
	check      func(fields map[string]any) []error
}

type kinds map[schema.GroupVersionKind]kind

// builtIn takes the kinds and their scopes from the shape of the clientset,
// since a scheme knows no scopes: a namespaced resource's accessor has an
// argument, and a stored one can be read with Get.
var builtIn = sync.OnceValue(func() kinds {
	namespaced := map[reflect.Type]bool{}
	for group := range reflect.TypeFor[kubernetes.Interface]().Methods() {
		for accessor := range group.Type.Out(0).Methods() {
			if accessor.Type.NumOut() != 1 || accessor.Type.Out(0).Kind() != reflect.Interface {
				continue
			}
			if get, ok := accessor.Type.Out(0).MethodByName("Get"); ok {
				namespaced[get.Type.Out(0)] = accessor.Type.NumIn() == 1
			}
		}
	}
	known := kinds{
		crdKind:        typedKind(reflect.TypeFor[apiextensionsv1.CustomResourceDefinition](), false),
		apiServiceKind: {check: checkMetadata},
	}
	for gvk, goType := range clientgoscheme.Scheme.AllKnownTypes() {
		if scope, stored := namespaced[reflect.PointerTo(goType)]; stored {
			known[gvk] = typedKind(goType, scope)
		}
	}
	return known
})

// IsBuiltIn reports whether Kubernetes stores a kind in that version.
func IsBuiltIn(gvk schema.GroupVersionKind) bool {
	_, known := builtIn()[gvk]
	return known && checkRetired(gvk) == nil
}

// newKinds takes a kind that only scheme knows to be namespaced.
func newKinds(scheme *runtime.Scheme) kinds {
	known := maps.Clone(builtIn())
	if scheme == nil {
		return known
	}
	for gvk, goType := range scheme.AllKnownTypes() {
		if _, have := known[gvk]; !have && reflect.PointerTo(goType).Implements(reflect.TypeFor[metav1.Object]()) {
			known[gvk] = typedKind(goType, true)
		}
	}
	return known
}

func (k kinds) define(crd *apiextensionsv1.CustomResourceDefinition) {
	for _, v := range crd.Spec.Versions {
		gvk := schema.GroupVersionKind{Group: crd.Spec.Group, Version: v.Name, Kind: crd.Spec.Names.Kind}
		if _, taken := builtIn()[gvk]; v.Served && !taken {
			k[gvk] = customKind(crd.Name, v.Schema, crd.Spec.Scope != apiextensionsv1.ClusterScoped)
		}
	}
}

const kustomizeHint = `give the output of "kubectl kustomize" instead`

func (k kinds) find(gvk schema.GroupVersionKind) (kind, error) {
	if err := checkRetired(gvk); err != nil {
		return kind{}, err
	}
	if found, ok := k[gvk]; ok {
		return found, nil
	}
	var alike []schema.GroupVersionKind
	for other := range k {
		if strings.EqualFold(other.Kind, gvk.Kind) {
			alike = append(alike, other)
		}
	}
	hint := "check its spelling or, for a custom resource, give its CRD too"
	if gvk.Group == "kustomize.config.k8s.io" {
		hint = kustomizeHint
	} else if len(alike) > 0 {
		best := newest(alike)
		hint = fmt.Sprintf("did you mean %s in %s?", best.Kind, best.GroupVersion())
	}
	return kind{}, fmt.Errorf("unknown kind in %s; %s", gvk.GroupVersion(), hint)
}

// newest prefers the stablest version, and then the group that sorts first.
func newest(alike []schema.GroupVersionKind) schema.GroupVersionKind {
	return slices.MaxFunc(alike, func(a, b schema.GroupVersionKind) int {
		return cmp.Or(version.CompareKubeAwareVersionStrings(a.Version, b.Version), strings.Compare(b.Group, a.Group))
	})
}
