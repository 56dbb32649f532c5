//go:build unix

package controlplane_test

import (
	"regexp"
	"testing"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
)

// widgetCRD defines a kind whose one field has the given default.
func widgetCRD(colour string) *apiextensionsv1.CustomResourceDefinition {
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: "widgets.example.com"},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: "example.com", Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Plural: "widgets", Kind: "Widget"},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: "v1", Served: true, Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{
					Type: "object", Properties: map[string]apiextensionsv1.JSONSchemaProps{
						"colour": {Type: "string", Default: &apiextensionsv1.JSON{Raw: []byte(`"` + colour + `"`)}},
					},
				}},
			}},
		},
	}
}

func widgets(p *plane) dynamic.ResourceInterface {
	return dynamic.NewForConfigOrDie(p.Config()).Resource(schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "widgets"}).Namespace("default")
}

func createWidget(t *testing.T, p *plane, name string) *unstructured.Unstructured {
	t.Helper()
	widget := &unstructured.Unstructured{}
	widget.SetAPIVersion("example.com/v1")
	widget.SetKind("Widget")
	widget.SetName(name)
	return must(widgets(p).Create(t.Context(), widget, metav1.CreateOptions{}))(t)
}

func TestCRDsComeAndGoWithRestore(t *testing.T) {
	p := acquire(t)
	check(t, p.InstallCRDs(t.Context(), widgetCRD("red")))
	crd := must(p.crds.Get(t.Context(), "widgets.example.com", metav1.GetOptions{}))(t)
	if since := apihelpers.FindCRDCondition(crd, apiextensionsv1.Established).LastTransitionTime; time.Since(since.Time) < time.Minute {
		t.Errorf("established at %v, so creates will be delayed", since)
	}
	testRule(t, p, 10, func() bool {
		groups, _, err := p.client.Discovery().ServerGroupsAndResources()
		check(t, err)
		for _, group := range groups {
			if group.Name == "example.com" {
				createWidget(t, p, "a")
				check(t, widgets(p).Delete(t.Context(), "a", metav1.DeleteOptions{}))
				return true
			}
		}
		return false
	})
}

func TestAChangedSchemaIsInForceAtOnce(t *testing.T) {
	p := acquire(t)
	ctx := t.Context()
	wantColour := func(name, want string) {
		t.Helper()
		if got := createWidget(t, p, name).Object["colour"]; got != want {
			t.Fatalf("got %v, want %s", got, want)
		}
	}
	check(t, p.InstallCRDs(ctx, widgetCRD("red")))
	snapshot := must(p.Snapshot(ctx))(t)
	for range 5 {
		wantColour("a", "red")
		check(t, p.InstallCRDs(ctx, widgetCRD("blue")))
		wantColour("b", "blue")
		must(widgets(p).Get(ctx, "a", metav1.GetOptions{}))(t)
		check(t, p.Restore(ctx, snapshot))
	}
}

func TestRestoreBringsBackADeletedCRDWithItsObjects(t *testing.T) {
	p := acquire(t)
	ctx := t.Context()
	check(t, p.InstallCRDs(ctx, widgetCRD("red")))
	given := createWidget(t, p, "given")
	snapshot := must(p.Snapshot(ctx))(t)
	for round := range 20 {
		if round == 19 { // This leaves the server waiting for the object.
			must(widgets(p).Patch(ctx, "given", types.MergePatchType, []byte(`{"metadata": {"finalizers": ["example.com/hold"]}}`), metav1.PatchOptions{}))(t)
		}
		check(t, p.crds.Delete(ctx, "widgets.example.com", metav1.DeleteOptions{}))
		check(t, p.Restore(ctx, snapshot))
		createWidget(t, p, "extra")
		if got := must(widgets(p).Get(ctx, "given", metav1.GetOptions{}))(t); got.GetUID() != given.GetUID() || got.GetDeletionTimestamp() != nil {
			t.Fatalf("got %v, want %v", got, given)
		}
	}
}

func TestRestoreLetsAHeldCRDDeletionEnd(t *testing.T) {
	p := acquire(t)
	ctx := t.Context()
	check(t, p.InstallCRDs(ctx, widgetCRD("red")))
	createWidget(t, p, "given")
	must(widgets(p).Patch(ctx, "given", types.MergePatchType, []byte(`{"metadata": {"finalizers": ["example.com/hold"]}}`), metav1.PatchOptions{}))(t)
	snapshot := must(p.Snapshot(ctx))(t)
	check(t, p.crds.Delete(ctx, "widgets.example.com", metav1.DeleteOptions{}))
	await(t, "the server to wait for the object", func() bool {
		return must(widgets(p).Get(ctx, "given", metav1.GetOptions{}))(t).GetDeletionTimestamp() != nil
	})

	// The server counts each clean-up as it ends. The held one would go on for a minute.
	ended := func() string {
		metrics := must(p.client.Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(ctx))(t)
		return string(regexp.MustCompile(`workqueue_work_duration_seconds_count\{name="crd_finalizer"\} \d+`).Find(metrics))
	}
	before := ended()
	check(t, p.Restore(ctx, snapshot))
	if after := ended(); after == before {
		t.Errorf("the server is still waiting for the object: %q", after)
	}
	if must(widgets(p).Get(ctx, "given", metav1.GetOptions{}))(t).GetDeletionTimestamp() != nil {
		t.Error("the object is still terminating")
	}
}

func TestBadCRDsAreNamed(t *testing.T) {
	p := acquire(t)
	invalid, clashing := widgetCRD("red"), widgetCRD("red")
	invalid.Spec.Versions = nil
	clashing.Name, clashing.Spec.Names.Plural = "gadgets.example.com", "gadgets"
	wantError(t, p.InstallCRDs(t.Context(), nil), "nil")
	wantError(t, p.InstallCRDs(t.Context(), invalid), "widgets.example.com", "spec.versions")
	check(t, p.InstallCRDs(t.Context(), widgetCRD("red")))
	wantError(t, p.InstallCRDs(t.Context(), clashing), "gadgets.example.com", "already in use")
}
