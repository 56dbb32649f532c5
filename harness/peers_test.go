package harness_test

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

var onlyOrders = []reports.MoveKind{reports.MoveDefer}

// counting adds to a number in "web", with a patch that carries the options.
func counting(step int, options ...client.MergeFromOption) subject {
	return onWeb(func(ctx context.Context, env *harness.Env, web *corev1.ConfigMap) error {
		patch := client.MergeFromWithOptions(web.DeepCopy(), options...)
		n, _ := strconv.Atoi(web.Data["count"])
		web.Data["count"] = strconv.Itoa(n + step)
		return env.Client.Patch(ctx, web, patch)
	})
}

func locked(lock *sync.Mutex, s subject) subject {
	return func(ctx context.Context, env *harness.Env) error {
		lock.Lock()
		defer lock.Unlock()
		return s(ctx, env)
	}
}

func TestInstancesRaceEachOtherOnEitherBackend(t *testing.T) {
	racy := ensuringChild(metav1.ObjectMeta{Namespace: "default", GenerateName: "child-", Labels: ours})
	scenario := harness.Scenario{Subject: racy, Instances: 2, OnlyMoves: onlyOrders}
	result := explore(t, scenario, onBackend())
	wantKinds(t, result, reports.Duplicated)
	wantWords(t, result.String(), "instance 2")
	if takes := result.Findings[0].Takes; takes != reports.TakesInstance {
		t.Errorf("it takes %q", takes)
	}
	// The trace brings its instances along.
	again, err := harness.Replay(t.Context(), harness.Scenario{Subject: racy}, result.Trace(0))
	if err != nil {
		t.Fatal(err)
	}
	wantKinds(t, again, reports.Duplicated)

	for _, safe := range []subject{ensuringChild(metaOf("child")), locked(new(sync.Mutex), racy)} {
		scenario.Subject = safe
		wantKinds(t, explore(t, scenario, onBackend()))
	}
}

func TestAPeerRacesTheSubjectFromEitherSide(t *testing.T) {
	guarded := client.MergeFromWithOptimisticLock{}
	for name, c := range map[string]struct {
		subject, peer subject
		want          []reports.Kind
	}{
		"both are guarded":     {counting(1, guarded), counting(10, guarded), nil},
		"the subject is not":   {counting(1), counting(10, guarded), kinds(reports.LostWrite)},
		"only the peer is not": {counting(1, guarded), counting(10), kinds(reports.LostWrite)},
		"the last writer wins": {setting("size", func(*corev1.ConfigMap) string { return "a" }), setting("size", func(*corev1.ConfigMap) string { return "b" }), nil},
	} {
		t.Run(name, func(t *testing.T) {
			wantKinds(t, explore(t, harness.Scenario{
				Given: given(configMap("web")), Subject: c.subject, Peers: []harness.Peer{{Name: "scaler", Subject: c.peer}}, OnlyMoves: onlyOrders,
			}), c.want...)
		})
	}
}

func TestAPeerThatPausesStillOvertakes(t *testing.T) {
	pausing := func(ctx context.Context, env *harness.Env) error {
		time.Sleep(time.Minute)
		return counting(10, client.MergeFromWithOptimisticLock{})(ctx, env)
	}
	wantKinds(t, explore(t, harness.Scenario{
		Given: given(configMap("web")), Subject: counting(1), Peers: []harness.Peer{{Name: "scaler", Subject: pausing}},
		OnlyMoves: onlyOrders, VirtualTime: true,
	}), reports.LostWrite)
}

func TestARaceThatTimingDecidesIsNotTakenForARandomValue(t *testing.T) {
	var underWay, tooSlow atomic.Bool
	unguarded := func(ctx context.Context, env *harness.Env) error {
		underWay.Store(true)
		defer underWay.Store(false)
		return counting(1)(ctx, env)
	}
	// Every second time that it could overtake, it is too slow to.
	uneven := func(ctx context.Context, env *harness.Env) error {
		if underWay.Load() && tooSlow.Swap(!tooSlow.Load()) {
			time.Sleep(time.Minute)
		}
		return counting(10, client.MergeFromWithOptimisticLock{})(ctx, env)
	}
	result := explore(t, harness.Scenario{
		Given: given(configMap("web")), Subject: unguarded, Peers: []harness.Peer{{Name: "scaler", Subject: uneven}},
		OnlyMoves: onlyOrders, VirtualTime: true,
	}, harness.WithWorkers(1))
	wantInconclusive(t, result, "data.count")
}

func TestOrdersThatCommuteAreNotTried(t *testing.T) {
	result := explore(t, harness.Scenario{
		Given: given(configMap("web")), Subject: counting(1), OnlyMoves: onlyOrders,
		Peers: []harness.Peer{{Name: "other", Subject: ensuringChild(metaOf("child"))}},
	})
	wantInconclusive(t, result, "no move applied")
}

func TestASubjectsOwnGoroutinesAreOrdered(t *testing.T) {
	both := func(one, other subject) harness.Scenario {
		return harness.Scenario{Given: given(configMap("web")), OnlyMoves: onlyOrders, Subject: func(ctx context.Context, env *harness.Env) error {
			var (
				group sync.WaitGroup
				errs  [2]error
			)
			for i, s := range []subject{one, other} {
				group.Go(func() {
					for errs[i] = s(ctx, env); errs[i] != nil && ctx.Err() == nil; {
						errs[i] = s(ctx, env)
					}
				})
			}
			group.Wait()
			return errors.Join(errs[:]...)
		}}
	}
	wantKinds(t, explore(t, both(counting(1), counting(10))), reports.LostWrite)
	guarded := client.MergeFromWithOptimisticLock{}
	wantKinds(t, explore(t, both(counting(1, guarded), counting(10, guarded))))
}

func TestBadSubjectsAreRefused(t *testing.T) {
	s := counting(1)
	for want, scenario := range map[string]harness.Scenario{
		"1 to 4 subjects":      {Subject: s, Instances: 5},
		"a Name of its own":    {Subject: s, Peers: []harness.Peer{{Name: "rival", Subject: s}}},
		`the peer "a": it nee`: {Subject: s, Peers: []harness.Peer{{Name: "a"}}},
		"a Manager beside":     {Subject: s, Manager: mirror{}.register},
	} {
		_, err := harness.Explore(t.Context(), scenario)
		if err == nil {
			t.Fatalf("want an error with %q", want)
		}
		wantWords(t, err.Error(), want)
	}
}
