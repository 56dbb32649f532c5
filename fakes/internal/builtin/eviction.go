package builtin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	policyv1beta1 "k8s.io/api/policy/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apiserver/pkg/endpoints/handlers"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/generic/registry"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/storage"
	storageerrors "k8s.io/apiserver/pkg/storage/errors"
	"k8s.io/apiserver/pkg/util/dryrun"
	"k8s.io/utils/ptr"

	"github.com/racer/racer/fakes/internal/served"
	"github.com/racer/racer/fakes/internal/stamp"
)

var budgetView = readOnlyView[policyv1.PodDisruptionBudget]("poddisruptionbudgets")

// evictionHandler serves pods/eviction, given the endpoint of pods.
func evictionHandler(e endpoint, pods *registry.Store) (http.Handler, error) {
	e.subresource, e.kind, e.hub = "eviction", policyv1.SchemeGroupVersion.WithKind("Eviction"), policyv1.SchemeGroupVersion
	e.types = func() (managedfields.TypeConverter, error) { return managedfields.NewDeducedTypeConverter(), nil }
	e.scheme.AddKnownTypes(policyv1.SchemeGroupVersion, &policyv1.Eviction{})
	// A real server still takes the old version of the request, which has the same fields.
	e.scheme.AddKnownTypes(policyv1beta1.SchemeGroupVersion, &policyv1.Eviction{})
	scope, err := e.withFieldManager(*e.scope())
	scope.AcceptsGroupVersionDelegate = evictions{}
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Method != http.MethodPost {
			served.NotAllowed(w, req)
			return
		}
		handlers.CreateNamedResource(evictions{pods}, scope, Admission)(w, req)
	}), err
}

// evictions deletes pods as far as their disruption budgets allow.
type evictions struct{ pods *registry.Store }

func (evictions) New() runtime.Object { return &policyv1.Eviction{} }

func (evictions) AcceptsGroupVersion(version schema.GroupVersion) bool {
	return version == policyv1.SchemeGroupVersion || version == policyv1beta1.SchemeGroupVersion
}

func (e evictions) Create(ctx context.Context, name string, object runtime.Object, validate rest.ValidateObjectFunc, create *metav1.CreateOptions) (runtime.Object, error) {
	eviction := object.(*policyv1.Eviction)
	if eviction.Name != name {
		return nil, apierrors.NewBadRequest("name in URL does not match name in Eviction object")
	}
	options := ptr.Deref(eviction.DeleteOptions, metav1.DeleteOptions{})
	if len(options.DryRun) == 0 {
		options.DryRun = create.DryRun
	}
	if err := validate(ctx, eviction.DeepCopy()); err != nil {
		return nil, err
	}
	found, err := e.pods.Get(ctx, name, &metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	pod, pretend := found.(*corev1.Pod), dryrun.IsDryRun(options.DryRun)
	budget, err := budgetOf(ctx, pod)
	if err != nil {
		return nil, err
	}
	free := budget != nil && !isReady(pod) && sparesUnready(budget)
	if budget != nil && !free {
		if err := drawOn(ctx, budget, pod.Name, pretend); err != nil {
			return nil, err
		}
	}
	err = e.remove(ctx, name, &options)
	if free && apierrors.IsConflict(err) {
		err = stillCounting(budget) // A real server takes any conflict here for a pod that has just become ready.
	}
	if err != nil {
		return nil, err
	}
	return &metav1.Status{Status: metav1.StatusSuccess}, nil
}

func (e evictions) remove(ctx context.Context, name string, options *metav1.DeleteOptions) error {
	if !dryrun.IsDryRun(options.DryRun) {
		if err := e.markEvicted(ctx, name, options); err != nil {
			return err
		}
	}
	_, _, err := e.pods.Delete(ctx, name, rest.ValidateAllObjectFunc, options)
	return err
}

// markEvicted gives the pod the condition that says why it goes. That write
// takes over the check of the version, which the delete would otherwise fail.
func (e evictions) markEvicted(ctx context.Context, name string, options *metav1.DeleteOptions) error {
	key, err := e.pods.KeyFunc(ctx, name)
	if err != nil {
		return err
	}
	mark := corev1.PodCondition{
		Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, LastTransitionTime: stamp.Now(ctx),
		Reason: "EvictionByEvictionAPI", Message: "Eviction API: evicting",
	}
	err = e.pods.Storage.GuaranteedUpdate(ctx, key, &corev1.Pod{}, false, (*storage.Preconditions)(options.Preconditions),
		storage.SimpleUpdate(func(current runtime.Object) (runtime.Object, error) {
			conditions := &current.(*corev1.Pod).Status.Conditions
			switch i := slices.IndexFunc(*conditions, func(c corev1.PodCondition) bool { return c.Type == mark.Type }); {
			case i < 0:
				*conditions = append(*conditions, mark)
			case (*conditions)[i].Status != mark.Status || (*conditions)[i].Reason != mark.Reason:
				(*conditions)[i] = mark
			}
			return current, nil
		}), false, nil)
	if options.Preconditions != nil {
		options.Preconditions = &metav1.Preconditions{UID: options.Preconditions.UID}
	}
	return storageerrors.InterpretDeleteError(err, schema.GroupResource{Resource: "Pod"}, name) // As a real server names it here.
}

// budgetOf returns the budget that has a say in the pod's eviction, or nil.
func budgetOf(ctx context.Context, pod *corev1.Pod) (*policyv1.PodDisruptionBudget, error) {
	if pod.DeletionTimestamp != nil || slices.Contains([]corev1.PodPhase{corev1.PodPending, corev1.PodSucceeded, corev1.PodFailed}, pod.Status.Phase) {
		return nil, nil
	}
	budgets := slices.DeleteFunc(stored[*policyv1.PodDisruptionBudget](ctx, budgetView, request.NamespaceValue(ctx)), func(budget *policyv1.PodDisruptionBudget) bool {
		selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
		return err != nil || !selector.Matches(labels.Set(pod.Labels))
	})
	switch {
	case len(budgets) > 1:
		return nil, &apierrors.StatusError{ErrStatus: metav1.Status{
			Status: metav1.StatusFailure, Code: http.StatusInternalServerError,
			Message: "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.",
		}}
	case len(budgets) == 0:
		return nil, nil
	}
	return budgets[0], nil
}

// drawOn goes by the budget's status, which is a controller's to keep.
func drawOn(ctx context.Context, budget *policyv1.PodDisruptionBudget, pod string, pretend bool) error {
	key := budgetView.Prefix + "/" + budget.Namespace + "/" + budget.Name
	return budgetView.GuaranteedUpdate(ctx, key, &policyv1.PodDisruptionBudget{}, false, nil,
		storage.SimpleUpdate(func(current runtime.Object) (runtime.Object, error) {
			budget := current.(*policyv1.PodDisruptionBudget)
			if err := refusalBy(budget); err != nil || pretend {
				return current, err
			}
			spend(budget, pod, stamp.Now(ctx))
			return budget, nil
		}), nil)
}

func isReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// sparesUnready reports whether a pod that is not ready may go at no cost to the budget.
func sparesUnready(budget *policyv1.PodDisruptionBudget) bool {
	return ptr.Deref(budget.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow ||
		budget.Status.DesiredHealthy > 0 && budget.Status.CurrentHealthy >= budget.Status.DesiredHealthy
}

func refusalBy(budget *policyv1.PodDisruptionBudget) error {
	switch status := budget.Status; {
	case status.ObservedGeneration < budget.Generation:
		return stillCounting(budget)
	case status.DisruptionsAllowed < 0:
		return apierrors.NewForbidden(policyv1.Resource("poddisruptionbudget"), budget.Name, errors.New("its disruptionsAllowed is negative"))
	case status.DisruptionsAllowed == 0:
		return tooMany(budget, 0, fmt.Sprintf(" needs %d healthy pods and has %d currently", status.DesiredHealthy, status.CurrentHealthy))
	}
	return nil
}

func stillCounting(budget *policyv1.PodDisruptionBudget) error {
	return tooMany(budget, 10, " is still being processed by the server.")
}

func tooMany(budget *policyv1.PodDisruptionBudget, retryAfter int, why string) error {
	err := apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", retryAfter)
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: policyv1.DisruptionBudgetCause, Message: "The disruption budget " + budget.Name + why}}
	return err
}

func spend(budget *policyv1.PodDisruptionBudget, pod string, now metav1.Time) {
	status := &budget.Status
	status.DisruptionsAllowed--
	if status.DisruptedPods == nil {
		status.DisruptedPods = map[string]metav1.Time{}
	}
	status.DisruptedPods[pod] = now
	if status.DisruptionsAllowed == 0 {
		meta.SetStatusCondition(&status.Conditions, metav1.Condition{
			Type: policyv1.DisruptionAllowedCondition, Status: metav1.ConditionFalse, Reason: policyv1.InsufficientPodsReason, ObservedGeneration: status.ObservedGeneration,
			LastTransitionTime: now,
		})
	}
}
