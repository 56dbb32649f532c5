package manifest

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// ReadCRDs is [Read] for the CustomResourceDefinitions alone. It passes over
// all else that a kustomize folder holds, and applies none of its patches.
func ReadCRDs(paths []string) ([]Object, error) {
	r := reader{collection: collection{onlyCRDs: true}, seen: map[string]bool{}}
	objects, err := r.readAll(paths)
	if err != nil {
		return nil, err
	}
	whole := map[string]bool{}
	for _, o := range objects {
		whole[o.GetName()] = whole[o.GetName()] || o.isWholeCRD()
	}
	// A CRD that only lacks a part is kept, so that its mistake is named.
	objects = slices.DeleteFunc(objects, func(o Object) bool {
		definesNothing := o.specText("group") == "" && o.specText("names", "kind") == ""
		return !o.IsCRD() || definesNothing || whole[o.GetName()] && !o.isWholeCRD()
	})
	for _, o := range objects {
		if err := checkRetired(o.GroupVersionKind()); err != nil {
			return nil, o.Problem(err)
		}
	}
	return objects, nil
}

// mayHoldCRD is true of a list, and of a CRD even if half of its type is missing.
func mayHoldCRD(fields map[string]any, implied metav1.TypeMeta) bool {
	kind, _ := fields["kind"].(string)
	apiVersion, _ := fields["apiVersion"].(string)
	return implied.Kind == crdKind.Kind || kind == crdKind.Kind || kind == "List" || strings.HasPrefix(apiVersion, crdKind.Group+"/")
}

// IsCRD reports whether the object is a CustomResourceDefinition.
func (o Object) IsCRD() bool { return o.GroupVersionKind().GroupKind() == crdKind.GroupKind() }

func (o Object) isWholeCRD() bool {
	versions, _, _ := unstructured.NestedFieldNoCopy(o.Object, "spec", "versions")
	return o.IsCRD() && o.specText("group") != "" && o.specText("names", "kind") != "" && versions != nil
}

func (o Object) specText(path ...string) string {
	text, _, _ := unstructured.NestedString(o.Object, append([]string{"spec"}, path...)...)
	return text
}
