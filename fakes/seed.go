package fakes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/racer/racer/fakes/internal/builtin"
	"github.com/racer/racer/fakes/internal/router"
)

var namespaceKind = corev1.SchemeGroupVersion.WithKind("Namespace")

func seed(server *router.Router, scheme *runtime.Scheme, objects []client.Object) error {
	kinds := make([]schema.GroupVersionKind, len(objects))
	for i, object := range objects {
		var err error
		if kinds[i], err = kindOf(object, scheme); err != nil {
			return fmt.Errorf("WithObjects: object %d: %w", i+1, err)
		}
	}
	for _, foundations := range []bool{true, false} {
		for i, object := range objects {
			if foundations != (kinds[i] == namespaceKind || kinds[i] == crdKind) {
				continue
			}
			if err := create(server, kinds[i], object); err != nil {
				return err
			}
		}
	}
	return nil
}

func kindOf(object client.Object, scheme *runtime.Scheme) (schema.GroupVersionKind, error) {
	if value := reflect.ValueOf(object); !value.IsValid() || value.Kind() == reflect.Pointer && value.IsNil() {
		return schema.GroupVersionKind{}, errors.New("it is nil")
	}
	if scheme != nil {
		if kind, err := apiutil.GVKForObject(object, scheme); err == nil {
			return kind, nil
		}
	}
	kind, err := apiutil.GVKForObject(object, builtinScheme())
	if runtime.IsNotRegisteredError(err) {
		return kind, fmt.Errorf("the type %T is in no scheme; pass one with WithScheme", object)
	}
	return kind, err
}

func create(server *router.Router, kind schema.GroupVersionKind, object client.Object) error {
	if err := createWithStatus(server, kind, object); err != nil {
		return fmt.Errorf("creating %s %q: %w", kind.Kind, object.GetName(), err)
	}
	return nil
}

func createWithStatus(server *router.Router, kind schema.GroupVersionKind, object client.Object) error {
	resource := server.Find(kind)
	if resource == nil {
		if successor := builtin.Successor(kind.Group, kind.Kind); successor != nil {
			return fmt.Errorf("this kind is not served in %s; use %s", kind.GroupVersion(), successor.GroupVersion())
		}
		return fmt.Errorf("no such kind is served in %s; is its CRD missing?", kind.GroupVersion())
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object.DeepCopyObject())
	if err != nil {
		return err
	}
	wanted := &unstructured.Unstructured{Object: content}
	wanted.SetGroupVersionKind(kind)
	wanted.SetResourceVersion("")

	config := unlimitedConfig(host)
	config.Transport = server
	all, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	var namespace string
	if resource.Namespaced {
		namespace = cmp.Or(wanted.GetNamespace(), metav1.NamespaceDefault)
	}
	ctx, objects := context.Background(), all.Resource(resource.GroupVersionResource).Namespace(namespace)
	created, err := objects.Create(ctx, wanted, metav1.CreateOptions{})
	if err != nil || kind == crdKind || !slices.Contains(resource.Subresources, "status") || !hasStatus(object) {
		return err
	}
	created.Object["status"] = content["status"]
	_, err = objects.UpdateStatus(ctx, created, metav1.UpdateOptions{})
	return err
}

func hasStatus(object client.Object) bool {
	if generic, ok := object.(*unstructured.Unstructured); ok {
		return generic.Object["status"] != nil
	}
	status := reflect.Indirect(reflect.ValueOf(object)).FieldByName("Status")
	return status.IsValid() && !status.IsZero()
}
