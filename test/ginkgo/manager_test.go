package ginkgo_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/harness"
	. "github.com/racer/racer/harness/matchers"
	"github.com/racer/racer/reports"
)

// copier copies one key of each ConfigMap to another, for the events that pass the filter.
func copier(filter predicate.Predicate) harness.Scenario {
	return harness.Scenario{
		Given:     []client.Object{&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "web"}, Data: map[string]string{"size": "small"}}},
		OnlyMoves: []reports.MoveKind{reports.MoveEdit},
		Manager: func(mgr manager.Manager) error {
			return builder.ControllerManagedBy(mgr).For(&corev1.ConfigMap{}).WithEventFilter(filter).
				Complete(reconcile.Func(func(ctx context.Context, r reconcile.Request) (reconcile.Result, error) {
					web := &corev1.ConfigMap{}
					if err := mgr.GetClient().Get(ctx, r.NamespacedName, web); err != nil || web.Data["copy"] == web.Data["size"] {
						return reconcile.Result{}, err
					}
					web.Data["copy"] = web.Data["size"]
					return reconcile.Result{}, mgr.GetClient().Update(ctx, web)
				}))
		},
	}
}

var _ = Describe("A Manager", func() {
	It("is clean if it hears of every change", func() {
		Expect(harness.Check(GinkgoT(), copier(predicate.Funcs{}), harness.WithTraceDir(""))).To(BeFreeOfRaces())
	})

	It("is not woken if it waits for a generation that its kind does not have", func(ctx SpecContext) {
		Expect(harness.Explore(ctx, copier(predicate.GenerationChangedPredicate{}))).To(HaveFinding(reports.NotWoken))
	})
})
