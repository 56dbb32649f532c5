package fakes_test

import (
	"strconv"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/fakes"
)

func revision(t *testing.T, object metav1.Object) int {
	t.Helper()
	n, err := strconv.Atoi(object.GetResourceVersion())
	check(t, err)
	return n
}

func TestRestoreUndoesWritesAndNeverReusesVersions(t *testing.T) {
	server := start(t, fakes.WithObjects(configMap("kept"), configMap("edited")))
	c, ctx := server.Client(), t.Context()
	kept, edited := server.Peek(configMaps, "default", "kept"), server.Peek(configMaps, "default", "edited")
	snapshot := server.Snapshot()

	highest := 0
	for range 3 {
		added := configMap("added")
		check(t, c.Create(ctx, added))
		if revision(t, added) <= highest {
			t.Fatalf("resourceVersion %d after %d", revision(t, added), highest)
		}
		check(t, c.Delete(ctx, configMap("kept")))
		patched := configMap("edited")
		check(t, c.Patch(ctx, patched, client.RawPatch(types.StrategicMergePatchType, []byte(`{"data":{"key":"other"}}`))))
		highest = revision(t, patched)
		if server.Peek(configMaps, "default", "edited") == edited || server.Peek(configMaps, "default", "kept") != nil {
			t.Fatal("Peek does not show the writes")
		}

		server.Restore(snapshot)
		if server.Peek(configMaps, "default", "kept") != kept || server.Peek(configMaps, "default", "edited") != edited ||
			server.Peek(configMaps, "default", "added") != nil {
			t.Fatal("Restore did not bring back the very objects of the snapshot")
		}
	}
	if kept.GetKind() != "ConfigMap" || kept.GetAPIVersion() != "v1" || kept.GetUID() == "" {
		t.Errorf("Peek returned %v", kept)
	}
}

func TestRestoreOnAnotherServerBringsCRDsAndObjects(t *testing.T) {
	source := start(t, withWidget, fakes.WithObjects(widget(t, "w", `{color: red}`)))
	server := start(t)
	empty := server.Snapshot()
	objects := server.Dynamic().Resource(widgets).Namespace("default")

	server.Restore(source.Snapshot())
	w, err := objects.Get(t.Context(), "w", metav1.GetOptions{})
	check(t, err)
	newer, err := objects.Create(t.Context(), widget(t, "newer", `{}`), metav1.CreateOptions{})
	check(t, err)
	if revision(t, newer) <= revision(t, w) || source.Peek(widgets, "default", "newer") != nil {
		t.Error("the servers are not independent, or versions do not rise")
	}

	server.Restore(empty)
	_, err = objects.List(t.Context(), metav1.ListOptions{})
	expect(t, "list after the CRD is undone", apierrors.IsNotFound, err)
}

func TestRestoreEndsWatchesAndExpiresUndoneVersions(t *testing.T) {
	server := start(t, fakes.WithObjects(configMap("before")))
	objects, ctx := server.Clientset().CoreV1().ConfigMaps("default"), t.Context()
	snapshot := server.Snapshot()
	undone, err := objects.Create(ctx, configMap("undone"), metav1.CreateOptions{})
	check(t, err)
	open, err := objects.Watch(ctx, metav1.ListOptions{ResourceVersion: undone.ResourceVersion})
	check(t, err)

	server.Restore(snapshot)
	if event, ok := <-open.ResultChan(); ok {
		t.Fatalf("the watch went on: %v", event)
	}
	resumed, err := objects.Watch(ctx, metav1.ListOptions{ResourceVersion: undone.ResourceVersion})
	check(t, err)
	expect(t, "watch from an undone version", apierrors.IsResourceExpired, apierrors.FromObject((<-resumed.ResultChan()).Object))

	_, err = objects.Create(ctx, configMap("after"), metav1.CreateOptions{})
	check(t, err)
	valid, err := objects.Watch(ctx, metav1.ListOptions{ResourceVersion: server.Peek(configMaps, "default", "before").GetResourceVersion()})
	check(t, err)
	defer valid.Stop()
	if event := <-valid.ResultChan(); event.Type != watch.Added || event.Object.(*corev1.ConfigMap).Name != "after" {
		t.Errorf("a watch from before the snapshot got %v", event)
	}
}

func TestWithObjectsSeedsStatusAndOrdersNamespacesFirst(t *testing.T) {
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "web"}, Status: appsv1.DeploymentStatus{Replicas: 3}}
	server := start(t, fakes.WithObjects(deployment, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "team"}}))
	stored := server.Peek(appsv1.SchemeGroupVersion.WithResource("deployments"), "team", "web")
	if replicas, _, _ := unstructured.NestedInt64(stored.Object, "status", "replicas"); replicas != 3 || deployment.UID != "" {
		t.Errorf("stored %v from %v", stored, deployment)
	}
}
