// Package controller reconciles Websites. It knows nothing of racer.
package controller

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	webv1 "github.com/racer/racer/examples/operator/api/v1"
)

// finalizer holds a Website until it is out of the directory and the DNS.
const finalizer = "web.example.com/directory"

// WebsiteReconciler gives each Website a page, a Deployment and an entry in the directory.
type WebsiteReconciler struct {
	client.Client
	APIReader client.Reader
	Scheme    *runtime.Scheme
	Recorder  events.EventRecorder
	// DNS is optional.
	DNS DNS
}

// +kubebuilder:rbac:groups=web.example.com,resources=websites,verbs=get;list;watch;update
// +kubebuilder:rbac:groups=web.example.com,resources=websites/status;websites/finalizers,verbs=update
// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get;list;watch;create;update
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// SetupWithManager watches everything that Reconcile reads.
func (r *WebsiteReconciler) SetupWithManager(ctx context.Context, mgr ctrl.Manager) error {
	if err := mgr.GetFieldIndexer().IndexField(ctx, &corev1.ConfigMap{}, controllerField, controllerUID); err != nil {
		return err
	}
	return ctrl.NewControllerManagedBy(mgr).
		For(&webv1.Website{}).
		Owns(&appsv1.Deployment{}).
		Owns(&corev1.ConfigMap{}).
		Watches(&corev1.ConfigMap{}, handler.EnqueueRequestsFromMapFunc(r.sitesOfDirectory)).
		Complete(r)
}

// Reconcile decides every step from what exists, so it can stop anywhere and start again.
func (r *WebsiteReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	site := &webv1.Website{}
	switch err := r.Get(ctx, req.NamespacedName, site); {
	case apierrors.IsNotFound(err):
		// A pass on a stale copy can list a site again after its finalizer has gone.
		return ctrl.Result{}, r.withdraw(ctx, req.NamespacedName)
	case err != nil:
		return ctrl.Result{}, err
	case !site.DeletionTimestamp.IsZero():
		return ctrl.Result{}, r.finalize(ctx, site)
	}
	if controllerutil.AddFinalizer(site, finalizer) {
		if err := r.Update(ctx, site); err != nil {
			return ctrl.Result{}, err
		}
	}
	ready, err := r.publish(ctx, site)
	switch {
	case errors.Is(err, errNameTaken):
		// No watch covers a stranger's object, so the error asks for another try.
		return ctrl.Result{}, errors.Join(err, r.setReady(ctx, site, metav1.ConditionFalse, "NameTaken"))
	case err != nil:
		return ctrl.Result{}, err
	case !ready:
		return ctrl.Result{}, r.setReady(ctx, site, metav1.ConditionFalse, "RollingOut")
	}
	return ctrl.Result{}, r.setReady(ctx, site, metav1.ConditionTrue, "RolledOut")
}

// publish reports whether every replica serves the current page.
func (r *WebsiteReconciler) publish(ctx context.Context, site *webv1.Website) (ready bool, err error) {
	if err := r.announce(ctx, client.ObjectKeyFromObject(site)); err != nil {
		return false, err
	}
	if err := r.ensurePage(ctx, site); err != nil {
		return false, err
	}
	deployment, err := r.ensureDeployment(ctx, site)
	if err != nil || !rolledOut(deployment) {
		return false, err
	}
	return true, r.pruneOldPages(ctx, site)
}

func (r *WebsiteReconciler) finalize(ctx context.Context, site *webv1.Website) error {
	if err := r.withdraw(ctx, client.ObjectKeyFromObject(site)); err != nil {
		return err
	}
	if !controllerutil.RemoveFinalizer(site, finalizer) {
		return nil
	}
	return client.IgnoreNotFound(r.Update(ctx, site))
}

func (r *WebsiteReconciler) setReady(ctx context.Context, site *webv1.Website, status metav1.ConditionStatus, reason string) error {
	condition := metav1.Condition{Type: webv1.ConditionReady, Status: status, Reason: reason, ObservedGeneration: site.Generation}
	if !meta.SetStatusCondition(&site.Status.Conditions, condition) {
		return nil
	}
	if err := r.Status().Update(ctx, site); err != nil {
		return err
	}
	r.Recorder.Eventf(site, nil, corev1.EventTypeNormal, reason, "Reconcile", "Ready is %s", status)
	return nil
}
