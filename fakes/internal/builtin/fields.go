package builtin

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/storage"

	"github.com/racer/racer/internal/kinds"
)

// The fields that a list or a watch can select by.
var (
	namespaceFields = []string{"status.phase"}
	secretFields    = []string{"type"}
	serviceFields   = []string{"spec.clusterIP", "spec.type"}
	signerFields    = []string{"spec.signerName"}
	sliceFields     = []string{"spec.nodeName", "spec.driver"}
	nodeFields      = []string{"spec.unschedulable"}
	replicaFields   = []string{"status.replicas"}
	jobFields       = []string{"status.successful"}
	podFields       = []string{
		"spec.host", "spec.hostNetwork", "spec.nodeName", "spec.restartPolicy", "spec.schedulerName", "spec.serviceAccountName",
		"status.phase", "status.podIP", "status.podIPs", "status.nominatedNodeName",
	}
	eventFields    = append(referenceFields("involvedObject"), "reason", "reportingComponent", "source", "type")
	newEventFields = append(referenceFields("regarding"), "reason", "reportingController", "type")
)

func referenceFields(parent string) []string {
	all := []string{"kind", "namespace", "name", "uid", "apiVersion", "resourceVersion", "fieldPath"}
	for i := range all {
		all[i] = parent + "." + all[i]
	}
	return all
}

func isMetadataField(label string) bool {
	return label == "metadata.name" || label == "metadata.namespace"
}

func (k *kind) selects(label string) bool {
	if label == "metadata.namespace" && k.is(clusterScoped) && len(k.selectable) > 0 {
		return false
	}
	return isMetadataField(label) || slices.Contains(k.selectable, label)
}

// predicate reads no more of each object than the selectors need.
func (k *kind) predicate(label labels.Selector, field fields.Selector) storage.SelectionPredicate {
	p := storage.SelectionPredicate{Label: label, Field: field, GetAttrs: storage.DefaultNamespaceScopedAttr}
	switch {
	case field.Empty():
		p.GetAttrs = func(object runtime.Object) (labels.Set, fields.Set, error) {
			return object.(metav1.Object).GetLabels(), nil, nil
		}
	case slices.ContainsFunc(field.Requirements(), func(r fields.Requirement) bool { return !isMetadataField(r.Field) }):
		p.GetAttrs = k.allAttributes
	}
	return p
}

func (k *kind) allAttributes(object runtime.Object) (labels.Set, fields.Set, error) {
	labelSet, fieldSet, err := storage.DefaultNamespaceScopedAttr(object)
	if err != nil {
		return nil, nil, err
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	for _, label := range k.selectable {
		fieldSet[label] = kinds.FieldValue(k.gvk().GroupKind(), &unstructured.Unstructured{Object: content}, label)
	}
	return labelSet, fieldSet, err
}

func (k *kind) addFieldLabels(scheme *runtime.Scheme, gvk schema.GroupVersionKind) error {
	if len(k.selectable) == 0 {
		return nil
	}
	return scheme.AddFieldLabelConversionFunc(gvk, func(label, value string) (string, string, error) {
		if !k.selects(label) {
			return "", "", fmt.Errorf("field label not supported: %s", label)
		}
		return label, value, nil
	})
}
