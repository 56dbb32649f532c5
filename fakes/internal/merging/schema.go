// Package merging supplies the schemas by which server-side apply merges built-in kinds.
//
// client-go has them all, in one document that takes most of a tenth of a second
// to parse. For the common groups this package derives an OpenAPI schema from the
// Go type in a few milliseconds. A test holds the two equal.
package merging

import (
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/kube-openapi/pkg/util"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

const mapType, listType = "x-kubernetes-map-type", "x-kubernetes-list-type"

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
	all := models{}
	root := all.add(reflect.TypeOf(object).Elem())
	markKind(all[root], kind)
	return managedfields.NewTypeConverter(all, false)
}

// markKind makes a model the one for objects of a kind.
func markKind(model *spec.Schema, kind schema.GroupVersionKind) {
	model.AddExtension("x-kubernetes-group-version-kind", []any{map[string]any{"group": kind.Group, "version": kind.Version, "kind": kind.Kind}})
}

// models are the schemas of structs, by their OpenAPI names.
type models map[string]*spec.Schema

func (m models) schemaOf(t reflect.Type) *spec.Schema {
	switch t.Kind() {
	case reflect.Pointer:
		return m.schemaOf(t.Elem())
	case reflect.String:
		return spec.StringProperty()
	case reflect.Bool:
		return spec.BoolProperty()
	case reflect.Map:
		return spec.MapProperty(m.schemaOf(t.Elem()))
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			return spec.StringProperty()
		}
		return spec.ArrayProperty(m.schemaOf(t.Elem()))
	case reflect.Struct:
		return spec.RefSchema(m.add(t))
	}
	return spec.Int64Property()
}

// add returns the name of a struct's model.
func (m models) add(t reflect.Type) string {
	name := util.ToRESTFriendlyName(t.PkgPath() + "." + t.Name())
	if m[name] != nil {
		return name
	}
	model := &spec.Schema{}
	m[name] = model
	switch t.Name() {
	case "Time", "MicroTime", "Quantity", "IntOrString":
		model.Typed("string", "int-or-string") // any scalar
	default:
		m.addFields(model.Typed("object", ""), t)
	}
	if isAtomicStruct(t.Name()) {
		model.AddExtension(mapType, "atomic")
	}
	return name
}

func (m models) addFields(model *spec.Schema, t reflect.Type) {
	for f := range t.Fields() {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		if name == "-" || !f.IsExported() {
			continue
		}
		if name == "" {
			m.addFields(model, f.Type)
			continue
		}
		field, path := m.schemaOf(f.Type), t.Name()+"."+name
		if field.Items != nil {
			markList(field, path, f.Tag)
		}
		if slices.Contains(atomicMaps, path) {
			field.AddExtension(mapType, "atomic")
		}
		if slices.Contains(granularFields, path) {
			field.AddExtension(mapType, "granular")
		}
		// A default matters only to the key of a list entry.
		if value, ok := keyDefaults[path]; ok {
			field.Default = value
		} else if !strings.Contains(options, "omitempty") {
			field.Default = zeroOf(f.Type)
		}
		model.SetProperty(name, *field)
	}
}

// markList makes a list a set, or a map by some keys. Unmarked, it is atomic.
func markList(list *spec.Schema, path string, tag reflect.StructTag) {
	keys, merged := listKeys[path]
	if !merged {
		keys = strings.Fields(tag.Get("patchMergeKey"))
		merged = strings.Contains(tag.Get("patchStrategy"), "merge") && !slices.Contains(atomicLists, path)
	}
	switch {
	case !merged:
	case len(keys) == 0:
		list.AddExtension(listType, "set")
	default:
		list.AddExtension(listType, "map")
		list.AddExtension("x-kubernetes-list-map-keys", keys)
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
