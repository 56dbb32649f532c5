package gate_test

import (
	"context"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"

	"github.com/racer/racer/internal/model"
	mt "github.com/racer/racer/internal/model/modeltest"
	st "github.com/racer/racer/internal/sim/simtest"
	"github.com/racer/racer/internal/terms"
)

func TestClientGoWaitsAndRetriesAsItIsTold(t *testing.T) {
	var took time.Duration
	scenario := model.Scenario{Subjects: st.Function(func(ctx context.Context, c *model.Clients) error {
		defer func(began time.Time) { took = time.Since(began) }(time.Now())
		return c.Live.Create(ctx, st.ConfigMap("web"))
	})}
	scenario.VirtualTime = true
	run := st.New(t, scenario).Run(model.Departure{Gap: st.Before(terms.Create, "web", 1), Move: model.Move{Kind: terms.MoveThrottle, Variant: model.RetryAfter}})
	if got := st.Calls(run.History); got != "CREATE web 429, CREATE web" || len(run.Attempts) != 1 || took != time.Second {
		t.Errorf("%s in %d attempts and %s", got, len(run.Attempts), took)
	}
}

func TestAPagerListsAgainOnceItsTokenHasExpired(t *testing.T) {
	rig := st.New(t, model.Scenario{Subjects: st.Function(func(ctx context.Context, c *model.Clients) error {
		_, _, err := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return c.Clientset.CoreV1().ConfigMaps("default").List(ctx, options)
		}).List(ctx, metav1.ListOptions{Limit: 1})
		return err
	})}, mt.Object("a"), mt.Object("b"))
	run := rig.Run(model.Departure{Gap: st.Before(terms.List, "", 2), Move: model.Move{Kind: terms.MoveServerError, Variant: "expired continue token"}})
	if got := st.Calls(run.History); got != "LIST, LIST 410, LIST" || len(run.Attempts) != 1 {
		t.Errorf("%s in %d attempts", got, len(run.Attempts))
	}
}
