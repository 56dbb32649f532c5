package builtin

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/endpoints/handlers"
	"k8s.io/apiserver/pkg/registry/generic/registry"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/storage"
	storageerrors "k8s.io/apiserver/pkg/storage/errors"
	"k8s.io/apiserver/pkg/util/dryrun"

	"github.com/racer/racer/fakes/internal/served"
	"github.com/racer/racer/fakes/internal/stamp"
)

// bindingHandler serves pods/binding, given the endpoint of pods.
func bindingHandler(e endpoint, pods *registry.Store) (http.Handler, error) {
	e.subresource, e.kind = "binding", corev1.SchemeGroupVersion.WithKind("Binding")
	e.types = func() (managedfields.TypeConverter, error) { return managedfields.NewDeducedTypeConverter(), nil }
	e.scheme.AddKnownTypes(corev1.SchemeGroupVersion, &corev1.Binding{})
	scope, err := e.withFieldManager(*e.scope())
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Method != http.MethodPost {
			served.NotAllowed(w, req)
			return
		}
		handlers.CreateNamedResource(bindings{pods}, scope, Admission)(w, req)
	}), err
}

// bindings puts pods on nodes.
type bindings struct{ pods *registry.Store }

func (bindings) New() runtime.Object { return &corev1.Binding{} }

func (b bindings) Create(ctx context.Context, name string, object runtime.Object, validate rest.ValidateObjectFunc, create *metav1.CreateOptions) (runtime.Object, error) {
	binding := object.(*corev1.Binding)
	switch target := field.NewPath("target"); {
	case binding.Name != name:
		return nil, apierrors.NewBadRequest("name in URL does not match name in Binding object")
	case binding.Target.Kind != "" && binding.Target.Kind != "Node":
		return nil, field.NotSupported(target.Child("kind"), binding.Target.Kind, []string{"Node", "<empty>"})
	case binding.Target.Name == "":
		return nil, field.Required(target.Child("name"), "")
	}
	if err := validate(ctx, binding.DeepCopy()); err != nil {
		return nil, err
	}
	key, err := b.pods.KeyFunc(ctx, name)
	if err != nil {
		return nil, err
	}
	preconditions := &storage.Preconditions{}
	if binding.UID != "" {
		preconditions.UID = &binding.UID
	}
	if binding.ResourceVersion != "" {
		preconditions.ResourceVersion = &binding.ResourceVersion
	}
	err = b.pods.Storage.GuaranteedUpdate(ctx, key, &corev1.Pod{}, false, preconditions, storage.SimpleUpdate(func(current runtime.Object) (runtime.Object, error) {
		return current, bind(ctx, current.(*corev1.Pod), binding)
	}), dryrun.IsDryRun(create.DryRun), nil)
	if err != nil {
		return nil, storageerrors.InterpretUpdateError(err, corev1.Resource("pods"), name)
	}
	return &metav1.Status{Status: metav1.StatusSuccess}, nil
}

func bind(ctx context.Context, pod *corev1.Pod, binding *corev1.Binding) error {
	conflict := func(why string) error {
		return apierrors.NewConflict(schema.GroupResource{Resource: "pods/binding"}, pod.Name, fmt.Errorf("pod %s %s", pod.Name, why))
	}
	switch {
	case pod.DeletionTimestamp != nil:
		return conflict("is being deleted, cannot be assigned to a host")
	case pod.Spec.NodeName != "":
		return conflict(fmt.Sprintf("is already assigned to node %q", pod.Spec.NodeName))
	case len(pod.Spec.SchedulingGates) > 0:
		return conflict("has non-empty .spec.schedulingGates")
	}
	pod.Spec.NodeName = binding.Target.Name
	for name, value := range binding.Annotations {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, name, value)
	}
	others := slices.DeleteFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodScheduled })
	pod.Status.Conditions = append(others, corev1.PodCondition{Type: corev1.PodScheduled, Status: corev1.ConditionTrue, LastTransitionTime: stamp.Now(ctx)})
	return nil
}
