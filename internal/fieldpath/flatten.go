package fieldpath

import (
	"maps"
	"slices"
)

// Walk visits every value below root in a stable order. It does not go into
// list entries that have no key, nor below a value for which visit returns false.
func Walk(root map[string]any, visit func(Path, any) bool) { walk(nil, root, visit) }

func walk(path Path, value any, visit func(Path, any) bool) {
	if len(path) > 0 && (value == nil || !visit(path, value) || path.Last().Type == Entry) {
		return
	}
	switch node := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(node)) {
			walk(path.Child(name), node[name], visit)
		}
	case []any:
		for i, segment := range Entries(node) {
			walk(path.With(segment), node[i], visit)
		}
	}
}

// IsLeaf reports whether Walk stops at this value.
func IsLeaf(path Path, value any) bool {
	switch value.(type) {
	case map[string]any, []any:
		return path.Last().Type == Entry
	}
	return true
}

// Leaf is a scalar field, or a list entry that has no key.
type Leaf struct {
	Path Path
	// Value is JSON text. An entry that occurs twice is written twice.
	Value string
}

// Leaves holds an object's leaves by the text of their paths. Lists lose their
// order, and empty maps and lists equal absent ones.
type Leaves map[string]Leaf

// Flatten returns the leaves of an object.
func Flatten(root map[string]any) Leaves {
	leaves := Leaves{}
	Walk(root, func(path Path, value any) bool {
		if IsLeaf(path, value) {
			name, text := path.String(), Encode(value)
			if earlier, ok := leaves[name]; ok {
				text = earlier.Value + ", " + text
			}
			leaves[name] = Leaf{Path: path, Value: text}
		}
		return true
	})
	return leaves
}

// Difference is a leaf that differs between two objects. An empty value means absent.
type Difference struct {
	Path          Path
	Name          string
	Before, After string
}

// Diff returns the leaves that differ, sorted by path.
func Diff(before, after Leaves) []Difference {
	found := map[string]Difference{}
	for _, side := range []Leaves{before, after} {
		for name, leaf := range side {
			if was, is := before[name].Value, after[name].Value; was != is {
				found[name] = Difference{Path: leaf.Path, Name: name, Before: was, After: is}
			}
		}
	}
	differences := make([]Difference, 0, len(found))
	for _, name := range slices.Sorted(maps.Keys(found)) {
		differences = append(differences, found[name])
	}
	return differences
}

// MapStrings returns a deep copy of value with every string and map key passed through change.
func MapStrings(value any, change func(string) string) any {
	switch node := value.(type) {
	case string:
		return change(node)
	case map[string]any:
		copied := make(map[string]any, len(node))
		for name, child := range node {
			copied[change(name)] = MapStrings(child, change)
		}
		return copied
	case []any:
		copied := make([]any, len(node))
		for i, child := range node {
			copied[i] = MapStrings(child, change)
		}
		return copied
	}
	return value
}
