package kubeversion

import (
	"io"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apiserver/pkg/registry/rest"
)

// v0.38 moves structured-merge-diff from v6 to v7, so racer can import neither.
// This file lets the compiler infer that module's types from Kubernetes' own signatures.

// fieldSet is *fieldpath.Set.
type fieldSet[Set any] interface {
	*Set
	FromJSON(io.Reader) error
	RecursiveDifference(*Set) *Set
}

// ResetFields returns the strategy by which writes through one version ignore
// some fields. They are written as in metadata.managedFields: {"f:status":{}}.
func ResetFields(version schema.GroupVersion, fields string) (rest.ResetFieldsStrategy, error) {
	return parseResetFields(rest.ResetFieldsStrategy.GetResetFields, version, fields)
}

type resetFields[Version ~string, Set any] map[Version]*Set

func (r resetFields[Version, Set]) GetResetFields() map[Version]*Set { return r }

func parseResetFields[Version ~string, Set any, Pointer fieldSet[Set]](
	_ func(rest.ResetFieldsStrategy) map[Version]Pointer, version schema.GroupVersion, fields string) (resetFields[Version, Set], error) {
	set := new(Set)
	return resetFields[Version, Set]{Version(version.String()): set}, Pointer(set).FromJSON(strings.NewReader(fields))
}

// NewFieldManager returns a field manager under which no writer comes to own
// the fields that resets names. resets may be nil.
func NewFieldManager(types managedfields.TypeConverter, scheme *runtime.Scheme, kind schema.GroupVersionKind, hub schema.GroupVersion,
	subresource string, resets rest.ResetFieldsStrategy) (*managedfields.FieldManager, error) {
	filters := emptyResultOf(rest.ResetFieldsFilterStrategy.GetResetFieldsFilter)
	if resets != nil {
		for version, set := range resets.GetResetFields() {
			filters[version] = excluding(set)
		}
	}
	return managedfields.NewDefaultFieldManager(types, runtime.UnsafeObjectConvertor(scheme), scheme, scheme, kind, hub, subresource, filters)
}

// filter is a fieldpath.Filter.
type filter[Set any] func(*Set) *Set

func (f filter[Set]) Filter(set *Set) *Set { return f(set) }

func excluding[Set any, Pointer fieldSet[Set]](excluded Pointer) filter[Set] {
	return func(set *Set) *Set { return Pointer(set).RecursiveDifference(excluded) }
}

func emptyResultOf[Receiver any, Key comparable, Value any](func(Receiver) map[Key]Value) map[Key]Value {
	return map[Key]Value{}
}

// ReplicasInSpec tells a scale handler that a version keeps its replicas at spec.replicas.
func ReplicasInSpec(version schema.GroupVersion) managedfields.ResourcePathMappings {
	paths := managedfields.ResourcePathMappings{}
	path := slices.Grow(paths[version.String()], 2)[:2]
	path[0].FieldName, path[1].FieldName = new("spec"), new("replicas")
	paths[version.String()] = path
	return paths
}
