package kube

import (
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// AsCRD returns the object as a CRD that can be installed.
func AsCRD(o *Object) (*apiextensionsv1.CustomResourceDefinition, error) {
	crd, content := &apiextensionsv1.CustomResourceDefinition{}, WithoutServerFields(o)
	delete(content.Object, "status")
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content.Object, crd); err != nil {
		return nil, fmt.Errorf("CRD %s: %w", o.GetName(), err)
	}
	return crd, nil
}
