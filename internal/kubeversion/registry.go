package kubeversion

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	"k8s.io/apiserver/pkg/storage/storagebackend/factory"
)

// UpdateRules is rest.RESTUpdateStrategy as it is before v0.37, which gives the two Allow methods a context.
type UpdateRules interface {
	runtime.ObjectTyper
	NamespaceScoped() bool
	AllowCreateOnUpdate() bool
	AllowUnconditionalUpdate() bool
	PrepareForUpdate(ctx context.Context, object, old runtime.Object)
	ValidateUpdate(ctx context.Context, object, old runtime.Object) field.ErrorList
	WarningsOnUpdate(ctx context.Context, object, old runtime.Object) []string
	Canonicalize(object runtime.Object)
}

type withContext struct{ UpdateRules }

func (w withContext) AllowCreateOnUpdate(context.Context) bool {
	return w.UpdateRules.AllowCreateOnUpdate()
}

func (w withContext) AllowUnconditionalUpdate(context.Context) bool {
	return w.UpdateRules.AllowUnconditionalUpdate()
}

// UpdateStrategy returns the rules in the form that this version's registry takes.
func UpdateStrategy(rules UpdateRules) (rest.RESTUpdateStrategy, error) {
	for _, form := range []any{rules, withContext{rules}} {
		if strategy, ok := form.(rest.RESTUpdateStrategy); ok {
			return strategy, nil
		}
	}
	return nil, fmt.Errorf("racer does not support the update strategies of Kubernetes %s", release)
}

// UncachedStorage is embedded in a storage.Interface that has no watch cache in
// front of it. It supplies the methods that only some versions have.
type UncachedStorage struct {
	// Interface stays nil. It supplies DeleteOnce and UpdateOnce, which v0.38 adds
	// for the watch cache alone, and whose arguments earlier versions cannot name.
	storage.Interface
}

// SetKeysFunc is in v0.34.
func (UncachedStorage) SetKeysFunc(storage.KeysFunc) {}

// EnableResourceSizeEstimation takes its place from v0.35.
func (UncachedStorage) EnableResourceSizeEstimation(storage.KeysFunc) error { return nil }

// StorageDecorator returns a decorator that calls open. In v0.38 a decorator gains
// an argument whose type earlier versions lack, so no one function literal fits all.
func StorageDecorator(open func(codec runtime.Codec, prefix string, newObject func() runtime.Object) storage.Interface) generic.StorageDecorator {
	return reflect.MakeFunc(reflect.TypeFor[generic.StorageDecorator](), func(arguments []reflect.Value) []reflect.Value {
		opened := open(first[*storagebackend.ConfigForResource](arguments).Codec, first[string](arguments), first[func() runtime.Object](arguments))
		return []reflect.Value{reflect.ValueOf(opened), reflect.ValueOf(factory.DestroyFunc(func() {})), reflect.Zero(reflect.TypeFor[error]())}
	}).Interface().(generic.StorageDecorator)
}

func first[T any](values []reflect.Value) T {
	i := slices.IndexFunc(values, func(value reflect.Value) bool { return value.Type() == reflect.TypeFor[T]() })
	return values[i].Interface().(T)
}
