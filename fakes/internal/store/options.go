package store

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/storagebackend"

	"github.com/racer/racer/internal/kubeversion"
)

// Options puts a registry of k8s.io/apiserver on a View.
type Options struct {
	Prefix string
	Codec  runtime.Codec
	// Opened receives each view as a registry opens it, and completes it.
	Opened func(*View)
}

// GetRESTOptions implements generic.RESTOptionsGetter.
func (o Options) GetRESTOptions(resource schema.GroupResource, _ runtime.Object) (generic.RESTOptions, error) {
	return generic.RESTOptions{
		StorageConfig:           &storagebackend.ConfigForResource{Config: storagebackend.Config{Codec: o.Codec}, GroupResource: resource},
		Decorator:               kubeversion.StorageDecorator(o.open),
		EnableGarbageCollection: true,
		DeleteCollectionWorkers: 1,
		ResourcePrefix:          o.Prefix,
	}, nil
}

func (o Options) open(codec runtime.Codec, prefix string, newObject func() runtime.Object) storage.Interface {
	view := &View{Prefix: prefix, Codec: codec, New: newObject}
	o.Opened(view)
	return view
}
