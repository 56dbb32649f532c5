package subject

import (
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/recent"
)

// decodedBytes bounds what decoded holds, as the size of the objects' JSON.
const decodedBytes = 4 << 20

// decoded holds stored objects in their Go types, as an informer does. To copy one costs a tenth of converting it.
type decoded struct {
	recent.Cache[decodedKey, runtime.Object]
}

type decodedKey struct {
	goType reflect.Type
	stored *kube.Object
}

// as returns a new object of that type with the stored one's content.
func (d *decoded) as(goType reflect.Type, stored *kube.Object) (runtime.Object, error) {
	key := decodedKey{goType, stored}
	if known := d.Get(key); known != nil {
		return known.DeepCopyObject(), nil
	}
	typed, ok := reflect.New(goType).Interface().(runtime.Object)
	if !ok {
		return nil, fmt.Errorf("%s is no Kubernetes object", goType)
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, typed); err != nil {
		return nil, err
	}
	d.Add(key, typed, kube.Size(stored))
	return typed.DeepCopyObject(), nil
}
