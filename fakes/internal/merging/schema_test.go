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
	shapes := map[string]string{}
	// The types of structured-merge-diff differ between versions, so they are inferred and never named.
	pending := mapOf("", value.TypeRef())
	for len(pending) > 0 {
		path := slices.Collect(maps.Keys(pending))[0]
		ref := pending[path]
		delete(pending, path)
		if shapes[path] != "" {
			continue
		}
		atom, resolved := value.Schema().Resolve(ref)
		switch {
		case !resolved:
			shapes[path] = "unresolved"
		case atom.Scalar != nil && atom.Map != nil:
			shapes[path] = fmt.Sprint("anything, atomic: ", atom.Map.ElementRelationship == "atomic")
		case atom.Scalar != nil:
			shapes[path] = string(*atom.Scalar)
		case atom.List != nil:
			element, _ := value.Schema().Resolve(atom.List.ElementType)
			shapes[path] = fmt.Sprint(atom.List.ElementRelationship, " list")
			for _, key := range atom.Keys {
				field, _ := element.FindField(key)
				shapes[path] += fmt.Sprintf(" %s=%#v", key, field.Default)
			}
			pending[path+"[]"] = atom.List.ElementType
		case len(atom.Fields) == 0:
			shapes[path] = fmt.Sprint("map, atomic: ", atom.Map.ElementRelationship == "atomic")
			pending[path+"[]"] = atom.Map.ElementType
		default:
			name := (*ref.NamedType)[strings.LastIndex(*ref.NamedType, ".")+1:]
			shapes[path] = fmt.Sprint(name, ", atomic: ", atom.Map.ElementRelationship == "atomic")
			for _, field := range atom.Fields {
				pending[name+"."+field.Name] = field.Type
			}
		}
	}
	return shapes
}

func mapOf[Value any](key string, value Value) map[string]Value { return map[string]Value{key: value} }
