package fakes_test

import (
	"fmt"
	"runtime"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/fakes"
)

func BenchmarkNew(b *testing.B) {
	for name, option := range map[string]fakes.Option{"plain": nil, "crd": withWidget} {
		b.Run(name, func(b *testing.B) {
			start(b, option)
			for b.Loop() {
				_, err := fakes.New(option)
				check(b, err)
			}
		})
	}
}

func tenConfigMaps(b *testing.B, bystanders int) *fakes.Snapshot {
	objects := []client.Object{&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "elsewhere"}}}
	for i := range 10 + bystanders {
		object := configMap(fmt.Sprint("item-", i))
		object.Labels = map[string]string{"app": "demo"}
		if i >= 10 {
			object.Namespace = "elsewhere"
		}
		objects = append(objects, object)
	}
	return start(b, fakes.WithObjects(objects...)).Snapshot()
}

// schedule returns one race, clients included: a pruner lists, a rival recreates, the pruner deletes.
func schedule(b *testing.B, snapshot *fakes.Snapshot) func() {
	server, ctx := start(b), b.Context()
	pruner, rival := server.Client(), server.Dynamic().Resource(configMaps).Namespace("default")
	replacement := parse(b, `{apiVersion: v1, kind: ConfigMap, metadata: {name: item-0}, data: {key: other}}`)
	var peeked *unstructured.Unstructured
	return func() {
		server.Restore(snapshot)
		var list corev1.ConfigMapList
		check(b, pruner.List(ctx, &list, client.InNamespace("default"), client.MatchingLabels{"app": "demo"}))
		check(b, rival.Delete(ctx, "item-0", metav1.DeleteOptions{}))
		_, err := rival.Create(ctx, replacement, metav1.CreateOptions{})
		check(b, err)
		if peeked = server.Peek(configMaps, "default", "item-0"); peeked.GetUID() == list.Items[0].UID {
			b.Fatal("the rival did not recreate the object")
		}
		check(b, pruner.Delete(ctx, &list.Items[0]))
	}
}

func BenchmarkSchedule(b *testing.B) {
	for _, bystanders := range []int{0, 10_000} {
		b.Run(fmt.Sprint("bystanders=", bystanders), func(b *testing.B) {
			run := schedule(b, tenConfigMaps(b, bystanders))
			run()
			before := liveHeap()
			b.ReportAllocs()
			for b.Loop() {
				run()
			}
			b.ReportMetric(liveHeap()/before, "heap-growth")
			runtime.KeepAlive(run)
		})
	}
}

// BenchmarkScheduleParallel gives each of -cpu workers a server of its own.
func BenchmarkScheduleParallel(b *testing.B) {
	snapshot := tenConfigMaps(b, 0)
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for run := schedule(b, snapshot); pb.Next(); {
			run()
		}
	})
}

// BenchmarkFirstWrite means something only when it is alone in a new process, with -benchtime 1x.
func BenchmarkFirstWrite(b *testing.B) {
	for name, options := range map[string][]fakes.Option{
		"ConfigMap":  {fakes.WithObjects(configMap("first"))},
		"Deployment": {fakes.WithObjects(parse(b, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: first}}`))},
		"Widget":     {withWidget, fakes.WithObjects(widget(b, "first", `{}`))},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				check(b, start(b, options...).Client().List(b.Context(), &corev1.ConfigMapList{}))
			}
		})
	}
}

func liveHeap() float64 {
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
