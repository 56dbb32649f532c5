//go:build linux

package sandbox_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	policyv1beta1 "k8s.io/api/policy/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/racer/racer/internal/model"
	st "github.com/racer/racer/internal/sim/simtest"
)

func init() {
	roles["budget"] = func([]string) error {
		ctx, budgets := context.Background(), kubernetes.NewForConfigOrDie(must(rest.InClusterConfig())).PolicyV1beta1().PodDisruptionBudgets("default")
		events, err := budgets.Watch(ctx, metav1.ListOptions{})
		if err != nil {
			fmt.Println("refused")
			return nil //nolint:nilerr // That is an answer.
		}
		must(budgets.Create(ctx, &policyv1beta1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Name: "a"}}, metav1.CreateOptions{}))
		fmt.Printf("%T\n", (<-events.ResultChan()).Object)
		return nil
	}
}

func TestOnlyAnOldOperatorGetsRemovedVersions(t *testing.T) {
	for minor, want := range map[int]string{18: "*v1beta1.PodDisruptionBudget", 30: "refused"} {
		var output []string
		run := st.New(t, model.Scenario{Operator: model.Operator{BuiltFor: minor}, Subjects: st.Function(func(ctx context.Context, c *model.Clients) (err error) {
			output, err = operator(self("budget")).Run(ctx, c.Config)
			return err
		})}).Run()
		if !slices.Contains(output, want) || (len(run.Removed) == 1) != (minor == 18) {
			t.Errorf("built for 1.%d, it printed %q and used %v", minor, output, run.Removed)
		}
	}
}
