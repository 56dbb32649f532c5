package merging

import (
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/generated/openapi"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// DefinitionConverter returns the converter for CustomResourceDefinitions, from the OpenAPI models that a real server uses.
func DefinitionConverter() (managedfields.TypeConverter, error) {
	// A model may be named by its import path, and a reference cannot hold a slash.
	dotted := strings.NewReplacer("/", ".").Replace
	kind, all := apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"), models{}
	for name, definition := range openapi.GetOpenAPIDefinitions(func(name string) spec.Ref { return spec.MustCreateRef(dotted(name)) }) {
		all[dotted(name)] = &definition.Schema
		if strings.HasSuffix(name, kind.Version+"."+kind.Kind) {
			markKind(&definition.Schema, kind)
		}
	}
	return managedfields.NewTypeConverter(all, false)
}
