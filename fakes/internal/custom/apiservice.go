package custom

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"
)

// APIServices stores APIService objects, which have no Go type in client-go, so that charts with one can be installed.
func APIServices() (*Definition, error) {
	crd := &apiextensionsv1.CustomResourceDefinition{Spec: apiextensionsv1.CustomResourceDefinitionSpec{
		Group: "apiregistration.k8s.io",
		Scope: apiextensionsv1.ClusterScoped,
		Names: apiextensionsv1.CustomResourceDefinitionNames{
			Plural: "apiservices", Singular: "apiservice", Kind: "APIService", ListKind: "APIServiceList", Categories: []string{"api-extensions"},
		},
		Versions: []apiextensionsv1.CustomResourceDefinitionVersion{SchemalessVersion("v1", true)},
	}}
	crd.Name = "apiservices.apiregistration.k8s.io"
	crd.Spec.Versions[0].Storage = true
	return Compile(crd)
}

// SchemalessVersion returns a served version that keeps whatever fields it is given.
func SchemalessVersion(name string, hasStatus bool) apiextensionsv1.CustomResourceDefinitionVersion {
	version := apiextensionsv1.CustomResourceDefinitionVersion{
		Name:   name,
		Served: true,
		Schema: &apiextensionsv1.CustomResourceValidation{
			OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: ptr.To(true)},
		},
	}
	if hasStatus {
		version.Subresources = &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}}
	}
	return version
}
