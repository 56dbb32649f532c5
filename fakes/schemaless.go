package fakes

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"

	"github.com/racer/racer/fakes/internal/custom"
	"github.com/racer/racer/internal/kubeversion"
)

// CRDsForScheme returns a CRD for each kind in the scheme that is not built in
// and has a List type, sorted by name. A real server accepts them too.
//
// Each is namespaced, keeps unknown fields and serves all the scheme's versions,
// with a status subresource where the Go type has a Status field. Its plural is
// guessed from the kind. With no schema, server-side apply replaces lists whole.
func CRDsForScheme(scheme *runtime.Scheme) []*apiextensionsv1.CustomResourceDefinition {
	if scheme == nil {
		return nil
	}
	byKind := map[schema.GroupKind]*apiextensionsv1.CustomResourceDefinition{}
	var crds []*apiextensionsv1.CustomResourceDefinition
	for gvk, goType := range scheme.AllKnownTypes() {
		if !isCustom(gvk, goType) || !scheme.Recognizes(gvk.GroupVersion().WithKind(gvk.Kind+"List")) {
			continue
		}
		crd := byKind[gvk.GroupKind()]
		if crd == nil {
			crd = schemalessCRD(gvk)
			byKind[gvk.GroupKind()], crds = crd, append(crds, crd)
		}
		_, hasStatus := goType.FieldByName("Status")
		crd.Spec.Versions = append(crd.Spec.Versions, custom.SchemalessVersion(gvk.Version, hasStatus))
	}
	for _, crd := range crds {
		slices.SortFunc(crd.Spec.Versions, func(a, b apiextensionsv1.CustomResourceDefinitionVersion) int {
			return version.CompareKubeAwareVersionStrings(b.Name, a.Name)
		})
		crd.Spec.Versions[0].Storage = true
	}
	slices.SortFunc(crds, func(a, b *apiextensionsv1.CustomResourceDefinition) int { return cmp.Compare(a.Name, b.Name) })
	return crds
}

func isCustom(gvk schema.GroupVersionKind, goType reflect.Type) bool {
	// A CRD's group must have a dot.
	if gvk.Version == runtime.APIVersionInternal || !strings.Contains(gvk.Group, ".") {
		return false
	}
	if kubeversion.IsBuiltin(goType) {
		return false
	}
	return gvk.Group != metav1.GroupName && reflect.PointerTo(goType).Implements(reflect.TypeFor[metav1.Object]())
}

func schemalessCRD(gvk schema.GroupVersionKind) *apiextensionsv1.CustomResourceDefinition {
	crd := &apiextensionsv1.CustomResourceDefinition{Spec: apiextensionsv1.CustomResourceDefinitionSpec{
		Group: gvk.Group,
		Scope: apiextensionsv1.NamespaceScoped,
		Names: apiextensionsv1.CustomResourceDefinitionNames{
			Plural: pluralOf(gvk), Singular: strings.ToLower(gvk.Kind), Kind: gvk.Kind, ListKind: gvk.Kind + "List",
		},
	}}
	crd.SetGroupVersionKind(crdKind)
	crd.Name = crd.Spec.Names.Plural + "." + gvk.Group
	if apihelpers.IsProtectedCommunityGroup(gvk.Group) {
		crd.Annotations = map[string]string{apiextensionsv1.KubeAPIApprovedAnnotation: "unapproved, for tests only"}
	}
	return crd
}

// pluralOf mends the endings that apimachinery's guess gets wrong, as in "gatewaies" and "sandboxs".
func pluralOf(gvk schema.GroupVersionKind) string {
	singular := strings.ToLower(gvk.Kind)
	endsIn := func(endings ...string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(singular, ending) })
	}
	switch {
	case endsIn("ay", "ey", "oy", "uy"):
		return singular + "s"
	case endsIn("x", "ch", "sh"):
		return singular + "es"
	}
	plural, _ := meta.UnsafeGuessKindToResource(gvk)
	return plural.Resource
}
