package matchers_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/harness/matchers"
	"github.com/racer/racer/reports"
)

// cleanup reads a ConfigMap and deletes it, with or without its UID as a precondition.
func cleanup(guarded bool) harness.Scenario {
	given := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web"}}
	return harness.Scenario{
		Name:  "cleanup",
		Given: []client.Object{given},
		Subject: func(ctx context.Context, env *harness.Env) error {
			var read corev1.ConfigMap
			if err := env.Client.Get(ctx, client.ObjectKeyFromObject(given), &read); err != nil {
				return client.IgnoreNotFound(err)
			}
			var guard client.Preconditions
			if guarded {
				guard.UID = &read.UID
			}
			return client.IgnoreNotFound(env.Client.Delete(ctx, &read, guard))
		},
	}
}

// g stands in for Ginkgo: it prints how a failure's message starts.
var g = gomega.NewGomega(func(message string, _ ...int) {
	fmt.Println(strings.Join(strings.Split(message, "\n")[:3], "\n"))
})

func ExampleBeFreeOfRaces() {
	result, err := harness.Explore(context.Background(), cleanup(false))
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(result).To(matchers.BeFreeOfRaces())
	// Output:
	// Expected the scenario to be free of races:
	//
	// FAIL cleanup: deleted a recreated object (deleted-replacement)
}

func ExampleHaveFinding() {
	result, err := harness.Explore(context.Background(), cleanup(false))
	g.Expect(err).NotTo(gomega.HaveOccurred())
	fmt.Println(g.Expect(result).To(matchers.HaveFinding(reports.DeletedReplacement)))
	fmt.Println(g.Expect(result).NotTo(matchers.HaveFinding(reports.LostWrite)))
	// Output:
	// true
	// true
}

func ExampleBeAsExpected() {
	known := cleanup(false)
	known.Expect = []reports.Kind{reports.DeletedReplacement}
	result, err := harness.Explore(context.Background(), known)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	fmt.Println(g.Expect(result).To(matchers.BeAsExpected()))
	// Output: true
}
