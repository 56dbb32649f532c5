package fieldpath

import (
	"fmt"
	"slices"
	"strings"
)

// Get returns the value at p.
func (p Path) Get(root any) (any, bool) {
	for _, s := range p {
		switch node := root.(type) {
		case map[string]any:
			child, ok := node[s.Name]
			if !ok || s.Type != Field {
				return nil, false
			}
			root = child
		case []any:
			i := s.index(node)
			if i < 0 {
				return nil, false
			}
			root = node[i]
		default:
			return nil, false
		}
	}
	return root, root != nil
}

// List returns the list at p, or nil.
func (p Path) List(root any) []any {
	value, _ := p.Get(root)
	list, _ := value.([]any)
	return list
}

// Set writes the value at p, making maps on the way. It fails where the path
// leads through a list entry that is not there.
func (p Path) Set(root map[string]any, value any) bool {
	parent, ok := p.Parent().Get(root)
	if !ok {
		parent = map[string]any{}
		if len(p) < 2 || p.Last().Type != Field || !p.Parent().Set(root, parent) {
			return false
		}
	}
	switch node := parent.(type) {
	case map[string]any:
		if p.Last().Type == Field {
			node[p.Last().Name] = value
			return true
		}
	case []any:
		if i := p.Last().index(node); i >= 0 {
			node[i] = value
			return true
		}
	}
	return false
}

// Remove deletes the field or list entry at p, and reports whether it was there.
func (p Path) Remove(root map[string]any) bool {
	if _, ok := p.Get(root); !ok {
		return false
	}
	switch parent, _ := p.Parent().Get(root); node := parent.(type) {
	case map[string]any:
		delete(node, p.Last().Name)
	case []any:
		i := p.Last().index(node)
		return p.Parent().Set(root, slices.Delete(slices.Clone(node), i, i+1))
	}
	return true
}

func (s Segment) index(list []any) int {
	return slices.IndexFunc(list, func(entry any) bool {
		if s.Type == Entry {
			return Encode(entry) == s.Value
		}
		fields, _ := entry.(map[string]any)
		key, ok := keyText(fields[s.Name])
		return s.Type == Keyed && ok && key == s.Value
	})
}

// keyFields are the fields that commonly identify a list entry, likeliest first.
var keyFields = []string{"name", "type", "key", "id", "mountPath", "containerPort", "port", "ip", "host"}

// Entries returns the segment that names each entry of a list: by a key field
// where that tells it from its siblings, else by its whole value.
func Entries(list []any) []Segment {
	segments := make([]Segment, len(list))
	count := make(map[Segment]int, len(list))
	for i, entry := range list {
		fields, _ := entry.(map[string]any)
		for _, name := range keysOf(fields) {
			if key, ok := keyText(fields[name]); ok {
				segments[i] = Segment{Type: Keyed, Name: name, Value: key}
				count[segments[i]]++
				break
			}
		}
	}
	for i, entry := range list {
		if count[segments[i]] != 1 {
			segments[i] = Segment{Type: Entry, Value: Encode(entry)}
		}
	}
	return segments
}

// keysOf adds a field such as nodeName, if the entry has just one of the sort.
func keysOf(entry map[string]any) []string {
	var named []string
	for field := range entry {
		if strings.HasSuffix(field, "Name") {
			named = append(named, field)
		}
	}
	if len(named) != 1 {
		return keyFields
	}
	return append(slices.Clip(keyFields), named[0])
}

func keyText(value any) (string, bool) {
	switch v := value.(type) {
	case string:
		return v, v != ""
	case int64, float64:
		return fmt.Sprint(v), true
	}
	return "", false
}
