package builtin

import (
	"cmp"
	"context"
	"fmt"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/generic/registry"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/utils/ptr"

	"github.com/racer/racer/internal/kubeversion"
)

// scaleRegistry serves the scale of any kind with spec.replicas, spec.selector and status.replicas.
type scaleRegistry struct {
	parents *registry.Store
	version schema.GroupVersion
}

func (s scaleRegistry) New() runtime.Object { return &autoscalingv1.Scale{} }

func (s scaleRegistry) Get(ctx context.Context, name string, options *metav1.GetOptions) (runtime.Object, error) {
	parent, err := s.parents.Get(ctx, name, options)
	if err != nil {
		return nil, err
	}
	return scaleOf(parent)
}

func (s scaleRegistry) Update(ctx context.Context, name string, update rest.UpdatedObjectInfo, _ rest.ValidateObjectFunc,
	validate rest.ValidateObjectUpdateFunc, _ bool, options *metav1.UpdateOptions) (runtime.Object, bool, error) {
	validateScale := func(ctx context.Context, parent, old runtime.Object) error {
		after, afterErr := scaleOf(parent)
		before, beforeErr := scaleOf(old)
		if err := cmp.Or(afterErr, beforeErr); err != nil {
			return err
		}
		return validate(ctx, after, before)
	}
	parent, _, err := s.parents.Update(ctx, name, scaleUpdate{update, s.version, s.parents.DefaultQualifiedResource.Resource},
		rest.ValidateAllObjectFunc, validateScale, false, options)
	if err != nil {
		return nil, false, err
	}
	scale, err := scaleOf(parent)
	return scale, false, err
}

func scaleOf(parent runtime.Object) (*autoscalingv1.Scale, error) {
	metadata, spec := parent.(metav1.Object), part(parent, "Spec")
	scale := &autoscalingv1.Scale{ObjectMeta: metav1.ObjectMeta{
		Name: metadata.GetName(), Namespace: metadata.GetNamespace(), UID: metadata.GetUID(),
		ResourceVersion: metadata.GetResourceVersion(), CreationTimestamp: metadata.GetCreationTimestamp(),
	}}
	scale.Spec.Replicas = ptr.Deref(spec.FieldByName("Replicas").Interface().(*int32), 1)
	scale.Status.Replicas = int32(part(parent, "Status").FieldByName("Replicas").Int())
	switch selector := spec.FieldByName("Selector").Interface().(type) {
	case map[string]string:
		scale.Status.Selector = labels.SelectorFromSet(selector).String()
	case *metav1.LabelSelector:
		parsed, err := metav1.LabelSelectorAsSelector(selector)
		if err != nil {
			return nil, apierrors.NewBadRequest(err.Error())
		}
		scale.Status.Selector = parsed.String()
	}
	return scale, nil
}

// scaleUpdate turns an update of a scale into one of its parent.
type scaleUpdate struct {
	rest.UpdatedObjectInfo
	version  schema.GroupVersion
	resource string
}

func (u scaleUpdate) UpdatedObject(ctx context.Context, old runtime.Object) (runtime.Object, error) {
	parent := old.DeepCopyObject()
	metadata := parent.(metav1.Object)
	owners := managedfields.NewScaleHandler(metadata.GetManagedFields(), u.version, kubeversion.ReplicasInSpec(u.version))
	before, err := scaleOf(parent)
	if err != nil {
		return nil, err
	}
	if before.ManagedFields, err = owners.ToSubresource(); err != nil {
		return nil, err
	}
	updated, err := u.UpdatedObjectInfo.UpdatedObject(ctx, before)
	if err != nil {
		return nil, err
	}
	scale, ok := updated.(*autoscalingv1.Scale)
	if !ok {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("expected a Scale, got %T", updated))
	}
	if errs := validation.ValidateNonnegativeField(int64(scale.Spec.Replicas), field.NewPath("spec", "replicas")); len(errs) > 0 {
		return nil, apierrors.NewInvalid(schema.GroupKind{Group: autoscalingv1.GroupName, Kind: "Scale"}, scale.Name, errs)
	}
	if scale.UID != "" && scale.UID != metadata.GetUID() {
		return nil, apierrors.NewConflict(u.version.WithResource(u.resource+"/scale").GroupResource(), scale.Name,
			fmt.Errorf("precondition failed: UID in precondition: %v, UID in object meta: %v", scale.UID, metadata.GetUID()))
	}
	entries, err := owners.ToParent(scale.ManagedFields)
	if err != nil {
		return nil, err
	}
	*part(parent, "Spec").FieldByName("Replicas").Addr().Interface().(**int32) = &scale.Spec.Replicas
	metadata.SetResourceVersion(scale.ResourceVersion)
	metadata.SetManagedFields(entries)
	return parent, nil
}
