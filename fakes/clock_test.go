package fakes_test

import (
	"encoding/json"
	"regexp"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:]+Z`)

func TestClockGivesEveryTime(t *testing.T) {
	for _, year := range []int{2000, 2200} {
		server, ctx := start(t), t.Context()
		c, began, elapsed := server.Client(), time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC), 0
		server.SetClock(func() time.Time { return began.Add(time.Duration(elapsed) * time.Second) })
		// hasTimes takes the seconds since began of all the times in an object.
		hasTimes := func(object client.Object, want ...int) {
			t.Helper()
			encoded, err := json.Marshal(object)
			check(t, err)
			var got []int
			for _, text := range timestamp.FindAllString(string(encoded), -1) {
				stamped, err := time.Parse(time.RFC3339, text)
				check(t, err)
				got = append(got, int(stamped.Sub(began).Seconds()))
			}
			slices.Sort(got)
			same(t, "the times in "+string(encoded), want, slices.Compact(got))
		}
		stored := func(object client.Object) client.Object {
			check(t, c.Get(ctx, client.ObjectKeyFromObject(object), object))
			return object
		}

		crd := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "widgets.example.com"}}
		check(t, start(t, withWidget).Client().Get(ctx, client.ObjectKeyFromObject(crd), crd))
		crd.ObjectMeta = metav1.ObjectMeta{Name: crd.Name}
		check(t, c.Create(ctx, crd))
		hasTimes(stored(crd), 0)

		for _, object := range []client.Object{configMap("a"), widget(t, "a", "{}")} {
			elapsed = 0
			object.SetFinalizers([]string{"example.com/hold"})
			tried := object.DeepCopyObject().(client.Object)
			check(t, c.Create(ctx, tried, client.DryRunAll))
			hasTimes(tried, 0)
			check(t, c.Create(ctx, object))
			elapsed = 1
			object.SetLabels(map[string]string{"new": "label"})
			check(t, c.Update(ctx, object, client.FieldOwner("another")))
			hasTimes(object, 0, 1)
			same(t, "the last manager", "another", object.GetManagedFields()[1].Manager)
			version := object.GetResourceVersion()
			elapsed = 2
			check(t, c.Update(ctx, object, client.FieldOwner("another")))
			same(t, "the version after an update of nothing", version, object.GetResourceVersion())
			for elapsed = 3; elapsed <= 4; elapsed++ {
				check(t, c.Delete(ctx, object))
				hasTimes(stored(object), 0, 1, 3)
			}
		}
		check(t, c.Delete(ctx, crd))
		hasTimes(stored(crd), 0, 5)

		pod := &corev1.Pod{ObjectMeta: named("p"), Spec: corev1.PodSpec{NodeName: "node"}}
		pod.Finalizers = []string{"example.com/hold"}
		check(t, c.Create(ctx, pod))
		elapsed = 6
		check(t, c.SubResource("eviction").Create(ctx, pod, &policyv1.Eviction{ObjectMeta: named("p")}))
		hasTimes(stored(pod), 5, 6, 36)
		elapsed = 7
		check(t, c.Delete(ctx, pod, client.GracePeriodSeconds(0)))
		hasTimes(stored(pod), 5, 6, 7)
	}
}

func TestClockEndsAWatchAtItsTimeout(t *testing.T) {
	server, ctx := start(t), t.Context()
	var elapsed atomic.Int64
	server.SetClock(func() time.Time { return time.Unix(1e9+elapsed.Load(), 0) })
	objects := server.Clientset().CoreV1().ConfigMaps("default")
	list, err := objects.List(ctx, metav1.ListOptions{})
	check(t, err)
	events, err := objects.Watch(ctx, metav1.ListOptions{ResourceVersion: list.ResourceVersion, TimeoutSeconds: new(int64(3600)), AllowWatchBookmarks: true})
	check(t, err)
	inTime := configMap("in-time")
	elapsed.Store(3599)
	check(t, server.Client().Create(ctx, inTime))
	elapsed.Store(3600)
	check(t, server.Client().Create(ctx, configMap("too-late")))
	var got []string
	for event := range events.ResultChan() {
		got = append(got, string(event.Type)+" "+event.Object.(client.Object).GetResourceVersion())
	}
	same(t, "the events", []string{"ADDED " + inTime.ResourceVersion, "BOOKMARK " + inTime.ResourceVersion}, got)
}
