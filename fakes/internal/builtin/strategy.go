package builtin

import (
	"context"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/generic/registry"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/storage/names"
	"k8s.io/utils/ptr"

	"github.com/racer/racer/internal/kinds"
	"github.com/racer/racer/internal/kubeversion"
)

// strategy turns a kind's traits into the hooks of the generic registry, for
// the main resource or for one subresource.
type strategy struct {
	runtime.ObjectTyper
	names.NameGenerator
	kind        *kind
	subresource string
}

func part(object runtime.Object, name string) reflect.Value {
	return reflect.ValueOf(object).Elem().FieldByName(name)
}

func (s strategy) NamespaceScoped() bool { return !s.kind.is(clusterScoped) }

func (s strategy) AllowCreateOnUpdate() bool {
	return s.subresource == "" && s.kind.is(createOnUpdate)
}

func (s strategy) AllowUnconditionalUpdate() bool { return !s.kind.is(needsVersion) }

func (s strategy) PrepareForCreate(ctx context.Context, object runtime.Object) {
	if s.kind.is(hasStatus) && !s.kind.is(keepsStatusOnCreate) {
		part(object, "Status").SetZero()
	}
	if s.kind.is(countsGeneration) && !s.kind.is(generationFromZero) {
		object.(metav1.Object).SetGeneration(1)
	}
	if s.kind.onCreate != nil {
		s.kind.onCreate(ctx, object)
	}
}

func (s strategy) PrepareForUpdate(ctx context.Context, object, old runtime.Object) {
	if s.subresource == "status" || s.subresource == "approval" {
		s.keepAllButStatus(object, old)
		return
	}
	if s.kind.is(hasStatus) {
		part(object, "Status").Set(part(old, "Status"))
	}
	if namespace, ok := object.(*corev1.Namespace); ok && s.subresource != "finalize" {
		namespace.Spec.Finalizers = old.(*corev1.Namespace).Spec.Finalizers
	}
	if s.kind.onUpdate != nil {
		s.kind.onUpdate(ctx, object, old)
	}
	if s.kind.is(countsGeneration) && s.startsGeneration(object, old) {
		object.(metav1.Object).SetGeneration(old.(metav1.Object).GetGeneration() + 1)
	}
}

func (s strategy) keepAllButStatus(object, old runtime.Object) {
	part(object, "Spec").Set(part(old, "Spec"))
	now, was := object.(metav1.Object), old.(metav1.Object)
	switch {
	case s.kind.is(statusKeepsMeta):
		metav1.ResetObjectMetaForStatus(now, was)
	case s.kind.name == "Deployment":
		now.SetLabels(was.GetLabels())
	case s.kind.name == "Pod":
		now.SetOwnerReferences(was.GetOwnerReferences())
		keepIfUnset(&object.(*corev1.Pod).Status.QOSClass, old.(*corev1.Pod).Status.QOSClass)
	}
}

func (s strategy) startsGeneration(object, old runtime.Object) bool {
	now, was := object.(metav1.Object), old.(metav1.Object)
	// These two pass metadata on to what they manage.
	if s.kind.name == "Deployment" && !equality.Semantic.DeepEqual(now.GetAnnotations(), was.GetAnnotations()) ||
		s.kind.name == "EndpointSlice" && !equality.Semantic.DeepEqual(now.GetLabels(), was.GetLabels()) {
		return true
	}
	if s.kind.name == "PriorityClass" {
		return false
	}
	for f, value := range reflect.ValueOf(object).Elem().Fields() {
		if !f.Anonymous && f.Name != "Status" && !equality.Semantic.DeepEqual(value.Interface(), part(old, f.Name).Interface()) {
			return true
		}
	}
	return false
}

func (s strategy) Validate(ctx context.Context, object runtime.Object) field.ErrorList {
	validName := s.kind.validName
	if validName == nil {
		validName = validation.NameIsDNSSubdomain
	}
	metadata := object.(metav1.Object)
	errs := validation.ValidateObjectMetaAccessor(metadata, s.NamespaceScoped(), validName, field.NewPath("metadata"))
	return append(errs, s.validateContent(ctx, object)...)
}

func (s strategy) ValidateUpdate(ctx context.Context, object, old runtime.Object) field.ErrorList {
	var errs field.ErrorList
	if s.subresource == "" {
		errs = append(s.validateContent(ctx, object), kinds.Refusals(s.kind.gvk().GroupKind(), object, old)...)
	}
	if s.kind.validateUpdate != nil {
		errs = append(errs, s.kind.validateUpdate(object, old)...)
	}
	return errs
}

func (s strategy) validateContent(ctx context.Context, object runtime.Object) field.ErrorList {
	errs := s.validateFinalizers(object.(metav1.Object))
	if s.kind.validate != nil {
		errs = append(errs, s.kind.validate(ctx, object)...)
	}
	return errs
}

func (s strategy) validateFinalizers(object metav1.Object) field.ErrorList {
	if s.kind.is(anyFinalizer) {
		return nil
	}
	var errs field.ErrorList
	for i, finalizer := range object.GetFinalizers() {
		switch finalizer {
		case string(corev1.FinalizerKubernetes), metav1.FinalizerOrphanDependents, metav1.FinalizerDeleteDependents:
		default:
			if !strings.Contains(finalizer, "/") {
				errs = append(errs, field.Invalid(field.NewPath("metadata", "finalizers").Index(i), finalizer,
					"name is neither a standard finalizer name nor is it fully qualified"))
			}
		}
	}
	return errs
}

func (s strategy) Canonicalize(runtime.Object)                               {}
func (s strategy) WarningsOnCreate(context.Context, runtime.Object) []string { return nil }
func (s strategy) WarningsOnUpdate(context.Context, runtime.Object, runtime.Object) []string {
	return nil
}

func (s strategy) DefaultGarbageCollectionPolicy(context.Context) rest.GarbageCollectionPolicy {
	switch {
	case s.kind.is(orphansByDefault):
		return rest.OrphanDependents
	case s.kind.is(notCollected):
		return rest.Unsupported
	}
	return rest.DeleteDependents
}

// ignoredFields names the fields that a write ignores, so that the writer does not come to own them.
func (s strategy) ignoredFields() string {
	switch {
	case s.subresource == "" || s.subresource == "finalize":
		return `{"f:status":{}}`
	case s.kind.is(statusKeepsMeta):
		return `{"f:metadata":{},"f:spec":{}}`
	case s.kind.name == "Deployment":
		return `{"f:metadata":{"f:labels":{}},"f:spec":{}}`
	case s.kind.name == "Pod":
		return `{"f:metadata":{"f:deletionTimestamp":{},"f:ownerReferences":{}},"f:spec":{}}`
	}
	return `{"f:spec":{}}`
}

// governUpdates makes a registry's updates follow the strategy.
func (s strategy) governUpdates(objects *registry.Store) (err error) {
	objects.UpdateStrategy, err = kubeversion.UpdateStrategy(s)
	if err == nil && s.kind.is(hasStatus) {
		objects.ResetFieldsStrategy, err = kubeversion.ResetFields(s.kind.groupVersion(), s.ignoredFields())
	}
	return err
}

// podStrategy adds graceful deletion, which the registry detects by this method.
type podStrategy struct{ strategy }

func (podStrategy) CheckGracefulDelete(_ context.Context, object runtime.Object, options *metav1.DeleteOptions) bool {
	if options == nil {
		return false
	}
	options.GracePeriodSeconds = ptr.To(gracePeriod(object.(*corev1.Pod), options))
	return true
}
