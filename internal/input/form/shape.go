package form

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/racer/racer/internal/input/spelling"
)

// Varied is a type that a file may give in more than one shape.
type Varied interface{ Shapes() []reflect.Type }

// checkShape compares decoded content with the type that is to hold it.
func (s *Source) checkShape(at Place, value any, want reflect.Type) error {
	if want.Kind() == reflect.Pointer {
		want = want.Elem()
	}
	if want.Kind() == reflect.Interface {
		return nil
	}
	allowed := []reflect.Type{want}
	if want.Implements(reflect.TypeFor[Varied]()) {
		allowed = reflect.Zero(want).Interface().(Varied).Shapes()
	}
	var names []string
	for _, shape := range allowed {
		if describeType(shape) == describe(value) {
			return s.checkParts(at, value, shape)
		}
		names = append(names, describeType(shape))
	}
	hint := ""
	switch value.(type) {
	case bool, int64, float64:
		if names[0] == "a string" {
			hint = "; put it in quotes"
		}
	case string:
		if names[0] == "a list" {
			hint = "; put it in [ ]"
		}
	}
	return s.Errorf(at, "this is %s, and must be %s%s", describe(value), strings.Join(names, " or "), hint)
}

func (s *Source) checkParts(at Place, value any, want reflect.Type) error {
	items, _ := value.([]any)
	for i, item := range items {
		if err := s.checkShape(at.Index(i), item, want.Elem()); err != nil {
			return err
		}
	}
	fields, _ := value.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		var err error
		if want.Kind() == reflect.Map {
			err = s.checkShape(at.Key(key), fields[key], want.Elem())
		} else if known := KeysOf(want); known[key] == nil {
			err = s.Errorf(at.Key(key), "unknown key; %s", spelling.Suggest(key, slices.Sorted(maps.Keys(known))))
		} else if fields[key] != nil {
			err = s.checkShape(at.Key(key), fields[key], known[key])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// KeysOf returns the keys that a struct takes, with their types.
func KeysOf(structure reflect.Type) map[string]reflect.Type {
	keys := map[string]reflect.Type{}
	for field := range structure.Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" {
			keys[key] = field.Type
		}
	}
	return keys
}

// describe never shows the value, which may be a secret.
func describe(value any) string {
	if value == nil {
		return "empty"
	}
	return describeType(reflect.TypeOf(value))
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "a boolean"
	case reflect.Int, reflect.Int64:
		return "a whole number"
	case reflect.Slice:
		return "a list"
	case reflect.Map, reflect.Struct:
		return "a map"
	}
	return "a decimal number"
}
