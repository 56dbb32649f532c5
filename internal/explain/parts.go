package explain

import (
	"maps"
	"slices"

	"k8s.io/client-go/kubernetes/scheme"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
)

// part is a map entry or list element within a JSON value.
type part struct {
	value any
	// replaced returns the whole with another value in this place.
	replaced func(any) any
	// without returns the whole without this part. It is nil for a part that must stay.
	without func() any
	// object is the Kubernetes object that holds the part, if one does, and keys lead from there.
	object *kube.Object
	keys   []string
	// namedBy is the field that tells a list entry from its siblings. It goes only with the whole entry.
	namedBy string
}

// dropParts offers the value without each part in turn, outermost first, and goes on from each offer that is taken.
func dropParts(whole any, take func(smaller any) bool) (changed bool) {
	parts := partsOf(whole)
	for i := 0; i < len(parts); {
		if smaller := parts[i].without(); take(smaller) {
			parts, changed = partsOf(smaller), true
		} else {
			i++
		}
	}
	return changed
}

func partsOf(whole any) []part {
	queue := []part{{value: whole, replaced: func(v any) any { return v }}}
	for i := 0; i < len(queue); i++ {
		queue = append(queue, queue[i].children()...)
	}
	return slices.DeleteFunc(queue, func(p part) bool { return p.without == nil || !p.optional() })
}

func (p part) children() []part {
	var found []part
	switch node := p.value.(type) {
	case []any:
		entries := fieldpath.Entries(node)
		for i, child := range node {
			found = append(found, part{
				value: child, object: p.object, keys: append(slices.Clip(p.keys), "[]"), namedBy: entries[i].Name,
				replaced: func(v any) any { return p.replaced(slices.Replace(slices.Clone(node), i, i+1, v)) },
				without:  func() any { return p.replaced(slices.Delete(slices.Clone(node), i, i+1)) },
			})
		}
	case map[string]any:
		if o := (&kube.Object{Object: node}); p.object == nil && o.GetKind() != "" && o.GetAPIVersion() != "" {
			p.object, p.keys = o, nil
		}
		for _, name := range slices.Sorted(maps.Keys(node)) {
			if p.object != nil && name == p.namedBy {
				continue
			}
			edited := func(edit func(map[string]any)) any {
				copied := maps.Clone(node)
				edit(copied)
				return p.replaced(copied)
			}
			found = append(found, part{
				value: node[name], object: p.object, keys: append(slices.Clip(p.keys), name),
				replaced: func(v any) any { return edited(func(m map[string]any) { m[name] = v }) },
				without:  func() any { return edited(func(m map[string]any) { delete(m, name) }) },
			})
		}
	}
	return found
}

// optional reports whether the object is still valid on a real server without
// the part. The fake checks that for custom resources, and cannot for built-in kinds.
func (p part) optional() bool {
	if p.object == nil {
		return true
	}
	switch top := p.keys[0]; {
	case top == "apiVersion", top == "kind":
		return false
	case top == "metadata":
		if len(p.keys) == 1 || p.keys[1] == "name" || p.keys[1] == "namespace" {
			return false
		}
		return len(p.keys) == 2 || len(p.keys) == 3 && p.keys[1] != "managedFields"
	case !scheme.Scheme.IsGroupRegistered(p.object.GroupVersionKind().Group):
		return true
	case top == "data", top == "binaryData", top == "stringData":
		kind := p.object.GroupVersionKind().GroupKind()
		return kind == kube.ConfigMapKind || kind == kube.SecretKind && (p.object.Object["type"] == nil || p.object.Object["type"] == "Opaque")
	}
	return len(p.keys) == 1 && p.keys[0] == "status"
}
