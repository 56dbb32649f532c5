// Package modeltest writes small histories by hand, with no server, for the tests of what judges them.
//
// An object goes by "web" if it is a ConfigMap, and otherwise by a form such as "Secret/web".
package modeltest

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
)

// Ref returns the ref of a name. All objects but namespaces are in the namespace "default".
func Ref(name string) kube.Ref {
	ref := kube.Ref{Kind: kube.ConfigMapKind.Kind, Namespace: "default", Name: name}
	if kind, rest, qualified := strings.Cut(name, "/"); qualified {
		ref.Kind, ref.Group, _ = strings.Cut(kind, ".")
		ref.Name = rest
	}
	if kube.KindOf(ref) == kube.NamespaceKind {
		ref.Namespace = ""
	}
	return ref
}

// Edit changes an object. The history is nil for a given one.
type Edit func(*model.History, *kube.Object)

// Object returns a given object.
func Object(name string, edits ...Edit) *kube.Object {
	o := blank(Ref(name), kube.StandInUID(name))
	for _, edit := range edits {
		edit(nil, o)
	}
	return o
}

// Given returns its arguments.
func Given(objects ...*kube.Object) []*kube.Object { return objects }

func blank(ref kube.Ref, uid types.UID) *kube.Object {
	o := &kube.Object{}
	o.SetGroupVersionKind(kube.KindOf(ref).WithVersion("v1"))
	o.SetNamespace(ref.Namespace)
	o.SetName(ref.Name)
	o.SetUID(uid)
	return o
}

// Path parses the path of a field, and panics if it is none.
func Path(text string) fieldpath.Path {
	path, err := fieldpath.Parse(text)
	if err != nil {
		panic(err)
	}
	return path
}

// Set writes a field.
func Set(path string, value any) Edit {
	return func(_ *model.History, o *kube.Object) { Path(path).Set(o.Object, value) }
}

// Unset removes a field.
func Unset(path string) Edit {
	return func(_ *model.History, o *kube.Object) { Path(path).Remove(o.Object) }
}

// Finalizers replaces the finalizers.
func Finalizers(names ...string) Edit {
	return func(_ *model.History, o *kube.Object) { o.SetFinalizers(names) }
}

// OwnedBy adds the object that now has that name, or else the given one, as a controller.
func OwnedBy(name string) Edit {
	return func(h *model.History, o *kube.Object) {
		ref, uid := Ref(name), kube.StandInUID(name)
		if h != nil && h.Current(ref) != nil {
			uid = h.Current(ref).GetUID()
		}
		owner := metav1.OwnerReference{APIVersion: "v1", Kind: ref.Kind, Name: ref.Name, UID: uid, Controller: new(true)}
		o.SetOwnerReferences(append(o.GetOwnerReferences(), owner))
	}
}
