package collector

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// ordered returns the objects by kind and name, where a generated name counts
// only as its prefix. The namespace does not count, since its name may be
// generated too. Objects that look the same keep their order.
func ordered(objects []*unstructured.Unstructured) []*unstructured.Unstructured {
	type entry struct {
		object                      *unstructured.Unstructured
		apiVersion, kind, name, tie string
	}
	entries := make([]entry, len(objects))
	for i, object := range objects {
		entries[i] = entry{object: object, apiVersion: object.GetAPIVersion(), kind: object.GetKind(), name: object.GetName()}
		if prefix := object.GetGenerateName(); prefix != "" {
			entries[i].name, entries[i].tie = prefix, contentOf(object)
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.apiVersion, b.apiVersion), cmp.Compare(a.kind, b.kind), cmp.Compare(a.name, b.name), cmp.Compare(a.tie, b.tie))
	})
	sorted := make([]*unstructured.Unstructured, len(entries))
	for i, e := range entries {
		sorted[i] = e.object
	}
	return sorted
}

// contentOf is what tells apart objects with one name prefix, less what the server makes up.
func contentOf(object *unstructured.Unstructured) string {
	body := maps.Clone(object.Object)
	delete(body, "metadata")
	return string(slices.Concat(encode(object.GetLabels()), encode(object.GetAnnotations()), encode(object.GetFinalizers()), encode(body)))
}
