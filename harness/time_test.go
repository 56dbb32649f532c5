package harness_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

func TestTheServerHasTheSubjectsClock(t *testing.T) {
	wantKinds(t, explore(t, harness.Scenario{VirtualTime: true, Given: given(configMap("web")), Subject: func(ctx context.Context, env *harness.Env) error {
		time.Sleep(20 * time.Minute)
		fresh := configMap("fresh")
		if err := env.Client.Create(ctx, fresh); err != nil {
			return client.IgnoreAlreadyExists(err)
		}
		if age := time.Since(fresh.CreationTimestamp.Time); age < 0 || age > 5*time.Second {
			panic(fmt.Sprint("a new object is ", age, " old"))
		}
		return nil
	}}))
}

func TestATimerOfAnyLengthMakesUpForAMissingWatch(t *testing.T) {
	for _, after := range []time.Duration{30 * time.Second, time.Hour, 365 * 24 * time.Hour} {
		s := mirror{unwatched: true, after: after}.scenario("web")
		s.OnlyMoves = []reports.MoveKind{reports.MoveDelete, reports.MoveCrash}
		result := explore(t, s)
		if wantKinds(t, result); result.Coverage.Gaps > 12 {
			t.Errorf("with %s, the passes that change nothing have gaps:\n%s", after, result)
		}
	}
}

func TestAWatchEndsAtItsTimeout(t *testing.T) {
	wantKinds(t, explore(t, harness.Scenario{VirtualTime: true, Subject: func(ctx context.Context, env *harness.Env) error {
		w, err := env.Client.Watch(ctx, &corev1.PodList{}, &client.ListOptions{Raw: &metav1.ListOptions{TimeoutSeconds: new(int64(90))}})
		if err != nil {
			return err
		}
		defer w.Stop()
		<-w.ResultChan()
		return client.IgnoreAlreadyExists(env.Client.Create(ctx, configMap("web")))
	}}))
}

func TestAnExpiredWatchShowsADeleteAsATombstone(t *testing.T) {
	handling := func(onDelete func(any)) *reports.Result {
		s := mirror{}.scenario("web")
		s.OnlyMoves = []reports.MoveKind{reports.MoveDelete, reports.MoveRelist}
		s.Manager = func(mgr manager.Manager) error {
			informer, err := mgr.GetCache().GetInformer(context.Background(), &corev1.Secret{})
			if err == nil {
				_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{DeleteFunc: onDelete})
			}
			return errors.Join(err, mirror{}.register(mgr))
		}
		return explore(t, s)
	}
	wantKinds(t, handling(func(any) {}))
	result := handling(func(o any) { _ = o.(*corev1.Secret) })
	wantKinds(t, result, reports.Panicked)
	wantWords(t, result.String(), "the watch has expired", "DeletedFinalStateUnknown")
}

func TestWorkersThatStartAnInformerWithALockGetAVerdict(t *testing.T) {
	s := mirror{unwatched: true, workers: 2, after: time.Hour}.scenario("web", "db")
	s.OnlyMoves, s.Manager = []reports.MoveKind{reports.MoveCrash}, func(mgr manager.Manager) error {
		return mirror{unwatched: true, workers: 2, lock: new(sync.Mutex)}.register(mgr)
	}
	wantKinds(t, explore(t, s, harness.WithProcesses(harness.On)))
}
