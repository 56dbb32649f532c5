package fakes_test

import (
	"context"
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/fakes"
)

// A UID precondition spares an object that someone has recreated.
func Example() {
	server, err := fakes.New()
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	c, ctx := server.Client(), context.Background()

	name := metav1.ObjectMeta{Namespace: "default", Name: "web"}
	first := &corev1.ConfigMap{ObjectMeta: name}
	fmt.Println(c.Create(ctx, first), c.Delete(ctx, first), c.Create(ctx, &corev1.ConfigMap{ObjectMeta: name}))

	err = c.Delete(ctx, first, client.Preconditions{UID: &first.UID})
	fmt.Println(apierrors.ReasonForError(err))
	// Output:
	// <nil> <nil> <nil>
	// Conflict
}

func ExampleWithCRDPaths() {
	server, err := fakes.New(fakes.WithCRDPaths("testdata/crds"))
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()

	widget := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"color": "red", "unknown": true}}}
	widget.SetGroupVersionKind(schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"})
	widget.SetNamespace("default")
	widget.SetName("small")
	if err := server.Client().Create(context.Background(), widget); err != nil {
		log.Fatal(err)
	}
	fmt.Println(widget.Object["spec"])
	// Output: map[color:red replicas:1]
}

func ExampleServer_Restore() {
	web := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web"}}
	server, err := fakes.New(fakes.WithObjects(web))
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	configMaps := corev1.SchemeGroupVersion.WithResource("configmaps")

	snapshot := server.Snapshot()
	if err := server.Client().Delete(context.Background(), web); err != nil {
		log.Fatal(err)
	}
	fmt.Println(server.Peek(configMaps, "default", "web") != nil)
	server.Restore(snapshot)
	fmt.Println(server.Peek(configMaps, "default", "web") != nil)
	// Output:
	// false
	// true
}

func ExampleServer_Listen() {
	server, err := fakes.New()
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	config, err := server.Listen()
	if err != nil {
		log.Fatal(err)
	}

	namespaces, err := kubernetes.NewForConfigOrDie(config).CoreV1().Namespaces().List(context.Background(), metav1.ListOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, namespace := range namespaces.Items {
		fmt.Println(namespace.Name)
	}
	// Output:
	// default
	// kube-node-lease
	// kube-public
	// kube-system
}

func ExampleServer_Unsupported() {
	server, err := fakes.New(fakes.WithObjects(
		&corev1.LimitRange{ObjectMeta: metav1.ObjectMeta{Name: "small"}},
		&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "web"}},
	))
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	fmt.Println(server.Unsupported())
	// Output: [The fake does not enforce the LimitRange default/small.]
}
