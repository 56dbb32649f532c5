package install

import (
	"errors"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/racer/racer/internal/input/manifest"
	"github.com/racer/racer/internal/kube"
)

func (r *reader) addCRDs() error {
	for _, o := range r.objects {
		if !o.IsCRD() {
			continue
		}
		o.Unstructured = kube.WithoutServerFields(o.Unstructured)
		delete(o.Object, "status")
		// A bundle is a placeholder, or else is not of the certificate that the operator will have.
		unstructured.RemoveNestedField(o.Object, "spec", "conversion", "webhook", "clientConfig", "caBundle")
		unstructured.RemoveNestedField(o.Object, "spec", "conversion", "webhookClientConfig", "caBundle")
		crd, decode := &apiextensionsv1.CustomResourceDefinition{}, decodeCRD
		if o.GroupVersionKind().Version == "v1beta1" {
			decode = r.convertCRD
		}
		if err := decode(o, crd); err != nil {
			return err
		}
		if crd.Spec.Group == "" || crd.Spec.Names.Kind == "" || len(crd.Spec.Versions) == 0 {
			return o.Problem(errors.New("it needs spec.group, spec.names.kind and spec.versions; if it is a patch, give its kustomization"))
		}
		r.CRDs = append(r.CRDs, crd)
	}
	return nil
}

func decodeCRD(o manifest.Object, crd *apiextensionsv1.CustomResourceDefinition) error {
	return o.Decode(crd)
}

func (r *reader) convertCRD(o manifest.Object, crd *apiextensionsv1.CustomResourceDefinition) error {
	var (
		old      apiextensionsv1beta1.CustomResourceDefinition
		internal apiextensions.CustomResourceDefinition
	)
	if err := o.Decode(&old); err != nil {
		return err
	}
	apiextensionsv1beta1.SetObjectDefaults_CustomResourceDefinition(&old)
	if err := apiextensionsv1beta1.Convert_v1beta1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(&old, &internal, nil); err != nil {
		return o.Problem(err)
	}
	if err := apiextensionsv1.Convert_apiextensions_CustomResourceDefinition_To_v1_CustomResourceDefinition(&internal, crd, nil); err != nil {
		return o.Problem(err)
	}
	crd.SetGroupVersionKind(kube.CRDKind.WithVersion("v1"))
	crd.Status = apiextensionsv1.CustomResourceDefinitionStatus{}
	for i := range crd.Spec.Versions {
		version := &crd.Spec.Versions[i]
		root := &apiextensionsv1.JSONSchemaProps{}
		if version.Schema != nil && version.Schema.OpenAPIV3Schema != nil {
			root = version.Schema.OpenAPIV3Schema.DeepCopy()
		}
		// v1 demands the first, and forbids most of what old generators wrote of the second.
		root.Type = "object"
		delete(root.Properties, "metadata")
		if crd.Spec.PreserveUnknownFields {
			keepUnknownFields(root)
		}
		if _, err := manifest.CompileSchema(root); err != nil {
			r.skip("the schema of %s in %s: it has no form in apiextensions.k8s.io/v1", version.Name, crd.Name)
			root = &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
		}
		version.Schema = &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: root}
	}
	crd.Spec.PreserveUnknownFields = false
	return nil
}

// keepUnknownFields says of each object what v1beta1 said once for all.
func keepUnknownFields(s *apiextensionsv1.JSONSchemaProps) {
	if s.Type == "object" && s.AdditionalProperties == nil || s.Type == "" && !s.XIntOrString {
		s.XPreserveUnknownFields = new(true)
	}
	for name, property := range s.Properties {
		keepUnknownFields(&property)
		s.Properties[name] = property
	}
	if s.Items != nil && s.Items.Schema != nil {
		keepUnknownFields(s.Items.Schema)
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		keepUnknownFields(s.AdditionalProperties.Schema)
	}
}
