package fakes_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/yaml"

	"github.com/racer/racer/fakes"
)

var (
	configMaps = corev1.SchemeGroupVersion.WithResource("configmaps")
	widgets    = schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "widgets"}
	withWidget = fakes.WithCRDPaths("testdata/crds")
)

func start(t testing.TB, options ...fakes.Option) *fakes.Server {
	t.Helper()
	server, err := fakes.New(options...)
	check(t, err)
	t.Cleanup(server.Close)
	return server
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect(t testing.TB, what string, is func(error) bool, err error) {
	t.Helper()
	if !is(err) {
		t.Fatalf("%s: got error %v", what, err)
	}
}

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: "default", Name: name}
}

func configMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: named(name), Data: map[string]string{"key": "value"}}
}

func parse(t testing.TB, manifest string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	check(t, yaml.Unmarshal([]byte(manifest), object))
	return object
}

func widget(t testing.TB, name, spec string) *unstructured.Unstructured {
	t.Helper()
	return parse(t, `{apiVersion: example.com/v1, kind: Widget, metadata: {namespace: default, name: `+name+`}, spec: `+spec+`}`)
}

// await reads events until one matches.
func await(t *testing.T, events watch.Interface, matches func(watch.Event) bool) {
	t.Helper()
	for deadline := time.After(time.Minute); ; {
		select {
		case event, ok := <-events.ResultChan():
			if !ok {
				t.Fatal("the watch ended before the event came")
			}
			if matches(event) {
				return
			}
		case <-deadline:
			t.Fatal("the event never came")
		}
	}
}
