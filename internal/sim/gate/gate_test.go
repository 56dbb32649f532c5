package gate_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"testing"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	mt "github.com/racer/racer/internal/model/modeltest"
	"github.com/racer/racer/internal/sim/gate"
	st "github.com/racer/racer/internal/sim/simtest"
	"github.com/racer/racer/internal/terms"
)

func TestGeneratedNamesAscendAndAreTheSameInEveryRun(t *testing.T) {
	var made []string
	rig := st.New(t, model.Scenario{Subjects: st.Function(func(ctx context.Context, c *model.Clients) (err error) {
		made = nil
		// More than the last letter can count.
		for i := 0; err == nil && i < 30; i++ {
			job := st.ConfigMap("")
			job.GenerateName = "job-"
			err = c.Live.Create(ctx, job)
			made = append(made, job.Name)
		}
		return err
	})}, mt.Object("job-b2224"))
	run := rig.Run()
	first := made
	rig.Run()
	if len(run.Attempts) != 1 || len(slices.Compact(slices.Clone(made))) != 30 || !slices.IsSorted(made) || !slices.Equal(first, made) {
		t.Errorf("%d attempts made %v, and the next run %v", len(run.Attempts), first, made)
	}
	if last := run.Current(mt.Ref("job-*30")); last == nil || last.GetName() != first[29] {
		t.Errorf("the history's job-*30 is %v", last)
	}
}

func TestAWatchFromAStaleListCatchesUp(t *testing.T) {
	var listed, events []string
	var version, newest int
	rig := st.New(t, model.Scenario{Switches: model.Switches{StaleReads: true}, Subjects: st.Function(func(ctx context.Context, c *model.Clients) error {
		var list corev1.ConfigMapList
		// A field selector takes the list through the server's protocol, as a command's is.
		if err := c.Cached.List(ctx, &list, client.InNamespace("default"), client.MatchingFields{"metadata.namespace": "default"}); err != nil {
			return err
		}
		listed, events, newest = nil, nil, 0
		version, _ = strconv.Atoi(list.ResourceVersion)
		for _, item := range list.Items {
			own, _ := strconv.Atoi(item.ResourceVersion)
			listed, newest = append(listed, item.Name+item.Labels["rival"]), max(newest, own)
		}
		watcher, err := c.Clientset.CoreV1().ConfigMaps("default").Watch(ctx, metav1.ListOptions{ResourceVersion: list.ResourceVersion})
		if err != nil {
			return err
		}
		defer watcher.Stop()
		if err := c.Live.Create(ctx, st.ConfigMap("end")); err != nil {
			return err
		}
		for event := range watcher.ResultChan() {
			if event.Type == watch.Added {
				break
			}
			events = append(events, fmt.Sprint(event.Type, " ", event.Object.(*corev1.ConfigMap).Name))
		}
		return nil
	})}, mt.Object("a"), mt.Object("b"))
	list := rig.Run().Steps[0].Gap
	for lag, want := range []string{"[ayes] []", "[ayes b] [DELETED b]", "[a b] [MODIFIED a DELETED b]"} {
		departures := model.Schedule{st.Edit(list, "a"), st.Delete(list, "b")}
		if lag > 0 {
			departures = append(departures, model.Departure{Gap: list, Move: model.Move{Kind: terms.MoveStaleRead, Count: lag}})
		}
		rig.Run(departures...)
		if got := fmt.Sprint(listed, " ", events); got != want || lag > 0 && version != newest {
			t.Errorf("with a lag of %d, got %s, want %s; the list is at %d and its newest item at %d", lag, got, want, version, newest)
		}
	}
}

func TestWhatAFaultTellsItsCallerAndWhatItStores(t *testing.T) {
	var got error
	rig := st.New(t, model.Scenario{Switches: model.Switches{Faults: true}, Subjects: st.Function(func(ctx context.Context, c *model.Clients) error {
		got = c.Live.Create(ctx, st.ConfigMap("web"))
		return nil
	})})
	is := func(target error) func(error) bool { return func(err error) bool { return errors.Is(err, target) } }
	for _, c := range []struct {
		move   model.Move
		is     func(error) bool
		stored bool
	}{
		{model.Move{Kind: terms.MoveServerError}, apierrors.IsInternalError, false},
		{model.Move{Kind: terms.MoveServerError, Variant: "connection refused"}, is(gate.ErrRefusedConnection), false},
		{model.Move{Kind: terms.MoveServerError, Variant: "403 from admission"}, apierrors.IsForbidden, false},
		{model.Move{Kind: terms.MoveServerError, Variant: "500 from admission"}, apierrors.IsInternalError, false},
		{model.Move{Kind: terms.MoveThrottle}, apierrors.IsTooManyRequests, false},
		{model.Move{Kind: terms.MoveTimeout}, apierrors.IsTimeout, false},
		{model.Move{Kind: terms.MoveLostReply}, apierrors.IsTimeout, true},
		{model.Move{Kind: terms.MoveLostReply, Variant: "500"}, apierrors.IsInternalError, true},
		{model.Move{Kind: terms.MoveLostReply, Variant: "broken connection"}, is(gate.ErrBrokenConnection), true},
		{model.Move{Kind: terms.MoveLostReply, Variant: "client deadline"}, is(context.DeadlineExceeded), true},
	} {
		run := rig.Run(model.Departure{Gap: st.Before(terms.Create, "web", 1), Move: c.move})
		if stored := run.Current(mt.Ref("web")) != nil; !c.is(got) || stored != c.stored || len(run.Steps) != 1 {
			t.Errorf("%s gave %v in %d steps; stored: %v", c.move, got, len(run.Steps), stored)
		}
	}
}

func TestOnlyWhatChangedIsRecordedAsAChange(t *testing.T) {
	old := mt.Set("metadata.labels.age", "old")
	run := st.New(t, model.Scenario{Subjects: st.Function(func(ctx context.Context, c *model.Clients) error {
		return errors.Join(
			c.Live.Patch(ctx, st.ConfigMap("kept"), client.RawPatch(types.MergePatchType, []byte("{}"))),
			c.Live.Delete(ctx, st.ConfigMap("kept"), client.DryRunAll),
			client.IgnoreAlreadyExists(c.Live.Create(ctx, st.ConfigMap("kept"))),
			c.Live.DeleteAllOf(ctx, &corev1.ConfigMap{}, client.InNamespace("default"), client.MatchingLabels{"age": "old"}),
		)
	})}, mt.Object("kept"), mt.Object("a", old), mt.Object("b", old, mt.Finalizers("a.example/hold"))).Run()
	if want := []kube.Ref{mt.Ref("a"), mt.Ref("b")}; len(run.Steps) != 4 || !slices.Equal(run.Changed(), want) || !kube.Terminating(run.Current(mt.Ref("b"))) {
		t.Errorf("%s changed %v", st.Calls(run.History), run.Changed())
	}
}

func TestAWriteThatIsRememberedAsIdleIsSentOnceItsObjectHasChanged(t *testing.T) {
	rig := st.New(t, model.Scenario{Subjects: st.Function(func(ctx context.Context, c *model.Clients) error {
		return c.Live.Patch(ctx, st.ConfigMap("web"), client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":{"rival":"no"}}}`)))
	})}, mt.Object("web", mt.Set("metadata.labels.rival", "no")))
	for range 2 {
		if run := rig.Run(); len(run.Changed()) > 0 {
			t.Errorf("undisturbed, it changed %v", run.Changed())
		}
		if run := rig.Run(st.Edit(st.Before(terms.Patch, "web", 1), "web")); run.Current(mt.Ref("web")).GetLabels()["rival"] != "no" {
			t.Error("after the rival's edit, the patch did nothing")
		}
	}
}

func TestCallsThatComeAtOnceAreServedInOneOrder(t *testing.T) {
	rig := st.New(t, model.Scenario{Subjects: st.Function(func(ctx context.Context, c *model.Clients) error {
		var group errgroup.Group
		for name := range map[string]bool{"a": true, "b": true, "c": true, "d": true} {
			group.Go(func() error { return c.Live.Create(ctx, st.ConfigMap(name)) })
		}
		return group.Wait()
	})})
	for range 10 {
		if got := st.Calls(rig.Run().History); got != "CREATE a, CREATE b, CREATE c, CREATE d" {
			t.Fatal(got)
		}
	}
}

func TestAClientThatOutlivesItsRunReachesNothing(t *testing.T) {
	var kept client.Client
	st.New(t, model.Scenario{Subjects: st.Function(func(ctx context.Context, c *model.Clients) error {
		kept = c.Live
		return kept.Get(ctx, st.Key("web"), &corev1.ConfigMap{})
	})}, mt.Object("web")).Run()
	if err := kept.Delete(t.Context(), st.ConfigMap("web")); !errors.Is(err, gate.ErrAttemptOver) {
		t.Errorf("got %v", err)
	}
}
