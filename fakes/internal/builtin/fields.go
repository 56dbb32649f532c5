package builtin

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/storage"
)

// selectable is a field that a list or a watch can select by.
type selectable struct {
	label string
	// paths are tried in turn for the value; the label is the default.
	paths []string
	// unset is the value of an absent field.
	unset string
}

var (
	namespaceFields = plainFields("status.phase")
	secretFields    = plainFields("type")
	serviceFields   = plainFields("spec.clusterIP", "spec.type")
	signerFields    = plainFields("spec.signerName")
	sliceFields     = plainFields("spec.nodeName", "spec.driver")
	nodeFields      = []selectable{{label: "spec.unschedulable", unset: "false"}}
	replicaFields   = []selectable{{label: "status.replicas", unset: "0"}}
	jobFields       = []selectable{{label: "status.successful", paths: []string{"status.succeeded"}, unset: "0"}}
	podFields       = append(
		plainFields("spec.nodeName", "spec.restartPolicy", "spec.schedulerName", "spec.serviceAccountName", "status.phase", "status.podIP", "status.nominatedNodeName"),
		selectable{label: "spec.hostNetwork", unset: "false"},
		selectable{label: "spec.host", paths: []string{"spec.nodeName"}},
		selectable{label: "status.podIPs", paths: []string{}}) // A real server takes it, and finds it empty in every pod.
	eventFields = append(
		slices.Concat(referenceFields("involvedObject"), plainFields("reason", "reportingComponent", "type")),
		selectable{label: "source", paths: []string{"source.component", "reportingComponent"}})
	newEventFields = slices.Concat(referenceFields("regarding"), plainFields("reason", "reportingController", "type"))
)

func plainFields(labels ...string) []selectable {
	all := make([]selectable, len(labels))
	for i, label := range labels {
		all[i].label = label
	}
	return all
}

func referenceFields(parent string) []selectable {
	all := plainFields("kind", "namespace", "name", "uid", "apiVersion", "resourceVersion", "fieldPath")
	for i := range all {
		all[i].label = parent + "." + all[i].label
	}
	return all
}

func (s selectable) valueIn(object *unstructured.Unstructured) string {
	paths := s.paths
	if paths == nil {
		paths = []string{s.label}
	}
	for _, path := range paths {
		if value, _, _ := unstructured.NestedFieldNoCopy(object.Object, strings.Split(path, ".")...); value != nil {
			return fmt.Sprint(value)
		}
	}
	return s.unset
}

func isMetadataField(label string) bool {
	return label == "metadata.name" || label == "metadata.namespace"
}

func (k *kind) selects(label string) bool {
	if label == "metadata.namespace" && k.is(clusterScoped) && len(k.selectable) > 0 {
		return false
	}
	return isMetadataField(label) || slices.ContainsFunc(k.selectable, func(s selectable) bool { return s.label == label })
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
	for _, s := range k.selectable {
		fieldSet[s.label] = s.valueIn(&unstructured.Unstructured{Object: content})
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
