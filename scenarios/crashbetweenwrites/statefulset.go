package crashbetweenwrites

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/racer/racer/scenarios/internal/database"
)

const gibibyte = 1 << 30

func newStatefulSet(db *database.Database) *appsv1.StatefulSet {
	podLabels := map[string]string{"app": db.Name}
	size := resource.NewQuantity(db.Spec.Gibibytes*gibibyte, resource.BinarySI)
	return &appsv1.StatefulSet{
		ObjectMeta: db.ChildMeta(db.Name),
		Spec: appsv1.StatefulSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: podLabels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: podLabels},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "server", Image: "database"}}},
			},
			VolumeClaimTemplates: []corev1.PersistentVolumeClaim{{
				ObjectMeta: metav1.ObjectMeta{Name: "data"},
				Spec: corev1.PersistentVolumeClaimSpec{
					AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
					Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: *size}},
				},
			}},
		},
	}
}

func claimsLessThan(set *appsv1.StatefulSet, gibibytes int64) bool {
	return slices.ContainsFunc(set.Spec.VolumeClaimTemplates, func(claim corev1.PersistentVolumeClaim) bool {
		return claim.Spec.Resources.Requests.Storage().Value() < gibibytes*gibibyte
	})
}
