// Each call that writes has a comment with its callee.
package main

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

type cloud interface {
	Create(ctx context.Context, name string) error
}

type deleter interface {
	Delete(context.Context, client.Object, ...client.DeleteOption) error
}

type reconciler struct {
	client.Client
	cloud   cloud
	deleter deleter
	seen    sync.Map
}

func (r *reconciler) reconcile(ctx context.Context, pod *corev1.Pod) {
	_ = r.Get(ctx, client.ObjectKey{}, pod)
	_ = r.Create(ctx, pod)                              // Create
	_ = r.Status().Update(ctx, pod)                     // Status().Update
	_ = r.SubResource("eviction").Create(ctx, pod, pod) // SubResource().Create
	_ = r.deleter.Delete(ctx, pod)                      // Delete
	_ = r.cloud.Create(ctx, "bucket")
	r.seen.Delete("key")
	client.InNamespace("a").ApplyToList(nil)
	_, _ = controllerutil.CreateOrPatch(ctx, r, pod, func() error { // CreateOrPatch
		return r.DeleteAllOf(ctx, pod) // DeleteAllOf
	})
	_, _ = ctrl.CreateOrUpdate(ctx, r, pod, nil) // CreateOrUpdate
}

func main() {
	ctx, config := context.Background(), ctrl.GetConfigOrDie()
	manager, _ := ctrl.NewManager(config, ctrl.Options{})
	_ = manager.GetClient().Patch(ctx, nil, nil) // Patch
	typed := kubernetes.NewForConfigOrDie(config)
	_, _ = typed.CoreV1().
		Pods("a").
		UpdateStatus( // UpdateStatus
			ctx, nil, metav1.UpdateOptions{},
		)
	_, _ = typed.AuthorizationV1().SubjectAccessReviews().Create(ctx, nil, metav1.CreateOptions{})
	_ = dynamic.NewForConfigOrDie(config).Resource(schema.GroupVersionResource{}).Delete(ctx, "a", metav1.DeleteOptions{}) // Delete
}
