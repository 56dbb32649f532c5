// Package widget is a small custom resource for the catalog's stories.
package widget

import (
	_ "embed"
	"slices"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"
)

// The names of the resource.
var (
	GroupVersion = schema.GroupVersion{Group: "catalog.racer.example", Version: "v1"}
	Kind         = GroupVersion.WithKind("Widget")
	Resource     = GroupVersion.WithResource("widgets")
)

// Widget is namespaced, and has a status subresource.
type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec   Spec   `json:"spec,omitzero"`
	Status Status `json:"status,omitzero"`
}

// Spec is what a Widget should be.
type Spec struct {
	Image  string `json:"image,omitempty"`
	Policy string `json:"policy,omitempty"`
}

// Status is what a Widget is.
type Status struct {
	// Queue is set once the widget has been admitted to one.
	Queue      string             `json:"queue,omitempty"`
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// List is a list of Widgets.
type List struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []Widget `json:"items"`
}

// New returns a Widget in the default namespace.
func New(name string, spec Spec) *Widget {
	return &Widget{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}, Spec: spec}
}

// DeepCopy returns a copy that shares nothing with w.
func (w *Widget) DeepCopy() *Widget {
	out := *w
	w.DeepCopyInto(&out.ObjectMeta)
	out.Status.Conditions = slices.Clone(w.Status.Conditions)
	return &out
}

// DeepCopyObject implements [runtime.Object].
func (w *Widget) DeepCopyObject() runtime.Object { return w.DeepCopy() }

// DeepCopyObject implements [runtime.Object].
func (l *List) DeepCopyObject() runtime.Object {
	out := &List{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy()}
	for i := range l.Items {
		out.Items = append(out.Items, *l.Items[i].DeepCopy())
	}
	return out
}

// Scheme holds Widget and the built-in kinds. It is shared, so it must not be changed.
var Scheme = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	scheme.AddKnownTypeWithName(Kind, &Widget{})
	scheme.AddKnownTypeWithName(GroupVersion.WithKind("WidgetList"), &List{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return scheme
})

//go:embed crd.yaml
var definition []byte

// CRDs returns the definition of Widget.
func CRDs() []*apiextensionsv1.CustomResourceDefinition {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	utilruntime.Must(yaml.UnmarshalStrict(definition, crd))
	return []*apiextensionsv1.CustomResourceDefinition{crd}
}
