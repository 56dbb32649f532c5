// Package database is the small operator API that the controller stories share:
// a Database that owns Volumes.
package database

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

var groupVersion = schema.GroupVersion{Group: "storage.example.com", Version: "v1"}

// Scheme returns a scheme with Databases, Volumes and the apps group.
func Scheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(groupVersion, &Database{}, &DatabaseList{}, &Volume{}, &VolumeList{})
	metav1.AddToGroupVersion(scheme, groupVersion)
	utilruntime.Must(appsv1.AddToScheme(scheme))
	return scheme
}

// Database is the kind that the stories' reconcilers serve.
type Database struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   Spec   `json:"spec,omitzero"`
	Status Status `json:"status,omitzero"`
}

// Spec is what a Database asks for.
type Spec struct {
	Replicas  int   `json:"replicas,omitempty"`
	Gibibytes int64 `json:"gibibytes,omitempty"`
}

// Status is what a reconciler has recorded.
type Status struct {
	// Volume is the name of the database's volume.
	Volume string `json:"volume,omitempty"`
	Phase  string `json:"phase,omitempty"`
}

// Volume stands for a PersistentVolumeClaim, without the finalizer and the
// rules on resizing that a real server's admission plugins add to one.
type Volume struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec VolumeSpec `json:"spec,omitzero"`
}

// VolumeSpec is the size of a Volume.
type VolumeSpec struct {
	Gibibytes int64 `json:"gibibytes,omitempty"`
}

// DatabaseList is a list of Databases.
type DatabaseList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Database `json:"items"`
}

// VolumeList is a list of Volumes.
type VolumeList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Volume `json:"items"`
}

// DeepCopyObject implements [runtime.Object].
func (d *Database) DeepCopyObject() runtime.Object {
	out := *d
	d.DeepCopyInto(&out.ObjectMeta)
	return &out
}

// DeepCopyObject implements [runtime.Object].
func (v *Volume) DeepCopyObject() runtime.Object {
	out := *v
	v.DeepCopyInto(&out.ObjectMeta)
	return &out
}

// DeepCopyObject implements [runtime.Object].
func (l *DatabaseList) DeepCopyObject() runtime.Object {
	out := &DatabaseList{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy(), Items: slices.Clone(l.Items)}
	for i := range l.Items {
		l.Items[i].DeepCopyInto(&out.Items[i].ObjectMeta)
	}
	return out
}

// DeepCopyObject implements [runtime.Object].
func (l *VolumeList) DeepCopyObject() runtime.Object {
	out := &VolumeList{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy(), Items: slices.Clone(l.Items)}
	for i := range l.Items {
		l.Items[i].DeepCopyInto(&out.Items[i].ObjectMeta)
	}
	return out
}
