package database

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// label ties a volume to the name of its database.
const label = "database"

// New returns the database default/main.
func New(spec Spec) *Database {
	return &Database{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "main"}, Spec: spec}
}

// AsOwner returns the reference that makes the database an object's controller.
func (d *Database) AsOwner() metav1.OwnerReference {
	return *metav1.NewControllerRef(d, groupVersion.WithKind("Database"))
}

// ChildMeta returns the metadata of an object that the database controls.
func (d *Database) ChildMeta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: d.Namespace, Name: name,
		Labels: map[string]string{label: d.Name}, OwnerReferences: []metav1.OwnerReference{d.AsOwner()},
	}
}

// NewVolume returns a volume that the database controls.
func (d *Database) NewVolume(name string) *Volume {
	return &Volume{ObjectMeta: d.ChildMeta(name), Spec: VolumeSpec{Gibibytes: d.Spec.Gibibytes}}
}

// GeneratedVolume returns a volume that the database controls and the server names.
func (d *Database) GeneratedVolume() *Volume {
	volume := d.NewVolume("")
	volume.GenerateName = d.Name + "-"
	return volume
}
