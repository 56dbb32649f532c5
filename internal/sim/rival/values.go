package rival

import (
	"cmp"
	"encoding/base64"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/model"
)

// pen makes up the values of the rival's nth move, so that each can be told from all others.
type pen int

func (p pen) word() string { return "rival-" + strconv.Itoa(int(p)) }

// key is a qualified name, good for labels, annotations and finalizers.
func (p pen) key() string { return keyPrefix + p.word() }

const keyPrefix = "racer.example/"

// other returns a value of the same type that fits the field and is none of
// those to avoid, or false if the rival should leave the field alone.
func (p pen) other(field shape, value any, avoid ...any) (any, bool) {
	for _, candidate := range p.candidates(field, value) {
		taken := func(other any) bool { return reflect.DeepEqual(other, candidate) }
		if !taken(value) && !slices.ContainsFunc(avoid, taken) && field.accepts(candidate) {
			return candidate, true
		}
	}
	return nil, false
}

func (p pen) candidates(field shape, value any) []any {
	if model.IsTime(value) {
		return nil
	}
	if field.schema != nil && len(field.schema.Enum) > 0 {
		values := make([]any, 0, len(field.schema.Enum))
		for _, allowed := range field.schema.Enum {
			values = append(values, decodeValue(allowed.Raw))
		}
		return values
	}
	switch v := value.(type) {
	case bool:
		return []any{!v}
	case int64:
		return []any{v + int64(p), v + int64(p) + 1, v - 1, v - 2}
	case float64:
		return []any{v + float64(p), v / 2}
	case string:
		var values []any
		for _, text := range p.texts(field, v) {
			values = append(values, text)
		}
		return values
	}
	return nil
}

// numeric matches counts, quantities, durations, versions and addresses.
var numeric = regexp.MustCompile(`^(\d{1,9})([a-zA-Z%]{0,2}|(?:[hm]\d+)+[ms]|(?:\.\d+)+)$`)

var opposites = map[string]string{"true": "false", "false": "true", "True": "False", "False": "True"}

func (p pen) texts(field shape, value string) []string {
	named := field.goType != nil && field.goType.Kind() == reflect.String && field.goType.PkgPath() != ""
	switch parts := numeric.FindStringSubmatch(value); {
	case documentIn(value) != nil:
		// A word in place of a document is corruption, not an edit.
		return nil
	case field.isBytes():
		return []string{base64.StdEncoding.EncodeToString([]byte(p.word()))}
	case formatted[field.member] != nil:
		return formatted[field.member]
	case slices.Contains(leftAlone, field.member), isCode(field.member):
		return nil
	case named && field.builtIn:
		return enums[field.goType.Name()]
	case opposites[value] != "":
		return []string{opposites[value]}
	case parts != nil:
		n, _ := strconv.Atoi(parts[1])
		if field.member == capped || field.builtIn && parts[2] == "%" && n+int(p) >= 100 {
			return []string{strconv.Itoa(max(n-int(p), 0)) + parts[2]}
		}
		return []string{strconv.Itoa(n+int(p)) + parts[2], strconv.Itoa(n+int(p)+1) + parts[2]}
	case field.goType != nil && field.goType.Kind() != reflect.String, field.schema != nil && field.schema.Format != "":
		return nil
	case strings.HasPrefix(value, "/"):
		return []string{"/" + p.word()}
	}
	return []string{p.word(), value + "-" + p.word(), value + "x", value + strconv.Itoa(int(p))}
}

// accepts checks the limits of a CRD that are cheap to check. The server checks the rest.
func (s shape) accepts(value any) bool {
	if n, ok := value.(int64); ok && (n < 0 || n > cmp.Or(ceilings[s.member], n)) {
		return false
	}
	if s.schema == nil {
		return true
	}
	switch v := value.(type) {
	case int64:
		return (s.schema.Minimum == nil || float64(v) >= *s.schema.Minimum) && (s.schema.Maximum == nil || float64(v) <= *s.schema.Maximum)
	case string:
		matched, _ := regexp.MatchString(s.schema.Pattern, v)
		return matched && (s.schema.MaxLength == nil || int64(len(v)) <= *s.schema.MaxLength)
	}
	return true
}

// entry returns a new list entry in the likeness of a sample, which may be nil.
func (p pen) entry(list shape, path fieldpath.Path, sample any) (any, bool) {
	element := list.at(anyChild)
	switch fields, isMap := sample.(map[string]any); {
	case path.Last().Name == "finalizers":
		return p.key(), true
	case path.Last().Name == "conditions" && (sample == nil || fields["type"] != nil):
		return map[string]any{
			"type": "Rival" + strconv.Itoa(int(p)), "status": "True", "reason": "Rival",
			"message": p.word(), "lastTransitionTime": "2000-01-01T00:00:00Z",
		}, true
	case isMap:
		return p.likeEntry(list, runtime.DeepCopyJSON(fields))
	}
	return p.other(element, sample)
}

func (p pen) likeEntry(list shape, fields map[string]any) (any, bool) {
	element, changed := list.at(anyChild), false
	for _, name := range list.keyFields(fields) {
		if value, ok := p.other(element.at(fieldpath.Of(name)), fields[name]); ok {
			fields[name], changed = value, true
		}
	}
	if port, ok := fields["port"]; ok && port != nil && element.builtIn && element.at(fieldpath.Of("name")).goType != nil {
		// Several ports need names, and a node port cannot be shared.
		fields["name"] = p.word()
		delete(fields, "nodePort")
	}
	fieldpath.Walk(runtime.DeepCopyJSON(fields), func(path fieldpath.Path, value any) bool {
		if !changed && fieldpath.IsLeaf(path, value) {
			if other, ok := p.other(element.at(path), value); ok {
				changed = path.Set(fields, other)
			}
		}
		return !changed
	})
	return fields, changed
}

func decodeValue(data []byte) any {
	var value any
	if utiljson.Unmarshal(data, &value) != nil {
		return nil
	}
	return value
}
