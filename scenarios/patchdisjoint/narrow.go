package patchdisjoint

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/racer/racer/scenarios/internal/widget"
)

// narrowWidget is a Widget to a controller that was built before spec.policy existed.
type narrowWidget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec struct {
		Image string `json:"image,omitempty"`
	} `json:"spec,omitzero"`
	Status widget.Status `json:"status,omitzero"`
}

func (w *narrowWidget) clone() *narrowWidget {
	out := *w
	w.DeepCopyInto(&out.ObjectMeta)
	out.Status.Conditions = slices.Clone(w.Status.Conditions)
	return &out
}

func (w *narrowWidget) DeepCopyObject() runtime.Object { return w.clone() }

func narrowScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	scheme.AddKnownTypeWithName(widget.Kind, &narrowWidget{})
	metav1.AddToGroupVersion(scheme, widget.GroupVersion)
	return scheme
}
