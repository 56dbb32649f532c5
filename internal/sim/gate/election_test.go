package gate_test

import (
	"context"
	"errors"
	"net/http"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	mt "github.com/racer/racer/internal/model/modeltest"
	"github.com/racer/racer/internal/sim/gate"
	st "github.com/racer/racer/internal/sim/simtest"
	"github.com/racer/racer/internal/terms"
)

// asProcess has the code look like a controller in another process, in the pod ops/operator.
func asProcess(t *testing.T, code func(context.Context, *model.Clients) error) []model.Subject {
	return st.Function(func(ctx context.Context, c *model.Clients) error {
		gate.SessionOf(ctx).Announce(gate.Traits{Resident: true, Idle: func() bool { return true }, Pod: kube.Ref{Kind: "Pod", Namespace: "ops", Name: "operator"},
			Workload: &gate.Workload{Kind: "Deployment", Name: "manager", Template: corev1.PodTemplateSpec{Spec: corev1.PodSpec{ServiceAccountName: "robot"}}}})
		if err := code(context.WithValue(ctx, http.ServerContextKey, &http.Server{}), c); err != nil && ctx.Err() == nil {
			t.Error(err)
		}
		<-ctx.Done()
		return nil
	})
}

func TestALeaderLockIsNoStepAndIsFreeAfterACrash(t *testing.T) {
	record := map[string]string{"control-plane.alpha.kubernetes.io/leader": "{}"}
	owners := []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: "operator", UID: "1"}}
	for name, test := range map[string]struct {
		lock  client.Object
		agent string
	}{
		"a Lease":              {lock: &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "a"}}},
		"a ConfigMap":          {lock: &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "ops", Name: "a", Annotations: record}}},
		"Endpoints":            {lock: &corev1.Endpoints{ObjectMeta: metav1.ObjectMeta{Namespace: "ops", Name: "a", Annotations: record}}}, //nolint:staticcheck // Old operators have them.
		"for life":             {lock: &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "ops", Name: "a", OwnerReferences: owners}}},
		"told by its name":     {lock: &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "a-lock", Annotations: record}}},
		"told by a user agent": {lock: &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "a"}}, agent: "manager/leader-election"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run := st.New(t, model.Scenario{Switches: model.Switches{Faults: true}, Subjects: asProcess(t, func(ctx context.Context, c *model.Clients) error {
				config := rest.CopyConfig(c.Config)
				config.UserAgent = test.agent
				elector, err := client.New(config, client.Options{Mapper: c.Live.RESTMapper()})
				if err != nil {
					return err
				}
				lock := test.lock.DeepCopyObject().(client.Object)
				if err := elector.Get(ctx, client.ObjectKeyFromObject(lock), lock); !apierrors.IsNotFound(err) {
					t.Errorf("the lock is not free: %v", err)
				}
				own, listed := &corev1.Pod{}, corev1.ConfigMapList{}
				err = errors.Join(
					c.Live.Get(ctx, client.ObjectKey{Namespace: "ops", Name: "operator"}, own),
					elector.Create(ctx, lock), elector.Get(ctx, client.ObjectKeyFromObject(lock), lock), elector.Update(ctx, lock),
					c.Live.List(ctx, &listed, client.InNamespace(lock.GetNamespace())),
				)
				if own.Spec.ServiceAccountName != "robot" {
					t.Errorf("its own pod is %v", own)
				}
				if len(listed.Items) > 0 {
					t.Errorf("it is listed: %v", listed.Items)
				}
				return errors.Join(err, c.Live.Create(ctx, st.ConfigMap("work")))
			})}).Run(st.At(st.Before(terms.Create, "work", 1), terms.MoveCrash))
			if len(run.Attempts) != 2 || len(run.Steps) != 4 || len(run.Changed()) != 1 {
				t.Errorf("%d attempts made %s", len(run.Attempts), st.Calls(run.History))
			}
		})
	}
}

func TestWhatAProcessMakesForItsOwnWorkloadStays(t *testing.T) {
	run := st.New(t, model.Scenario{Switches: model.Switches{Collector: true}, Subjects: asProcess(t, func(ctx context.Context, c *model.Clients) error {
		pod, workload := &corev1.Pod{}, &appsv1.Deployment{}
		if err := c.Live.Get(ctx, client.ObjectKey{Namespace: "ops", Name: "operator"}, pod); err != nil {
			return err
		}
		owner := *metav1.GetControllerOf(pod)
		if err := c.Live.Get(ctx, client.ObjectKey{Namespace: "ops", Name: owner.Name}, workload); err != nil || workload.UID != owner.UID {
			t.Errorf("its pod's owner %v is %v: %v", owner, workload, err)
		}
		other := owner
		other.Name = "gone"
		return errors.Join(
			c.Live.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "ops"}}),
			c.Live.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "ops", Name: "metrics", OwnerReferences: []metav1.OwnerReference{owner}}}),
			c.Live.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "ops", Name: "garbage", OwnerReferences: []metav1.OwnerReference{other}}}),
		)
	})}).Run()
	for name, stays := range map[string]bool{"metrics": true, "garbage": false} {
		if o := run.Current(kube.Ref{Kind: "Secret", Namespace: "ops", Name: name}); (o != nil) != stays {
			t.Errorf("%s ends as %v", name, o)
		}
	}
}

func TestWhatOnlyLooksLikeALockIsAStep(t *testing.T) {
	run := st.New(t, model.Scenario{Subjects: asProcess(t, func(ctx context.Context, c *model.Clients) error {
		return errors.Join(
			c.Live.Get(ctx, st.Key("given-lock"), &corev1.ConfigMap{}),
			client.IgnoreNotFound(c.Live.Get(ctx, st.Key("block"), &corev1.ConfigMap{})),
			c.Live.Create(ctx, st.ConfigMap("plain-lock")),
			client.IgnoreNotFound(c.Live.Get(ctx, st.Key("late-lock"), &corev1.ConfigMap{})),
		)
	})}, mt.Object("given-lock")).Run()
	if got := st.Calls(run.History); got != "GET given-lock, GET block 404, CREATE plain-lock, GET late-lock 404" {
		t.Error(got)
	}
}
