// Package fieldpath names, reads and writes fields of unstructured objects.
//
//	spec.replicas
//	metadata.labels["app.kubernetes.io/name"]
//	spec.containers[name=web].image      the entry with that key
//	metadata.finalizers[="example.com/x"] the entry with that value
//	spec.containers[*].image             any entry or key, in patterns
package fieldpath

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Path leads from the root of an object to a field.
type Path []Segment

// SegmentType says how a segment picks its child.
type SegmentType int

// The types of segment.
const (
	Field    SegmentType = iota // the map key Name
	Keyed                       // the list entry whose field Name reads Value
	Entry                       // the list entry whose JSON is Value
	Wildcard                    // any child
)

// Segment is one step of a path.
type Segment struct {
	Type        SegmentType
	Name, Value string
}

// Of returns the path through the given map keys.
func Of(names ...string) Path {
	path := make(Path, len(names))
	for i, name := range names {
		path[i].Name = name
	}
	return path
}

// With returns a new path that goes one segment further.
func (p Path) With(s Segment) Path { return append(slices.Clip(p), s) }

// Child returns a new path to a map key below p.
func (p Path) Child(name string) Path { return p.With(Segment{Name: name}) }

// Last returns the final segment.
func (p Path) Last() Segment { return p[len(p)-1] }

// Parent returns the path without its final segment.
func (p Path) Parent() Path { return p[:len(p)-1] }

// Under reports whether p is the pattern or lies below it.
func (p Path) Under(pattern Path) bool {
	if len(p) < len(pattern) {
		return false
	}
	for i, want := range pattern {
		if want.Type != Wildcard && want != p[i] {
			return false
		}
	}
	return true
}

// Below reports whether p lies at or below the given map keys.
func (p Path) Below(names ...string) bool { return p.Under(Of(names...)) }

func (p Path) String() string {
	var b strings.Builder
	for i, s := range p {
		switch {
		case s.Type == Wildcard:
			b.WriteString("[*]")
		case s.Type == Entry:
			b.WriteString("[=" + s.Value + "]")
		case s.Type == Keyed && isWord(s.Value):
			b.WriteString("[" + s.Name + "=" + s.Value + "]")
		case s.Type == Keyed:
			b.WriteString("[" + s.Name + "=" + Encode(s.Value) + "]")
		case !isWord(s.Name):
			b.WriteString("[" + Encode(s.Name) + "]")
		case i > 0:
			b.WriteString("." + s.Name)
		default:
			b.WriteString(s.Name)
		}
	}
	return b.String()
}

func isWord(s string) bool { return s != "" && wordLength(s) == len(s) }

func wordLength(s string) int {
	for i := range len(s) {
		switch c := s[i]; {
		case c >= 'a' && c <= 'z', c >= 'A' && c <= 'Z', c >= '0' && c <= '9', c == '_', c == '-':
		default:
			return i
		}
	}
	return len(s)
}

// Parse reads a path. A leading dot, as in JSONPath, is accepted.
func Parse(text string) (Path, error) {
	rest := strings.TrimPrefix(text, ".")
	if rest == "" || !utf8.ValidString(rest) {
		return nil, fmt.Errorf("field path %q: want something like spec.replicas", text)
	}
	if rest[0] != '[' {
		rest = "." + rest
	}
	var path Path
	for rest != "" {
		segment, after, ok := cutSegment(rest)
		if !ok {
			return nil, fmt.Errorf(`field path %q: cannot read %q; write a key with dots or slashes as labels["a.b/c"], a list entry as [name=web] or [*]`, text, rest)
		}
		path, rest = append(path, segment), after
	}
	return path, nil
}

func cutSegment(s string) (segment Segment, rest string, ok bool) {
	for _, star := range []string{".*", "[*]"} {
		if rest, ok = strings.CutPrefix(s, star); ok {
			return Segment{Type: Wildcard}, rest, true
		}
	}
	switch n := wordLength(s[1:]); {
	case s[0] == '.':
		return Segment{Name: s[1 : 1+n]}, s[1+n:], n > 0
	case s[0] != '[':
		return Segment{}, "", false
	case strings.HasPrefix(s, "[="):
		var value any
		rest, ok = cutJSON(s[2:], &value)
		segment = Segment{Type: Entry, Value: Encode(value)}
	case n == 0:
		rest, ok = cutJSON(s[1:], &segment.Name)
	case strings.HasPrefix(s[1+n:], `="`):
		segment = Segment{Type: Keyed, Name: s[1 : 1+n]}
		rest, ok = cutJSON(s[2+n:], &segment.Value)
	case strings.HasPrefix(s[1+n:], "="):
		value, _, _ := strings.Cut(s[2+n:], "]")
		segment = Segment{Type: Keyed, Name: s[1 : 1+n], Value: value}
		rest, ok = s[2+n+len(value):], value != ""
	}
	rest, closed := strings.CutPrefix(rest, "]")
	return segment, rest, ok && closed
}

func cutJSON[T any](s string, into *T) (rest string, ok bool) {
	decoder := json.NewDecoder(strings.NewReader(s))
	decoder.UseNumber()
	if decoder.Decode(into) != nil {
		return "", false
	}
	return s[decoder.InputOffset():], true
}

// Encode returns the canonical JSON text of an unstructured value.
func Encode(value any) string {
	if s, ok := value.(string); ok && isWord(s) {
		return `"` + s + `"`
	}
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return fmt.Sprintf("%q", fmt.Sprint(value))
	}
	return strings.TrimSuffix(b.String(), "\n")
}
