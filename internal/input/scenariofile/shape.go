package scenariofile

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/racer/racer/internal/input/spelling"
)

// forms lists the types that a file may give in more than one shape.
var forms = map[reflect.Type][]reflect.Type{
	reflect.TypeFor[Words]():    {reflect.TypeFor[string](), reflect.TypeFor[[]string]()},
	reflect.TypeFor[Manifest](): {reflect.TypeFor[string](), reflect.TypeFor[map[string]any]()},
	reflect.TypeFor[Patch]():    {reflect.TypeFor[map[string]any](), reflect.TypeFor[[]map[string]any]()},
}

// checkShape compares decoded content with the type that is to hold it. Unlike
// a decoder's, its errors have a line and use the file's words.
func (f *File) checkShape(at place, value any, want reflect.Type) error {
	if want.Kind() == reflect.Pointer {
		want = want.Elem()
	}
	if want.Kind() == reflect.Interface {
		return nil
	}
	allowed := forms[want]
	if allowed == nil {
		allowed = []reflect.Type{want}
	}
	var names []string
	for _, form := range allowed {
		if names = append(names, describeType(form)); describeType(form) == describe(value) {
			return f.checkParts(at, value, form)
		}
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
	return f.errorf(at, "this is %s, and must be %s%s", describe(value), strings.Join(names, " or "), hint)
}

func (f *File) checkParts(at place, value any, want reflect.Type) error {
	items, _ := value.([]any)
	for i, item := range items {
		if err := f.checkShape(at.index(i), item, want.Elem()); err != nil {
			return err
		}
	}
	fields, _ := value.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		var err error
		if want.Kind() == reflect.Map {
			err = f.checkShape(at.key(key), fields[key], want.Elem())
		} else if known := keysOf(want); known[key] == nil {
			err = f.errorf(at.key(key), "unknown key; %s", spelling.Suggest(key, slices.Sorted(maps.Keys(known))))
		} else if fields[key] != nil {
			err = f.checkShape(at.key(key), fields[key], known[key])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func keysOf(structure reflect.Type) map[string]reflect.Type {
	keys := map[string]reflect.Type{}
	for field := range structure.Fields() {
		if key := field.Tag.Get("json"); key != "" {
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
