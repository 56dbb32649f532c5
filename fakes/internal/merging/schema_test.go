package merging

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	smd "sigs.k8s.io/structured-merge-diff/v6/schema"
)

func TestDerivedSchemasMergeAsClientGosDo(t *testing.T) {
	reference := applyconfigurations.NewTypeConverter(scheme.Scheme)
	differences, compared := map[string]bool{}, 0
	for kind := range scheme.Scheme.AllKnownTypes() {
		object, _ := scheme.Scheme.New(kind)
		_, isObject := object.(metav1.Object)
		stored := isObject && scheme.Scheme.Recognizes(kind.GroupVersion().WithKind(kind.Kind+"List"))
		if !stored || kind.Version != "v1" || !slices.Contains(derivedGroups, kind.Group) {
			continue
		}
		object.GetObjectKind().SetGroupVersionKind(kind)
		derived, err := TypeConverter(scheme.Scheme, kind)
		if err != nil {
			t.Fatal(err)
		}
		want, got := outline(t, reference, object), outline(t, derived, object)
		for _, path := range slices.Concat(slices.Collect(maps.Keys(want)), slices.Collect(maps.Keys(got))) {
			compared++
			if want[path] != got[path] {
				differences[fmt.Sprintf("%s: derived %q, want %q", path, got[path], want[path])] = true
			}
		}
	}
	if len(differences) > 0 || compared == 0 {
		t.Errorf("of %d comparisons, markers.go must mend:\n%s", compared, strings.Join(slices.Sorted(maps.Keys(differences)), "\n"))
	}
}

// outline describes each field that an object can reach by all that bears on a merge.
func outline(t *testing.T, converter managedfields.TypeConverter, object runtime.Object) map[string]string {
	value, err := converter.ObjectToTyped(object)
	if err != nil {
		t.Fatal(err)
	}
	o := outliner{schema: value.Schema(), fields: map[string]string{}}
	o.describe(value.TypeRef())
	return o.fields
}

type outliner struct {
	schema *smd.Schema
	fields map[string]string
}

func (o outliner) describe(ref smd.TypeRef) string {
	atom, _ := o.schema.Resolve(ref)
	switch {
	case atom == smd.Atom{}:
		return "unresolved"
	case atom.Scalar != nil && atom.Map != nil:
		return "anything"
	case atom.Scalar != nil:
		return string(*atom.Scalar)
	case atom.List != nil:
		element, _ := o.schema.Resolve(atom.List.ElementType)
		var keys []string
		for _, key := range atom.Keys {
			field, _ := element.FindField(key)
			keys = append(keys, fmt.Sprintf("%s=%#v", key, field.Default))
		}
		return fmt.Sprint(atom.List.ElementRelationship, " list", keys, " of ", o.describe(atom.List.ElementType))
	}
	shape := "granular "
	if atom.Map.ElementRelationship == smd.Atomic {
		shape = "atomic "
	}
	if len(atom.Fields) == 0 {
		return shape + "map of " + o.describe(atom.Map.ElementType)
	}
	name := (*ref.NamedType)[strings.LastIndex(*ref.NamedType, ".")+1:]
	for _, field := range atom.Fields {
		o.fields[name+"."+field.Name] = o.describe(field.Type)
	}
	return shape + name
}
