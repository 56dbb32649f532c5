package builtin

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/fakes/internal/served"
	"github.com/racer/racer/internal/kubeversion"
)

// RemovedSince returns the versions that Kubernetes 1.minor served and this release does not, as other names for the
// present ones. That holds only for a version which the present one has every field of, so others are left out.
func RemovedSince(minor int) []*served.Resource {
	var resources []*served.Resource
	mature := kubeversion.MostMatureVersions()
	for _, old := range kubeversion.RemovedSince(minor) {
		present := old.GroupKind().WithVersion(mature[old.GroupKind()])
		if k, ok := plainKind(old.GroupKind()); ok && fits(kubeversion.TypeOf(old), kubeversion.TypeOf(present)) {
			k.group, k.version, k.storedAs = old.Group, old.Version, renaming(kubeversion.TypeOf(present))
			resources = append(resources, k.resource())
		}
	}
	slices.SortFunc(resources, func(a, b *served.Resource) int { return cmp.Compare(a.String(), b.String()) })
	return resources
}

// plainKind finds a stored kind that has no rules of its own, which would take it for the present Go type.
func plainKind(name schema.GroupKind) (kind, bool) {
	for _, g := range groups() {
		for _, k := range g.kinds {
			if g.name == name.Group && k.name == name.Kind {
				return k, !k.is(hasScale|review) && k.storedAs == nil && k.setDefaults == nil &&
					k.onCreate == nil && k.onUpdate == nil && k.validate == nil && k.validateUpdate == nil
			}
		}
	}
	return kind{}, false
}

func renaming(stored reflect.Type) *conversion {
	// Neither step can fail, since the fields that the types share are alike.
	copyFields := func(in, out runtime.Object) {
		data, _ := json.Marshal(in)
		_ = json.Unmarshal(data, out)
		out.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	}
	return &conversion{newStored: func() message { return reflect.New(stored).Interface().(message) }, toStored: copyFields, fromStored: copyFields}
}

// fits reports whether all that one type holds has the same place in the JSON of another.
func fits(old, present reflect.Type) bool {
	switch {
	case old == present:
		return true
	case old.Kind() == reflect.Pointer:
		return fits(old.Elem(), present)
	case present.Kind() == reflect.Pointer:
		return fits(old, present.Elem())
	case old.Kind() != present.Kind():
		return false
	case old.Kind() == reflect.Slice, old.Kind() == reflect.Map:
		return fits(old.Elem(), present.Elem())
	case old.Kind() != reflect.Struct:
		return true
	}
	for field := range old.Fields() {
		if other, ok := present.FieldByName(field.Name); !ok || jsonName(other) != jsonName(field) || !fits(field.Type, other.Type) {
			return false
		}
	}
	return true
}

func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}
