package rival

import (
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
)

// Schemas is what is known of the fields of each kind.
type Schemas struct {
	// Scheme may be nil.
	Scheme *runtime.Scheme
	CRDs   []*apiextensionsv1.CustomResourceDefinition
}

// SchemasOf returns what the scenario tells of them.
func SchemasOf(scenario *model.Scenario) Schemas {
	return Schemas{Scheme: scenario.Scheme, CRDs: scenario.AllCRDs()}
}

// shape is what is known of one field. Either source may be missing.
type shape struct {
	builtIn bool
	goType  reflect.Type
	schema  *apiextensionsv1.JSONSchemaProps
	// member names, in a built-in kind, the last struct field on the way here, as in "PodSpec.volumes".
	member string
}

func (s Schemas) of(o *kube.Object) shape {
	gvk := o.GroupVersionKind()
	for _, crd := range s.CRDs {
		for _, version := range crd.Spec.Versions {
			if crd.Spec.Group == gvk.Group && crd.Spec.Names.Kind == gvk.Kind && version.Name == gvk.Version && version.Schema != nil {
				return shape{goType: goTypeOf(s.Scheme, o), schema: version.Schema.OpenAPIV3Schema}
			}
		}
	}
	if goType := goTypeOf(scheme.Scheme, o); goType != nil && strings.HasPrefix(goType.PkgPath(), apiPackages) {
		return shape{builtIn: true, goType: goType}
	}
	return shape{goType: goTypeOf(s.Scheme, o)}
}

func goTypeOf(in *runtime.Scheme, o *kube.Object) reflect.Type {
	if in == nil {
		return nil
	}
	goType := in.AllKnownTypes()[o.GroupVersionKind()]
	if goType == reflect.TypeFor[kube.Object]() {
		return nil
	}
	return goType
}

func (s shape) at(path fieldpath.Path) shape {
	for _, segment := range path {
		if s.builtIn && s.goType != nil && s.goType.Kind() == reflect.Struct {
			s.member = s.goType.Name() + "." + segment.Name
		}
		s.goType, s.schema = childType(s.goType, segment), childSchema(s.schema, segment)
	}
	return s
}

func childType(t reflect.Type, segment fieldpath.Segment) reflect.Type {
	switch {
	case t == nil:
	case t.Kind() == reflect.Map, t.Kind() == reflect.Slice:
		return indirect(t.Elem())
	case t.Kind() == reflect.Struct:
		for field := range t.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if name == "" && field.Anonymous {
				if inlined := childType(indirect(field.Type), segment); inlined != nil {
					return inlined
				}
			} else if name == segment.Name {
				return indirect(field.Type)
			}
		}
	}
	return nil
}

func indirect(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t
}

func childSchema(s *apiextensionsv1.JSONSchemaProps, segment fieldpath.Segment) *apiextensionsv1.JSONSchemaProps {
	switch {
	case s == nil:
	case s.Items != nil:
		return s.Items.Schema
	case s.AdditionalProperties != nil:
		return s.AdditionalProperties.Schema
	default:
		if property, ok := s.Properties[segment.Name]; ok {
			return &property
		}
	}
	return nil
}

// anyChild steps into a list or a map.
var anyChild = fieldpath.Path{{Type: fieldpath.Wildcard}}

func (s shape) isBytes() bool {
	return s.goType == reflect.TypeFor[[]byte]() || s.schema != nil && s.schema.Format == "byte"
}

// isOpenMap reports whether the field takes a string under any key.
func (s shape) isOpenMap() bool {
	element := s.at(anyChild)
	switch {
	case s.goType != nil && s.goType.Kind() == reflect.Map:
		return element.goType.Kind() == reflect.String || element.isBytes()
	case s.schema != nil && element.schema != nil:
		return element.schema.Type == "string"
	case s.schema != nil:
		return s.goType == nil && s.schema.XPreserveUnknownFields != nil && *s.schema.XPreserveUnknownFields
	}
	return s.goType == nil && !s.builtIn
}

func (s shape) isList() bool {
	return s.goType != nil && s.goType.Kind() == reflect.Slice || s.schema != nil && s.schema.Type == "array"
}

// scalarProperties returns a zero value for each scalar that a CRD declares in this field.
func (s shape) scalarProperties() map[string]any {
	if s.schema == nil {
		return nil
	}
	zeros := map[string]any{"string": "", "integer": int64(0), "boolean": false}
	found := map[string]any{}
	for name, property := range s.schema.Properties {
		if zero, ok := zeros[property.Type]; ok {
			found[name] = zero
		}
	}
	return found
}

// keyFields returns the fields that must make an entry of this list unique.
func (s shape) keyFields(entry map[string]any) []string {
	if s.schema != nil && len(s.schema.XListMapKeys) > 0 {
		return s.schema.XListMapKeys[:1]
	}
	return slices.DeleteFunc([]string{"name", "key", "id", "mountPath", "containerPort", "port", "targetPort", "ip", "host"},
		func(name string) bool { return entry[name] == nil })
}
