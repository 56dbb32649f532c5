package store

import (
	"fmt"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/storage"

	"github.com/racer/racer/internal/kubeversion"
)

// Entry is one revision of one object. It is kept encoded, as in etcd, so that
// timestamps round, and no-op writes are detected, as on a real server.
type Entry struct {
	key      string
	data     []byte
	revision uint64
	decoded  atomic.Pointer[decoding]
}

// Name returns the object's name, after its namespace and a slash if it has one.
func (e *Entry) Name(prefix string) string {
	return strings.TrimPrefix(e.key, prefix+"/")
}

// decoding is an entry as one view sees it.
type decoding struct {
	view   *View
	object runtime.Object
	other  *decoding

	once    sync.Once
	generic *unstructured.Unstructured
}

// View reads and writes the entries of one resource in one version. It is the
// storage.Interface of that resource, for the store in each request's context.
type View struct {
	kubeversion.UncachedStorage

	Prefix string
	Kind   schema.GroupVersionKind
	Codec  runtime.Codec
	New    func() runtime.Object
	// Externalize converts to Kind's Go type where Codec decodes to another. It may be nil.
	Externalize func(runtime.Object) (runtime.Object, error)
	// CallsWebhook says that Codec may. What it decodes is then not kept on the entry, which
	// snapshots share, so that a request makes the same calls after every restore.
	CallsWebhook bool
}

// Object returns the entry's object, which is shared and must not be changed.
func (v *View) Object(entry *Entry) (runtime.Object, error) {
	d, err := v.decode(entry)
	if err != nil {
		return nil, err
	}
	return d.object, nil
}

// Unstructured is Object in generic form, or nil if the entry cannot be read in this view.
func (v *View) Unstructured(entry *Entry) *unstructured.Unstructured {
	d, err := v.decode(entry)
	if err != nil {
		return nil
	}
	d.once.Do(func() { d.generic = v.toUnstructured(d.object) })
	return d.generic
}

func (v *View) toUnstructured(object runtime.Object) *unstructured.Unstructured {
	if generic, ok := object.(*unstructured.Unstructured); ok {
		return generic
	}
	var err error
	if v.Externalize != nil {
		if object, err = v.Externalize(object); err != nil {
			return nil
		}
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return nil
	}
	generic := &unstructured.Unstructured{Object: content}
	generic.SetGroupVersionKind(v.Kind)
	return generic
}

func (v *View) decode(entry *Entry) (*decoding, error) {
	for {
		known := entry.decoded.Load()
		for d := known; d != nil; d = d.other {
			if d.view == v {
				return d, nil
			}
		}
		object := v.New()
		if _, _, err := v.Codec.Decode(entry.data, nil, object); err != nil {
			return nil, storage.NewInternalError(fmt.Errorf("decoding %s: %w", entry.key, err))
		}
		if err := versioner.UpdateObject(object, entry.revision); err != nil {
			return nil, err
		}
		if v.CallsWebhook {
			return &decoding{view: v, object: object}, nil
		}
		entry.decoded.CompareAndSwap(known, &decoding{view: v, object: object, other: known})
	}
}

func (v *View) encode(key string, object runtime.Object) (*Entry, error) {
	if err := versioner.PrepareObjectForStorage(object); err != nil {
		return nil, err
	}
	data, err := runtime.Encode(v.Codec, object)
	if err != nil {
		return nil, err
	}
	entry := &Entry{key: key, data: data}
	return entry, checkSize(entry)
}

// copy returns an object that the caller may change.
func (v *View) copy(entry *Entry) (runtime.Object, error) {
	object, err := v.Object(entry)
	if err != nil {
		return nil, err
	}
	return object.DeepCopyObject(), nil
}

func (v *View) copyInto(entry *Entry, out runtime.Object) error {
	object, err := v.copy(entry)
	if err == nil && out != nil {
		assign(out, object)
	}
	return err
}

func assign(to, from runtime.Object) {
	reflect.ValueOf(to).Elem().Set(reflect.ValueOf(from).Elem())
}
