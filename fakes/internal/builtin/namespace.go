package builtin

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/registry/generic/registry"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/storage"
	storageerrors "k8s.io/apiserver/pkg/storage/errors"
	"k8s.io/apiserver/pkg/util/dryrun"
	"k8s.io/utils/ptr"

	"github.com/racer/racer/fakes/internal/store"
)

var (
	namespaces = corev1.SchemeGroupVersion.WithResource("namespaces")
	// namespaceView lets admission read namespaces without building their handlers.
	namespaceView      = readOnlyView[corev1.Namespace](namespaces.Resource)
	immortalNamespaces = []string{metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic}
)

// CreateInitialNamespaces stores the namespaces that a real server starts with.
func CreateInitialNamespaces(ctx context.Context) error {
	owned := &metav1.FieldsV1{}
	if err := owned.UnmarshalJSON([]byte(`{"f:metadata":{"f:labels":{".":{},"f:kubernetes.io/metadata.name":{}}}}`)); err != nil {
		return err
	}
	for _, name := range append([]string{corev1.NamespaceNodeLease}, immortalNamespaces...) {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
		rest.FillObjectMetaSystemFields(namespace)
		startNamespace(ctx, namespace)
		namespace.ManagedFields = []metav1.ManagedFieldsEntry{{
			Manager: "kube-apiserver", Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: "v1",
			Time: &namespace.CreationTimestamp, FieldsType: "FieldsV1", FieldsV1: owned,
		}}
		if err := namespaceView.Create(ctx, namespaceView.Prefix+"/"+name, namespace, nil, 0); err != nil {
			return err
		}
	}
	return nil
}

func defaultNamespace(object runtime.Object) {
	namespace := object.(*corev1.Namespace)
	if namespace.Name != "" {
		metav1.SetMetaDataLabel(&namespace.ObjectMeta, corev1.LabelMetadataName, namespace.Name)
	}
	if namespace.Status.Phase == "" {
		namespace.Status.Phase = corev1.NamespaceActive
	}
}

func startNamespace(_ context.Context, object runtime.Object) {
	defaultNamespace(object)
	if spec := &object.(*corev1.Namespace).Spec; !slices.Contains(spec.Finalizers, corev1.FinalizerKubernetes) {
		spec.Finalizers = append(spec.Finalizers, corev1.FinalizerKubernetes)
	}
}

// namespaceRegistry keeps a deleted namespace until its spec.finalizers are gone too.
type namespaceRegistry struct{ *registry.Store }

func newNamespaceRegistry(objects *registry.Store) namespaceRegistry {
	objects.ShouldDeleteDuringUpdate = func(_ context.Context, _ string, object, _ runtime.Object) bool {
		return len(object.(*corev1.Namespace).Spec.Finalizers) == 0
	}
	return namespaceRegistry{objects}
}

func (n namespaceRegistry) Delete(ctx context.Context, name string, validate rest.ValidateObjectFunc, options *metav1.DeleteOptions) (runtime.Object, bool, error) {
	object, err := n.Get(ctx, name, &metav1.GetOptions{})
	if err != nil {
		return nil, false, err
	}
	namespace := object.(*corev1.Namespace)
	var preconditions storage.Preconditions
	if options.Preconditions != nil {
		preconditions = storage.Preconditions(*options.Preconditions)
	}
	key := namespaceView.Prefix + "/" + name
	err = preconditions.Check(key, namespace)
	switch {
	case err != nil:
	case namespace.DeletionTimestamp == nil:
		preconditions.UID = ptr.To(namespace.UID)
		err = n.Storage.GuaranteedUpdate(ctx, key, namespace, false, &preconditions,
			storage.SimpleUpdate(func(current runtime.Object) (runtime.Object, error) {
				if err := validate(ctx, current); err != nil {
					return nil, err
				}
				terminate(current.(*corev1.Namespace), options)
				return current, nil
			}), dryrun.IsDryRun(options.DryRun), nil)
	case len(namespace.Spec.Finalizers) == 0:
		return n.Store.Delete(ctx, name, validate, options)
	}
	if err != nil {
		return nil, false, storageerrors.InterpretDeleteError(err, namespaces.GroupResource(), name)
	}
	return namespace, false, nil
}

func terminate(namespace *corev1.Namespace, options *metav1.DeleteOptions) {
	if namespace.DeletionTimestamp == nil {
		namespace.DeletionTimestamp = ptr.To(metav1.Now())
	}
	namespace.Status.Phase = corev1.NamespaceTerminating

	policy := options.PropagationPolicy
	if orphan := options.OrphanDependents; orphan != nil { //nolint:staticcheck // Old clients still send it.
		policy = ptr.To(metav1.DeletePropagationBackground)
		if *orphan {
			policy = ptr.To(metav1.DeletePropagationOrphan)
		}
	}
	if policy == nil {
		return
	}
	namespace.Finalizers = slices.DeleteFunc(namespace.Finalizers, func(finalizer string) bool {
		return finalizer == metav1.FinalizerOrphanDependents || finalizer == metav1.FinalizerDeleteDependents
	})
	switch *policy {
	case metav1.DeletePropagationOrphan:
		addFinalizer(namespace, metav1.FinalizerOrphanDependents)
	case metav1.DeletePropagationForeground:
		addFinalizer(namespace, metav1.FinalizerDeleteDependents)
	}
}

// Namespace returns a stored namespace, which must not be changed, or nil.
func Namespace(ctx context.Context, name string) *corev1.Namespace {
	if entry := store.From(ctx).Get(namespaceView.Prefix, "", name); entry != nil {
		if object, err := namespaceView.Object(entry); err == nil { // The fake itself encoded it.
			return object.(*corev1.Namespace)
		}
	}
	return nil
}

// checkNamespace is the admission plugin NamespaceLifecycle.
func checkNamespace(ctx context.Context, a admission.Attributes) error {
	deleting := a.GetOperation() == admission.Delete
	if a.GetResource() == namespaces {
		if deleting && slices.Contains(immortalNamespaces, a.GetName()) {
			return apierrors.NewForbidden(namespaces.GroupResource(), a.GetName(), errors.New("this namespace may not be deleted"))
		}
		return nil
	}
	name := a.GetNamespace()
	if deleting || name == "" {
		return nil
	}
	namespace := Namespace(ctx, name)
	if namespace == nil {
		return apierrors.NewNotFound(namespaces.GroupResource(), name)
	}
	if a.GetOperation() != admission.Create || namespace.Status.Phase != corev1.NamespaceTerminating {
		return nil
	}
	err := admission.NewForbidden(a, fmt.Errorf("unable to create new content in namespace %s because it is being terminated", name))
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
		refusal.ErrStatus.Details.Causes = append(refusal.ErrStatus.Details.Causes, metav1.StatusCause{
			Type: corev1.NamespaceTerminatingCause, Field: "metadata.namespace", Message: fmt.Sprintf("namespace %s is being terminated", name),
		})
	}
	return err
}
