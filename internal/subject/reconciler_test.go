package subject_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/internal/model"
	mt "github.com/racer/racer/internal/model/modeltest"
	"github.com/racer/racer/internal/sim"
	st "github.com/racer/racer/internal/sim/simtest"
	"github.com/racer/racer/internal/subject"
)

type result = reconcile.Result

// passes returns the names that a run's passes were for. Each begins with a read of its own object.
func passes(run *sim.Run) string {
	var names []string
	for i, step := range run.Steps {
		if step.BySubject() && !slices.ContainsFunc(run.Steps[:i], func(s *model.Step) bool { return s.BySubject() && s.SameWork(step) }) {
			names = append(names, step.Object.Name)
		}
	}
	return strings.Join(names, " ")
}

func readingFirst(then func(ctx context.Context, c client.Client, name string) (result, error)) model.Scenario {
	return model.Scenario{Subjects: st.Reconciler(func(ctx context.Context, c client.Client, name string) (result, error) {
		if err := c.Get(ctx, st.Key(name), &corev1.ConfigMap{}); err != nil {
			return result{}, client.IgnoreNotFound(err)
		}
		return then(ctx, c, name)
	})}
}

func TestAChangeWakesOnlyTheKeysThatWouldWatchIt(t *testing.T) {
	rig := st.New(t, readingFirst(func(ctx context.Context, c client.Client, name string) (result, error) {
		if name == "a" {
			return result{}, c.Get(ctx, st.Key("read"), &corev1.Secret{})
		}
		return result{}, c.List(ctx, &corev1.ServiceAccountList{})
	}), mt.Object("a"), mt.Object("b"), mt.Object("Secret/read"), mt.Object("Secret/owned", mt.OwnedBy("b")), mt.Object("Secret/other"), mt.Object("ServiceAccount/listed"))
	for changed, want := range map[string]string{
		"a": "a b a", "b": "a b b", "Secret/read": "a b a", "Secret/owned": "a b b", "ServiceAccount/listed": "a b b", "Secret/other": "a b",
	} {
		if got := passes(rig.Run(st.Edit(model.Gap{}, changed))); got != want {
			t.Errorf("with an edit of %s, the passes are %q, want %q", changed, got, want)
		}
	}
	if got := passes(rig.Run(st.Delete(model.Gap{}, "a"))); got != "a b a" {
		t.Errorf("with a delete of a, the passes are %q", got)
	}
}

func TestAResultQueuesOnlyItsOwnKey(t *testing.T) {
	failure := errors.New("no")
	for name, c := range map[string]struct {
		result result
		err    error
		want   string
		ending model.Ending
	}{
		"an error":                          {result{}, failure, "a b a a", model.Failed},
		"a terminal error":                  {result{}, reconcile.TerminalError(failure), "a b", model.Finished},
		"a requeue beside a terminal error": {result{RequeueAfter: time.Second}, reconcile.TerminalError(failure), "a b", model.Finished},
	} {
		t.Run(name, func(t *testing.T) {
			run := st.New(t, readingFirst(func(_ context.Context, _ client.Client, name string) (result, error) {
				if name == "a" {
					return c.result, c.err
				}
				return result{}, nil
			}), mt.Object("a"), mt.Object("b")).Run()
			if passes(run) != c.want || run.Ending != c.ending {
				t.Errorf("the passes are %q and end as %d, want %q and %d", passes(run), run.Ending, c.want, c.ending)
			}
		})
	}
}

func TestEachPassHasAReconcileIDOfItsOwn(t *testing.T) {
	ids := map[types.UID]bool{}
	st.New(t, readingFirst(func(ctx context.Context, _ client.Client, _ string) (result, error) {
		ids[controller.ReconcileIDFromContext(ctx)] = true
		return result{}, nil
	}), mt.Object("a"), mt.Object("b")).Run()
	if len(ids) != 2 || ids[""] {
		t.Errorf("two passes had the IDs %v", ids)
	}
}

func TestAReconcilersCacheRefusesWhatAManagersDoes(t *testing.T) {
	var (
		option client.ListOption
		got    string
	)
	scenario := readingFirst(func(ctx context.Context, c client.Client, _ string) (result, error) {
		var list corev1.SecretList
		got = fmt.Sprint(c.List(ctx, &list, option))
		for _, item := range list.Items {
			got += " " + item.Name
		}
		if list.Continue != "" {
			got += ", " + list.Continue
		}
		return result{}, nil
	})
	scenario.Indexes = []model.Index{{Object: &corev1.Secret{}, Field: "initial", Extract: func(o client.Object) []string { return []string{o.GetName()[:1]} }}}
	rig := st.New(t, scenario, mt.Object("web"), mt.Object("Secret/one"), mt.Object("Secret/two"))
	for _, c := range []struct {
		option client.ListOption
		want   string
	}{
		{client.MatchingFields{"initial": "t"}, "<nil> two, continue-not-supported"},
		{client.Limit(1), "<nil> one, continue-not-supported"},
		{&client.ListOptions{Raw: &metav1.ListOptions{FieldSelector: "metadata.name=one"}}, "<nil> one two, continue-not-supported"},
		{client.MatchingFieldsSelector{Selector: fields.Everything()}, "leave it out"},
		{client.MatchingFields{"type": "Opaque"}, "set it in the scenario's Indexes"},
		{client.MatchingFieldsSelector{Selector: fields.OneTermNotEqualSelector("initial", "t")}, "list through Env.APIReader"},
		{client.Continue("token"), "page through Env.APIReader"},
	} {
		option = c.option
		rig.Run()
		if !strings.HasSuffix(got, c.want) {
			t.Errorf("%v gives %q, want %q", option, got, c.want)
		}
	}
}

func TestWhatACacheHandsOutIsTheCallersToChange(t *testing.T) {
	var seen []string
	rig := st.New(t, readingFirst(func(ctx context.Context, c client.Client, name string) (result, error) {
		var web corev1.ConfigMap
		var list corev1.ConfigMapList
		if err := errors.Join(c.Get(ctx, st.Key(name), &web), c.List(ctx, &list)); err != nil {
			return result{}, err
		}
		seen = append(seen, web.Data["size"], list.Items[0].Data["size"])
		web.Data["size"], list.Items[0].Data["size"] = "spoilt", "spoilt"
		return result{}, nil
	}), mt.Object("web", mt.Set("data.size", "small")))
	rig.Run()
	rig.Run()
	if got := strings.Join(seen, " "); got != "small small small small" {
		t.Error(got)
	}
}

func TestABudgetGrowsWithWorkAndNotWithRepetition(t *testing.T) {
	after := func(act func(i int) mt.Act) (budget subject.Budget) {
		script := mt.Script{mt.Create("web")}
		for i := range 100 {
			script = append(script, act(i))
		}
		for _, step := range script.Play().Steps {
			budget.Note(step)
		}
		return budget
	}
	many := after(func(i int) mt.Act { return mt.Create(strconv.Itoa(i)) })
	generated := after(func(int) mt.Act { return mt.Create("job-*") })
	repeated := after(func(i int) mt.Act { return mt.Patch("web", mt.Set("data.n", strconv.Itoa(i))) })
	if many.Passes() <= 100 || many.Spent() || generated.Passes() >= 100 || !repeated.Spent() {
		t.Errorf("100 objects earn %d passes and 100 generated ones %d; 100 writes of one spend it: %v", many.Passes(), generated.Passes(), repeated.Spent())
	}
}
