package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	strictjson "sigs.k8s.io/json"
)

// typedKind checks objects by decoding them into their Go type, as the server does.
func typedKind(goType reflect.Type, namespaced bool) kind {
	decode := func(value any) ([]error, error) { return decodeStrict(value, reflect.New(goType).Interface()) }
	return kind{namespaced, func(fields map[string]any) []error {
		unknown, err := decode(fields)
		if err == nil {
			return unknown
		}
		return []error{locate(nil, fields, func(part any) error {
			_, err := decode(part)
			return err
		})}
	}}
}

// Decode fills the struct that into points to, and passes over the fields that it lacks.
func (o Object) Decode(into any) error {
	if _, err := decodeStrict(o.Object, into); err != nil {
		return o.Problem(errors.Join(typedKind(reflect.TypeOf(into).Elem(), false).check(o.Object)...))
	}
	return nil
}

func decodeStrict(value, into any) (unknownFields []error, err error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return strictjson.UnmarshalStrict(data, into, strictjson.DisallowUnknownFields)
}

// locate finds the innermost part of value that fails to decode by itself. The
// decoder names no field for a bad quantity, time or base64, and never a map key or an index.
func locate(path *field.Path, value any, decode func(any) error) error {
	switch value := value.(type) {
	case map[string]any:
		if decode(map[string]any{}) != nil {
			break
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			alone := func(part any) error { return decode(map[string]any{key: part}) }
			if alone(value[key]) != nil {
				return locate(path.Child(key), value[key], alone)
			}
		}
	case []any:
		if decode([]any{}) != nil {
			break
		}
		alone := func(part any) error { return decode([]any{part}) }
		for i, item := range value {
			if alone(item) != nil {
				return locate(path.Index(i), item, alone)
			}
		}
	}
	err := decode(value)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s is %s, but must be %s", path, describe(value), expectation(mismatch.Type, value))
	}
	return fmt.Errorf("%s: %w", path, err)
}

func expectation(goType reflect.Type, got any) string {
	switch goType.Kind() {
	case reflect.String:
		if described := describe(got); described == "a number" || described == "a boolean" {
			return "a string; put it in quotes"
		}
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Struct, reflect.Map:
		return "a map"
	case reflect.Slice:
		if goType.Elem().Kind() == reflect.Uint8 {
			return "a string in base64"
		}
		return "a list"
	case reflect.Int32, reflect.Int64:
		return fmt.Sprintf("a whole number of %d bits", goType.Bits())
	}
	return "of type " + goType.String()
}
