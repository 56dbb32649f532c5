//go:build unix

package controlplane_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/racer/racer/internal/controlplane"
)

func TestRestoreUndoesEveryKindOfChange(t *testing.T) {
	p := acquire(t)
	ctx, maps := t.Context(), p.client.CoreV1().ConfigMaps("default")
	given := map[string]*corev1.ConfigMap{}
	for _, name := range []string{"untouched", "edited", "deleted", "recreated", "terminating"} {
		given[name] = must(maps.Create(ctx, configMap(name), metav1.CreateOptions{}))(t)
	}
	snapshot := must(p.Snapshot(ctx))(t)

	for range 3 {
		edited, held := configMap("edited"), configMap("terminating")
		edited.Data["key"], held.Finalizers = "other", []string{"example.com/hold"}
		must(maps.Update(ctx, edited, metav1.UpdateOptions{}))(t)
		must(maps.Update(ctx, held, metav1.UpdateOptions{}))(t)
		for _, name := range []string{"deleted", "recreated", "terminating"} {
			check(t, maps.Delete(ctx, name, metav1.DeleteOptions{}))
		}
		for _, name := range []string{"recreated", "extra"} {
			must(maps.Create(ctx, configMap(name), metav1.CreateOptions{}))(t)
		}

		check(t, p.Restore(ctx, snapshot))

		list := must(maps.List(ctx, metav1.ListOptions{ResourceVersion: "0"}))(t)
		if len(list.Items) != len(given) {
			t.Fatalf("got %d objects, want %d", len(list.Items), len(given))
		}
		for _, got := range list.Items {
			want := given[got.Name]
			if got.UID != want.UID || got.Data["key"] != "value" || got.DeletionTimestamp != nil || len(got.Finalizers) > 0 {
				t.Errorf("got %v, want %v", got, want)
			}
			if rewritten := got.ResourceVersion != want.ResourceVersion; rewritten != (got.Name != "untouched") {
				t.Errorf("%s: rewritten = %t", got.Name, rewritten)
			}
		}
	}
}

func TestRestoreExceedsTheLimitsOfOneTransaction(t *testing.T) {
	p := acquire(t)
	ctx, maps := t.Context(), p.client.CoreV1().ConfigMaps("default")
	const large, count = 4, 1034 // A transaction takes 1 MiB, and 1,024 keys.
	for i := range count {
		object := configMap(fmt.Sprint("map-", i))
		if i < large {
			object.Data["key"] = strings.Repeat("x", 900<<10)
		}
		must(maps.Create(ctx, object, metav1.CreateOptions{}))(t)
	}
	full := must(p.Snapshot(ctx))(t)
	for snapshot, want := range map[*controlplane.Snapshot]int{p.pristine: 0, full: count} {
		check(t, p.Restore(ctx, p.pristine))
		check(t, p.Restore(ctx, snapshot))
		if got := len(must(maps.List(ctx, metav1.ListOptions{}))(t).Items); got != want {
			t.Errorf("got %d objects, want %d", got, want)
		}
	}
}

func TestRestoreRefusesAnEmptySnapshot(t *testing.T) {
	p := acquire(t)
	wantError(t, p.Restore(t.Context(), nil), "no snapshot")
	wantError(t, p.Restore(t.Context(), &controlplane.Snapshot{}), "no snapshot")
}

func TestRestoreOfNamespacesReachesAdmission(t *testing.T) {
	p := acquire(t)
	ctx, core := t.Context(), p.client.CoreV1()
	must(core.Namespaces().Create(ctx, namespace("given"), metav1.CreateOptions{}))(t)
	snapshot := must(p.Snapshot(ctx))(t)
	for range 20 {
		check(t, core.Namespaces().Delete(ctx, "given", metav1.DeleteOptions{}))
		must(core.Namespaces().Create(ctx, namespace("extra"), metav1.CreateOptions{}))(t)
		check(t, p.Restore(ctx, snapshot))

		must(core.ConfigMaps("given").Create(ctx, configMap("a"), metav1.CreateOptions{}))(t)
		if _, err := core.ConfigMaps("extra").Create(ctx, configMap("a"), metav1.CreateOptions{}); !apierrors.IsNotFound(err) {
			t.Fatalf("create in a removed namespace: got %v, want NotFound", err)
		}
	}
	for _, ns := range must(core.Namespaces().List(ctx, metav1.ListOptions{}))(t).Items {
		if strings.Contains(ns.Name, "sentinel") {
			t.Errorf("%s was left behind", ns.Name)
		}
	}
}

func TestRestoreFreesAndRetakesServiceAddresses(t *testing.T) {
	p := acquire(t)
	ctx, services := t.Context(), p.client.CoreV1().Services("default")
	create := func(name, ip string, port int32) error {
		_, err := services.Create(ctx, &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeNodePort, ClusterIP: ip, Ports: []corev1.ServicePort{{Port: 80, NodePort: port}}},
		}, metav1.CreateOptions{})
		return err
	}
	check(t, create("given", "10.0.0.10", 30010))
	snapshot := must(p.Snapshot(ctx))(t)
	for range 30 {
		check(t, services.Delete(ctx, "given", metav1.DeleteOptions{}))
		check(t, create("extra", "10.0.0.11", 30011))
		check(t, p.Restore(ctx, snapshot))
	}
	wantError(t, create("same-address", "10.0.0.10", 30012), "already allocated")
	wantError(t, create("same-port", "10.0.0.12", 30010), "already allocated")
}

func BenchmarkRestore(b *testing.B) {
	for name, disturb := range map[string]func(*testing.B, *plane){
		"nothing": func(*testing.B, *plane) {},
		"object": func(b *testing.B, p *plane) {
			check(b, p.client.CoreV1().ConfigMaps("default").Delete(b.Context(), "given", metav1.DeleteOptions{}))
		},
		"namespace": func(b *testing.B, p *plane) {
			must(p.client.CoreV1().Namespaces().Create(b.Context(), namespace("extra"), metav1.CreateOptions{}))(b)
		},
	} {
		b.Run(name, func(b *testing.B) {
			p := acquire(b)
			must(p.client.CoreV1().ConfigMaps("default").Create(b.Context(), configMap("given"), metav1.CreateOptions{}))(b)
			snapshot := must(p.Snapshot(b.Context()))(b)
			for b.Loop() {
				b.StopTimer()
				disturb(b, p)
				b.StartTimer()
				check(b, p.Restore(b.Context(), snapshot))
			}
		})
	}
}
