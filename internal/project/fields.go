package project

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// fieldPath has a string for each key, and an int for each index.
type fieldPath []any

func (p fieldPath) with(part any) fieldPath { return append(slices.Clip(p), part) }

// String returns the form "spec.groups[0].size".
func (p fieldPath) String() string {
	var text strings.Builder
	for _, part := range p {
		if i, isIndex := part.(int); isIndex {
			fmt.Fprintf(&text, "[%d]", i)
		} else {
			fmt.Fprintf(&text, ".%s", part)
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

func (p fieldPath) keys() (keys []string) {
	for _, part := range p {
		if key, ok := part.(string); ok {
			keys = append(keys, key)
		}
	}
	return keys
}

// visitor is told of a value and its schema, and says whether to visit its parts.
type visitor func(at fieldPath, value any, s *structure) bool

// walk visits what a user says of an object: all but its type, metadata and status.
func walk(object map[string]any, root *structure, visit visitor) {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if !slices.Contains([]string{"apiVersion", "kind", "metadata", "status"}, key) {
			walkValue(fieldPath{key}, object[key], child(root, key), visit)
		}
	}
}

func walkValue(at fieldPath, value any, s *structure, visit visitor) {
	if !visit(at, value, s) {
		return
	}
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			walkValue(at.with(key), value[key], child(s, key), visit)
		}
	case []any:
		for i, item := range value {
			walkValue(at.with(i), item, cmp.Or(s.Items, &structure{}), visit)
		}
	}
}

// isPodSpec is true of what an operator mostly hands on unread.
func isPodSpec(value any) bool {
	fields, _ := value.(map[string]any)
	return fields["containers"] != nil
}
