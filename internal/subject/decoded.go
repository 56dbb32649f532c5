package subject

import (
	"fmt"
	"reflect"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/racer/racer/internal/kube"
)

// decodedBytes bounds what decoded holds, as the size of the objects' JSON.
const decodedBytes = 4 << 20

// decoded holds stored objects in their Go types, as an informer does. To copy one costs a tenth of converting it.
type decoded struct {
	mu      sync.Mutex
	objects map[decodedKey]runtime.Object
	size    int
}

type decodedKey struct {
	goType reflect.Type
	stored *kube.Object
}

// as returns a new object of that type with the stored one's content.
func (d *decoded) as(goType reflect.Type, stored *kube.Object) (runtime.Object, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	key := decodedKey{goType, stored}
	if known := d.objects[key]; known != nil {
		return known.DeepCopyObject(), nil
	}
	typed, ok := reflect.New(goType).Interface().(runtime.Object)
	if !ok {
		return nil, fmt.Errorf("%s is no Kubernetes object", goType)
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, typed); err != nil {
		return nil, err
	}
	size := kube.Size(stored)
	if d.objects == nil || d.size+size > decodedBytes {
		d.objects, d.size = map[decodedKey]runtime.Object{}, 0
	}
	d.objects[key] = typed
	d.size += size
	return typed.DeepCopyObject(), nil
}
