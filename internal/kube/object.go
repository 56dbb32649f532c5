// Package kube holds what the engine's stages share about the Kubernetes API:
// objects, the kinds that a server offers, and plain requests to it.
package kube

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/racer/racer/internal/terms"
)

// Object is a stored object. The engine shares them, so copy before writing.
type Object = unstructured.Unstructured

// Ref names an object or a collection.
type Ref = terms.Ref

// Kinds that the engine treats specially.
var (
	NamespaceKind = schema.GroupKind{Kind: "Namespace"}
	SecretKind    = schema.GroupKind{Kind: "Secret"}
	ConfigMapKind = schema.GroupKind{Kind: "ConfigMap"}
	CRDKind       = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
)

// RefOf returns the name of an object.
func RefOf(o *Object) Ref {
	gvk := o.GroupVersionKind()
	return Ref{Group: gvk.Group, Kind: gvk.Kind, Namespace: o.GetNamespace(), Name: o.GetName()}
}

// KindOf returns the group and kind of a ref.
func KindOf(r Ref) schema.GroupKind { return schema.GroupKind{Group: r.Group, Kind: r.Kind} }

// GroupOf returns the group of an apiVersion.
func GroupOf(apiVersion string) string { return schema.FromAPIVersionAndKind(apiVersion, "").Group }

// Covers reports whether r is the object itself or a collection that holds it.
func Covers(r, object Ref) bool {
	if r.Name != "" {
		return r == object
	}
	return KindOf(r) == KindOf(object) && (r.Namespace == "" || r.Namespace == object.Namespace)
}

// CompareRefs orders refs by group, kind, namespace and name.
func CompareRefs(a, b Ref) int {
	return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind),
		cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// SortedRefs returns the keys of a map in order.
func SortedRefs[V any](m map[Ref]V) []Ref { return slices.SortedFunc(maps.Keys(m), CompareRefs) }

// Terminating reports whether the object exists and has a deletion timestamp.
func Terminating(o *Object) bool {
	if o == nil {
		return false
	}
	value, _, _ := unstructured.NestedFieldNoCopy(o.Object, "metadata", "deletionTimestamp")
	return value != nil
}

// OwnedBy reports whether the object names an owner with that UID.
func OwnedBy(o *Object, uid types.UID) bool {
	value, _, _ := unstructured.NestedFieldNoCopy(o.Object, "metadata", "ownerReferences")
	owners, _ := value.([]any)
	return slices.ContainsFunc(owners, func(owner any) bool {
		fields, _ := owner.(map[string]any)
		return fields["uid"] == string(uid)
	})
}

// Decode reads an object from JSON.
func Decode(data []byte) (*Object, error) {
	o := &Object{}
	if err := utiljson.Unmarshal(data, &o.Object); err != nil {
		return nil, err
	}
	if o.GetKind() == "" || o.GetAPIVersion() == "" {
		return nil, fmt.Errorf("object %q has no kind or no apiVersion", o.GetName())
	}
	return o, nil
}

// JSON encodes a value that is known to be encodable, such as unstructured content.
func JSON(value any) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil {
		return json.RawMessage("null")
	}
	return data
}

// WithoutServerFields returns a copy that can be sent as a new object.
func WithoutServerFields(o *Object) *Object {
	fresh := o.DeepCopy()
	for _, name := range []string{
		"uid", "resourceVersion", "generation", "creationTimestamp", "selfLink",
		"deletionTimestamp", "deletionGracePeriodSeconds", "managedFields",
	} {
		unstructured.RemoveNestedField(fresh.Object, "metadata", name)
	}
	return fresh
}

// WithoutAllocations returns a copy without what a server allocates to one
// object and refuses on another, and whether there was any.
func WithoutAllocations(o *Object) (*Object, bool) {
	var paths [][]string
	switch o.GroupVersionKind().GroupKind() {
	case schema.GroupKind{Kind: "Service"}:
		if ip, _, _ := unstructured.NestedString(o.Object, "spec", "clusterIP"); ip != "" && ip != "None" {
			paths = [][]string{{"spec", "clusterIP"}, {"spec", "clusterIPs"}}
		}
	case schema.GroupKind{Group: "batch", Kind: "Job"}:
		paths = [][]string{{"spec", "selector"}}
		for _, label := range []string{"controller-uid", "batch.kubernetes.io/controller-uid"} {
			paths = append(paths, []string{"spec", "template", "metadata", "labels", label})
		}
	}
	fresh := o.DeepCopy()
	for _, path := range paths {
		unstructured.RemoveNestedField(fresh.Object, path...)
	}
	return fresh, len(paths) > 0
}

// StandInUID returns a well-formed UID that depends on the name alone.
func StandInUID(name string) types.UID {
	sum := sha256.Sum256([]byte(name))
	return types.UID(fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16]))
}

// Same reports whether two objects have the very same content.
func Same(a, b *Object) bool { return a == b || a != nil && b != nil && sameValue(a.Object, b.Object) }

// sameValue is reflect.DeepEqual for decoded JSON, at a tenth of the cost.
func sameValue(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, sameValue)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, sameValue)
	}
	return a == b
}

// CompareNames orders objects of one kind as a server lists them.
func CompareNames(a, b *Object) int {
	return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
}

// Size returns about how many bytes the object takes as JSON.
func Size(o *Object) int {
	if o == nil {
		return 0
	}
	return sizeOf(o.Object)
}

func sizeOf(value any) int {
	size := 8
	switch node := value.(type) {
	case string:
		size += len(node)
	case []any:
		for _, child := range node {
			size += sizeOf(child)
		}
	case map[string]any:
		for name, child := range node {
			size += len(name) + sizeOf(child)
		}
	}
	return size
}

// DefaultAccount names the service account that each namespace has.
func DefaultAccount(namespace string) Ref {
	return Ref{Kind: "ServiceAccount", Namespace: namespace, Name: "default"}
}
