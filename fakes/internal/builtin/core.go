package builtin

import (
	"context"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/racer/racer/fakes/internal/stamp"
	"github.com/racer/racer/internal/kubeversion"
)

// anyName leaves names to the check that all kinds get: one path segment.
func anyName(string, bool) []string { return nil }

func serviceName(name string, prefix bool) []string {
	if kubeversion.ServiceNamesMayStartWithDigit {
		return validation.NameIsDNSLabel(name, prefix)
	}
	return validation.NameIsDNS1035Label(name, prefix)
}

func addressName(name string, _ bool) []string {
	if address, err := netip.ParseAddr(name); err != nil || address.String() != name {
		return []string{"must be an IP address in canonical form"}
	}
	return nil
}

func foldStringData(object runtime.Object) {
	secret := object.(*corev1.Secret)
	for key, value := range secret.StringData {
		if secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		secret.Data[key] = []byte(value)
	}
	secret.StringData = nil
}

func keepImmutableSecret(object, old runtime.Object) field.ErrorList {
	now, was := object.(*corev1.Secret), old.(*corev1.Secret)
	if !ptr.Deref(was.Immutable, false) {
		return nil
	}
	return slices.Concat(frozen("immutable", now.Immutable, was.Immutable), frozen("data", now.Data, was.Data))
}

func keepImmutableConfigMap(object, old runtime.Object) field.ErrorList {
	now, was := object.(*corev1.ConfigMap), old.(*corev1.ConfigMap)
	if !ptr.Deref(was.Immutable, false) {
		return nil
	}
	return slices.Concat(frozen("immutable", now.Immutable, was.Immutable),
		frozen("data", now.Data, was.Data), frozen("binaryData", now.BinaryData, was.BinaryData))
}

func frozen[T any](name string, now, was T) field.ErrorList {
	if equality.Semantic.DeepEqual(now, was) {
		return nil
	}
	return field.ErrorList{field.Forbidden(field.NewPath(name), "field is immutable when `immutable` is set")}
}

// mirrorDataSource keeps a claim's two names for its source in step.
func mirrorDataSource(_ context.Context, object runtime.Object) {
	spec := &object.(*corev1.PersistentVolumeClaim).Spec
	if source := spec.DataSource; source != nil {
		keepIfUnset(&spec.DataSourceRef, &corev1.TypedObjectReference{APIGroup: source.APIGroup, Kind: source.Kind, Name: source.Name})
	}
	if source := spec.DataSourceRef; source != nil && source.Namespace == nil {
		keepIfUnset(&spec.DataSource, &corev1.TypedLocalObjectReference{APIGroup: source.APIGroup, Kind: source.Kind, Name: source.Name})
	}
}

func updateClaim(ctx context.Context, object, _ runtime.Object) { mirrorDataSource(ctx, object) }

func startVolume(ctx context.Context, object runtime.Object) {
	volume := object.(*corev1.PersistentVolume)
	volume.Status.Phase = corev1.VolumePending
	volume.Status.LastPhaseTransitionTime = ptr.To(stamp.Now(ctx))
}

func addFinalizer(object metav1.Object, finalizer string) {
	if !slices.Contains(object.GetFinalizers(), finalizer) {
		object.SetFinalizers(append(object.GetFinalizers(), finalizer))
	}
}
