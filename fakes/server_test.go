package fakes_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/fakes"
)

func TestEveryStoredKindOfClientGoIsServed(t *testing.T) {
	c, ctx := start(t).Client(), t.Context()
	unstored := []string{"ComponentStatus", "RangeAllocation"}
	for kind, goType := range scheme.Scheme.AllKnownTypes() {
		if _, isObject := goType.FieldByName("ObjectMeta"); !isObject || kind.Group == "extensions" || slices.Contains(unstored, kind.Kind) ||
			!scheme.Scheme.Recognizes(kind.GroupVersion().WithKind(kind.Kind+"List")) {
			continue
		}
		mapping, err := c.RESTMapper().RESTMapping(kind.GroupKind())
		check(t, err)
		if mapping.GroupVersionKind != kind {
			if version.CompareKubeAwareVersionStrings(kind.Version, mapping.GroupVersionKind.Version) > 0 {
				t.Errorf("%s is served only as %s", kind, mapping.GroupVersionKind.Version)
			}
			continue
		}
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(kind)
		object.SetName("one")
		if kind.Kind == "IPAddress" {
			object.SetName("10.0.0.1")
		}
		if mapping.Scope == meta.RESTScopeNamespace {
			object.SetNamespace("default")
		}
		object.SetLabels(map[string]string{"a": "b"})
		check(t, c.Create(ctx, object))
		if len(object.GetManagedFields()) != 1 {
			t.Errorf("%s has the managers %v", kind, object.GetManagedFields())
		}
		_, hasStatus := goType.FieldByName("Status")
		err = c.Status().Update(ctx, object)
		if (err == nil) != hasStatus {
			t.Errorf("%s: status write: %v", kind, err)
		}
		check(t, c.Delete(ctx, object))
	}
}

func TestNamespaceLifecycle(t *testing.T) {
	server, ctx := start(t), t.Context()
	c, team, inside := server.Client(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "team"}}, configMap("inside")
	inside.Namespace = team.Name
	expect(t, "create in no namespace", apierrors.IsNotFound, c.Create(ctx, inside))
	check(t, c.Create(ctx, team))
	check(t, c.Create(ctx, inside.DeepCopy()))
	check(t, c.Delete(ctx, team))

	terminating := func(err error) bool {
		return apierrors.IsForbidden(err) && apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
	}
	expect(t, "create in a terminating namespace", terminating, c.Create(ctx, inside))
	check(t, c.Update(ctx, inside))
	check(t, c.Get(ctx, client.ObjectKeyFromObject(team), team))
	team.Spec.Finalizers = nil
	check(t, c.SubResource("finalize").Update(ctx, team))
	expect(t, "get after finalize", apierrors.IsNotFound, c.Get(ctx, client.ObjectKeyFromObject(team), team))
	expect(t, "delete default", apierrors.IsForbidden, c.Delete(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "default"}}))
}

func TestFieldSelectorsPickPods(t *testing.T) {
	running := &corev1.Pod{ObjectMeta: named("running"), Spec: corev1.PodSpec{NodeName: "n"}, Status: corev1.PodStatus{Phase: corev1.PodRunning}}
	pods := start(t, fakes.WithObjects(running, &corev1.Pod{ObjectMeta: named("new")})).Clientset().CoreV1().Pods("")
	for selector, want := range map[string]string{
		"status.phase=Pending": "new", "spec.nodeName=": "new", "spec.nodeName=n,spec.hostNetwork=false": "running", "metadata.name!=new": "running",
	} {
		list, err := pods.List(t.Context(), metav1.ListOptions{FieldSelector: selector})
		check(t, err)
		if len(list.Items) != 1 || list.Items[0].Name != want {
			t.Errorf("%s selects %v", selector, list.Items)
		}
	}
}

func TestVersionsOfABuiltInKindShareObjects(t *testing.T) {
	c, ctx := start(t, fakes.WithObjects(
		&eventsv1.Event{ObjectMeta: named("e"), Note: "hello", Regarding: corev1.ObjectReference{Name: "web"}},
		&autoscalingv1.HorizontalPodAutoscaler{ObjectMeta: named("a"), Spec: autoscalingv1.HorizontalPodAutoscalerSpec{TargetCPUUtilizationPercentage: ptr.To[int32](40)}},
	)).Client(), t.Context()
	var events corev1.EventList
	check(t, c.List(ctx, &events, client.MatchingFields{"involvedObject.name": "web"}))
	if len(events.Items) != 1 || events.Items[0].Message != "hello" {
		t.Errorf("got %v", events.Items)
	}
	autoscaler := &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: named("a")}
	check(t, c.Patch(ctx, autoscaler, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"maxReplicas":3}}`))))
	if metrics := autoscaler.Spec.Metrics; len(metrics) != 1 || *metrics[0].Resource.Target.AverageUtilization != 40 {
		t.Errorf("got %v", autoscaler.Spec)
	}
}

func TestConcurrentWritesAreAllKeptAndWatchedInOrder(t *testing.T) {
	const writers, writes = 4, 25
	server, ctx := start(t, fakes.WithObjects(configMap("shared"))), t.Context()
	objects := server.Clientset().CoreV1().ConfigMaps("default")
	events, err := objects.Watch(ctx, metav1.ListOptions{})
	check(t, err)
	var group errgroup.Group
	for writer := range writers {
		group.Go(func() (err error) {
			for i := 0; i < writes && err == nil; i++ {
				_, err = objects.Patch(ctx, "shared", types.MergePatchType, fmt.Appendf(nil, `{"data":{"%d-%d":""}}`, writer, i), metav1.PatchOptions{})
				server.Snapshot()
				server.Peek(configMaps, "default", "shared")
			}
			return err
		})
	}
	check(t, group.Wait())
	keys := 0
	await(t, events, func(e watch.Event) bool {
		if keys++; len(e.Object.(*corev1.ConfigMap).Data) != keys {
			t.Fatalf("event %d has %v", keys, e.Object)
		}
		return keys > writers*writes
	})
}

func TestOldVersionsExpire(t *testing.T) {
	server, ctx := start(t, fakes.WithObjects(configMap("a"), configMap("b"))), t.Context()
	objects := server.Clientset().CoreV1().ConfigMaps("default")
	page, err := objects.List(ctx, metav1.ListOptions{Limit: 1})
	check(t, err)
	churn := func(writes int) {
		for i := range writes {
			changed := configMap("b")
			changed.Data["key"] = strconv.Itoa(i)
			_, err := objects.Update(ctx, changed, metav1.UpdateOptions{})
			check(t, err)
		}
	}
	churn(1900)
	rest, err := objects.List(ctx, metav1.ListOptions{Continue: page.Continue})
	check(t, err)
	if len(rest.Items) != 1 || rest.Items[0].Data["key"] != "value" {
		t.Errorf("the second page is not from the time of the first: %v", rest.Items)
	}
	churn(2200)
	_, err = objects.List(ctx, metav1.ListOptions{Continue: page.Continue})
	expect(t, "an old page", apierrors.IsResourceExpired, err)
}

func TestWatchGetsABookmarkBeforeItsTimeout(t *testing.T) {
	objects := start(t).Clientset().CoreV1().Secrets("default")
	list, err := objects.List(t.Context(), metav1.ListOptions{})
	check(t, err)
	events, err := objects.Watch(t.Context(), metav1.ListOptions{ResourceVersion: list.ResourceVersion, AllowWatchBookmarks: true, TimeoutSeconds: ptr.To[int64](3)})
	check(t, err)
	await(t, events, func(e watch.Event) bool {
		return e.Type == watch.Bookmark && e.Object.(*corev1.Secret).ResourceVersion == list.ResourceVersion
	})
}

func TestWatchStreamsEnd(t *testing.T) {
	for _, cause := range []string{"body", "context", "server"} {
		server := start(t, fakes.WithObjects(configMap("unread")))
		ctx, cancel := context.WithCancel(t.Context())
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://any.invalid/api/v1/configmaps?watch=true", nil)
		check(t, err)
		response, err := server.RoundTrip(req)
		check(t, err)
		var want error
		switch cause {
		case "body":
			check(t, response.Body.Close())
		case "context":
			cancel()
			want = context.Canceled
		case "server":
			server.Close()
		}
		if _, err := io.ReadAll(response.Body); !errors.Is(err, want) {
			t.Errorf("ending the %s: got %v, want %v", cause, err, want)
		}
		cancel()
	}
}

func TestCloseStopsBothWaysIn(t *testing.T) {
	server := start(t)
	config, err := server.Listen()
	check(t, err)
	clients := []kubernetes.Interface{server.Clientset(), kubernetes.NewForConfigOrDie(config)}
	for _, closed := range []bool{false, true} {
		for _, c := range clients {
			if _, err := c.Discovery().ServerVersion(); (err != nil) != closed {
				t.Errorf("closed %t: %v", closed, err)
			}
		}
		server.Close()
	}
	if _, err := server.Listen(); err == nil {
		t.Error("a closed server listens")
	}
}

func TestOddRequestsGetAClientError(t *testing.T) {
	server := start(t, withWidget, fakes.WithObjects(configMap("x")))
	for _, request := range []string{
		"GET /", "GET /api/v2", "GET /api/v1/watch", "GET /apis/apps/v9/deployments", "GET /api/v1/configmaps/x", "POST /api/v1/configmaps",
		"GET /api/v1/namespaces/default/nodes", "PUT /api/v1/namespaces/default/configmaps", "POST /api/v1/namespaces/default/configmaps/x",
		"GET /api/v1/namespaces/default/configmaps/x/status", "POST /api/v1/namespaces/default/configmaps", "TRACE /api/v1/nodes",
		"GET /api/v1/nodes?continue=junk", "GET /api/v1/nodes?labelSelector=%21%21", "GET /api/v1/namespaces/default/configmaps/%2e%2e",
		"DELETE /apis/apps/v1/namespaces/default/deployments/x/scale", "POST /apis/example.com/v1/namespaces/default/widgets",
		"GET /apis/authorization.k8s.io/v1/subjectaccessreviews", "POST /apis/authorization.k8s.io/v1/subjectaccessreviews",
	} {
		method, path, _ := strings.Cut(request, " ")
		req, err := http.NewRequestWithContext(t.Context(), method, "http://any.invalid"+path, nil)
		check(t, err)
		response, err := server.RoundTrip(req)
		check(t, err)
		check(t, response.Body.Close())
		if response.StatusCode/100 != 4 {
			t.Errorf("%s: %s", request, response.Status)
		}
	}
	if server.Peek(schema.GroupVersionResource{Resource: "nothing"}, "", "x") != nil {
		t.Error("Peek found an object of no resource")
	}
}
