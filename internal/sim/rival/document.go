package rival

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/terms"
)

// document is a JSON object or array that a string holds. The path of a move leads on
// into it as if it were a field, as in data["registry.json"].members.
type document struct {
	// at is the path of the string.
	at fieldpath.Path
	// root has the content under the one key top, since a path starts at a map.
	root map[string]any
	// encoded is set if the string is base64, as in a Secret.
	encoded bool
}

const top = "top"

// documentIn returns the document that a value holds, or nil.
func documentIn(value any) *document {
	text, _ := value.(string)
	d := &document{}
	// In base64, { begins with e and [ with W.
	if strings.HasPrefix(text, "e") || strings.HasPrefix(text, "W") {
		decoded, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			return nil
		}
		text, d.encoded = string(decoded), true
	}
	if text = strings.TrimSpace(text); !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") {
		return nil
	}
	if d.root = (map[string]any{top: decodeValue([]byte(text))}); d.root[top] == nil {
		return nil
	}
	return d
}

func (d *document) String() string {
	text := fieldpath.Encode(d.root[top])
	if d.encoded {
		return base64.StdEncoding.EncodeToString([]byte(text))
	}
	return text
}

// walk visits the content and all within it, by paths that start at the object.
func (d *document) walk(visit func(fieldpath.Path, any) bool) {
	fieldpath.Walk(d.root, func(path fieldpath.Path, value any) bool { return visit(slices.Concat(d.at, path[1:]), value) })
}

// documents returns those of the object that are open to edits. A copy of a whole
// object in an annotation is some tool's record of what it applied, which nobody edits.
func (s *site) documents() []*document {
	var found []*document
	fieldpath.Walk(s.state.Object, func(path fieldpath.Path, value any) bool {
		if d := documentIn(value); d != nil && path.Last().Type == fieldpath.Field && !s.statusValues.has(kube.KindOf(s.ref), path) {
			fields, _ := d.root[top].(map[string]any)
			if d.at = path; !path.Below("metadata") || fields["apiVersion"] == nil {
				found = append(found, d)
			}
		}
		return !path.Below("metadata", "managedFields")
	})
	return found
}

// documentMoves add to the maps and lists of each document, and change its values.
func documentMoves(s *site) []model.Move {
	var found []model.Move
	for _, d := range s.documents() {
		d.walk(func(path fieldpath.Path, value any) bool {
			if d.encoded {
				// A move that named or copied any of it would put a secret in the story.
				if fields, isMap := value.(map[string]any); isMap && (len(fields) == 0 || slices.ContainsFunc(slices.Collect(maps.Values(fields)), isText)) {
					found = append(found, s.move(terms.MoveEdit, path.Child(s.pen.word()), s.pen.word())...)
				}
				return false
			}
			if path.Last().Type != fieldpath.Entry {
				found = append(found, s.documentMove(path, value)...)
			}
			return true
		})
	}
	return found
}

func isText(value any) bool {
	_, ok := value.(string)
	return ok
}

// documentMove adds only what is like its siblings, so that the subject can still decode the document.
func (s *site) documentMove(path fieldpath.Path, value any) []model.Move {
	switch node := value.(type) {
	case map[string]any:
		var like any = ""
		if names := slices.Sorted(maps.Keys(node)); len(names) > 0 {
			like = node[names[0]]
		}
		if other, ok := s.pen.other(shape{}, like); ok {
			like = other
		}
		if len(s.writes) > 0 && path.Last().Type == fieldpath.Field && like != nil {
			return s.move(terms.MoveEdit, path.Child(s.pen.word()), like)
		}
	case []any:
		if len(s.writes) > 0 && len(node) > 0 {
			if entry, ok := s.pen.entry(shape{}, path, node[len(node)-1]); ok {
				return s.move(terms.MoveListAdd, path, entry)
			}
		}
	default:
		if other, ok := s.pen.other(shape{}, value); ok && !isKey(path) {
			return s.move(terms.MoveEdit, path, other)
		}
	}
	return nil
}

// fieldChange changes the field at a path.
type fieldChange func(root map[string]any, path fieldpath.Path) error

// within makes the change in an object, or in the document into which the path leads.
// A path that ends at a document means the string, unless a list is wanted there.
func (change fieldChange) within(root map[string]any, path fieldpath.Path, wantsList bool) error {
	for n := 1; n < len(path) || n == len(path) && wantsList; n++ {
		value, _ := path[:n].Get(root)
		if d := documentIn(value); d != nil {
			before := d.String()
			err := change(d.root, slices.Concat(fieldpath.Of(top), path[n:]))
			if after := d.String(); after != before {
				path[:n].Set(root, after)
			}
			return err
		}
	}
	return change(root, path)
}
