//go:build unix

package cli_test

import (
	"context"
	"os"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// managed keeps a Secret beside each ConfigMap. It watches them only with MENDED in the environment.
func managed() harness.Scenario {
	return harness.Scenario{
		Name:             "managed",
		Given:            []client.Object{&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "web"}}},
		OnlyMoves:        []reports.MoveKind{reports.MoveDelete},
		GarbageCollector: true,
		Manager: func(mgr manager.Manager) error {
			b, c := builder.ControllerManagedBy(mgr).For(&corev1.ConfigMap{}), mgr.GetClient()
			if os.Getenv("MENDED") != "" {
				b = b.Owns(&corev1.Secret{})
			}
			return b.Complete(reconcile.Func(func(ctx context.Context, r reconcile.Request) (reconcile.Result, error) {
				parent, child := &corev1.ConfigMap{}, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: r.Name}}
				if err := c.Get(ctx, r.NamespacedName, parent); err != nil {
					return reconcile.Result{}, client.IgnoreNotFound(err)
				}
				_, err := controllerutil.CreateOrUpdate(ctx, c, child, func() error {
					return controllerutil.SetControllerReference(parent, child, c.Scheme())
				})
				return reconcile.Result{}, err
			}))
		},
	}
}
