// Package merging supplies the schemas by which server-side apply merges built-in kinds.
//
// client-go has them all, in one document that takes most of a tenth of a second
// to parse. For the common groups this package derives the same schema from the
// Go type in about a millisecond. A test holds the two equal.
package merging

import (
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/utils/ptr"
	smd "sigs.k8s.io/structured-merge-diff/v6/schema"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
)

// derivedGroups are those that the tables in markers.go cover.
var derivedGroups = []string{"", "apps", "batch", "coordination.k8s.io", "networking.k8s.io", "policy", "rbac.authorization.k8s.io"}

// TypeConverter returns the converter for one kind of the scheme.
func TypeConverter(scheme *runtime.Scheme, kind schema.GroupVersionKind) (managedfields.TypeConverter, error) {
	if !slices.Contains(derivedGroups, kind.Group) {
		return applyconfigurations.NewTypeConverter(scheme), nil
	}
	object, err := scheme.New(kind)
	if err != nil {
		return nil, err
	}
	d := deriver{known: map[reflect.Type]bool{}, types: slices.Clone(typed.DeducedParseableType.Schema.Types)}
	d.refer(reflect.TypeOf(object))
	return managedfields.NewSchemeTypeConverter(scheme, &typed.Parser{Schema: smd.Schema{Types: d.types}}), nil
}

type deriver struct {
	known map[reflect.Type]bool
	types []smd.TypeDef
}

func scalar(kind smd.Scalar) smd.TypeRef { return smd.TypeRef{Inlined: smd.Atom{Scalar: &kind}} }

func (d *deriver) refer(t reflect.Type) smd.TypeRef {
	switch t.Kind() {
	case reflect.Pointer:
		return d.refer(t.Elem())
	case reflect.String:
		return scalar(smd.String)
	case reflect.Bool:
		return scalar(smd.Boolean)
	case reflect.Map:
		return smd.TypeRef{Inlined: smd.Atom{Map: &smd.Map{ElementType: d.refer(t.Elem())}}}
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			return scalar(smd.String)
		}
		return smd.TypeRef{Inlined: smd.Atom{List: &smd.List{ElementType: d.refer(t.Elem()), ElementRelationship: smd.Atomic}}}
	case reflect.Struct:
		return d.referToStruct(t)
	}
	return scalar(smd.Numeric)
}

func (d *deriver) referToStruct(t reflect.Type) smd.TypeRef {
	if t == reflect.TypeFor[runtime.RawExtension]() {
		return typed.DeducedParseableType.TypeRef
	}
	name := t.String()
	if model, ok := reflect.New(t).Interface().(interface{ OpenAPIModelName() string }); ok {
		name = model.OpenAPIModelName()
	}
	if !d.known[t] {
		d.known[t] = true
		atom := d.define(t)
		d.types = append(d.types, smd.TypeDef{Name: name, Atom: atom})
	}
	return smd.TypeRef{NamedType: &name}
}

func (d *deriver) define(t reflect.Type) smd.Atom {
	switch t.Name() {
	case "Time", "MicroTime", "Quantity", "IntOrString":
		return smd.Atom{Scalar: ptr.To(smd.Untyped)}
	}
	fields := &smd.Map{Fields: d.fields(t)}
	if len(fields.Fields) == 0 { // such as FieldsV1
		fields.ElementType = typed.DeducedParseableType.TypeRef
	}
	if slices.Contains(atomicStructs, t.Name()) {
		fields.ElementRelationship = smd.Atomic
	}
	return smd.Atom{Map: fields}
}

func (d *deriver) fields(t reflect.Type) []smd.StructField {
	var fields []smd.StructField
	for f := range t.Fields() {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		if name == "-" || !f.IsExported() {
			continue
		}
		if name == "" {
			fields = append(fields, d.fields(f.Type)...)
			continue
		}
		field, path := smd.StructField{Name: name, Type: d.refer(f.Type)}, t.Name()+"."+name
		if list := field.Type.Inlined.List; list != nil {
			markList(list, path, f.Tag)
		}
		if slices.Contains(atomicMaps, path) {
			field.Type.Inlined.Map.ElementRelationship = smd.Atomic
		}
		if slices.Contains(granularFields, path) {
			field.Type.ElementRelationship = ptr.To(smd.Separable)
		}
		// A default matters only to the key of a list entry.
		if value, ok := keyDefaults[path]; ok {
			field.Default = value
		} else if !strings.Contains(options, "omitempty") {
			field.Default = zeroOf(f.Type)
		}
		fields = append(fields, field)
	}
	return fields
}

func markList(list *smd.List, path string, tag reflect.StructTag) {
	if keys, ok := listKeys[path]; ok {
		list.ElementRelationship, list.Keys = smd.Associative, keys
	} else if strings.Contains(tag.Get("patchStrategy"), "merge") && !slices.Contains(atomicLists, path) {
		list.ElementRelationship, list.Keys = smd.Associative, strings.Fields(tag.Get("patchMergeKey"))
	}
}

func zeroOf(t reflect.Type) any {
	switch t.Kind() {
	case reflect.String:
		return ""
	case reflect.Int32, reflect.Int64:
		return 0
	}
	return nil
}
