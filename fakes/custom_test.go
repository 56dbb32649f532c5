package fakes_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/yaml"

	"github.com/racer/racer/fakes"
)

type Gateway struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Color             string `json:"color,omitempty"`
	Status            struct {
		Phase string `json:"phase,omitempty"`
	} `json:"status"`
}

type GatewayList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Gateway `json:"items"`
}

func (g *Gateway) DeepCopyObject() runtime.Object {
	out := *g
	g.DeepCopyInto(&out.ObjectMeta)
	return &out
}

func (l *GatewayList) DeepCopyObject() runtime.Object {
	out := &GatewayList{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy()}
	for i := range l.Items {
		out.Items = append(out.Items, *l.Items[i].DeepCopyObject().(*Gateway))
	}
	return out
}

func gatewayScheme(t *testing.T, versions ...string) *runtime.Scheme {
	scheme := runtime.NewScheme()
	check(t, clientgoscheme.AddToScheme(scheme))
	check(t, apiextensionsv1.AddToScheme(scheme))
	for _, version := range versions {
		groupVersion := schema.GroupVersion{Group: "test.k8s.io", Version: version}
		scheme.AddKnownTypes(groupVersion, &Gateway{}, &GatewayList{})
		metav1.AddToGroupVersion(scheme, groupVersion)
	}
	return scheme
}

func widgetCRD(t *testing.T) *apiextensionsv1.CustomResourceDefinition {
	manifest, err := os.ReadFile("testdata/crds/widgets.yaml")
	check(t, err)
	crd := &apiextensionsv1.CustomResourceDefinition{}
	check(t, yaml.Unmarshal(manifest, crd))
	return crd
}

func TestCRDsForScheme(t *testing.T) {
	crds := fakes.CRDsForScheme(gatewayScheme(t, "v1alpha1", "v1"))
	if len(crds) != 1 || crds[0].Name != "gateways.test.k8s.io" {
		t.Fatalf("got %v", crds)
	}
	if v := crds[0].Spec.Versions; len(v) != 2 || v[0].Name != "v1" || !v[0].Storage || v[1].Storage || v[1].Subresources.Status == nil {
		t.Errorf("got the versions %v", v)
	}
	start(t, fakes.WithCRDs(crds...)) // runs the real validation
}

func TestAGivenCRDWinsOverTheScheme(t *testing.T) {
	scheme := gatewayScheme(t, "v1")
	crd := fakes.CRDsForScheme(scheme)[0]
	crd.Spec.Scope = apiextensionsv1.ClusterScoped
	for _, option := range []fakes.Option{fakes.WithCRDs(crd), fakes.WithObjects(crd)} {
		c := start(t, fakes.WithScheme(scheme), option).Client()
		check(t, c.Create(t.Context(), &Gateway{ObjectMeta: metav1.ObjectMeta{Name: "g"}}))
	}
}

func TestManagerReconcilesACustomResource(t *testing.T) {
	log.SetLogger(logr.Discard())
	scheme := gatewayScheme(t, "v1")
	server := start(t, fakes.WithScheme(scheme))
	m, err := manager.New(server.Config(), manager.Options{
		Scheme: scheme, Metrics: metrics.Options{BindAddress: "0"}, Controller: config.Controller{SkipNameValidation: ptr.To(true)},
	})
	check(t, err)
	check(t, builder.ControllerManagedBy(m).For(&Gateway{}).Owns(&corev1.ConfigMap{}).Complete(
		reconcile.AsReconciler(m.GetClient(), gatewayReconciler{m.GetClient()})))
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- m.Start(ctx) }()
	defer func() {
		stop()
		check(t, <-stopped)
	}()

	c := server.Client()
	children, err := c.Watch(ctx, &corev1.ConfigMapList{})
	check(t, err)
	gateways, err := c.Watch(ctx, &GatewayList{})
	check(t, err)
	check(t, c.Create(ctx, &Gateway{ObjectMeta: named("g"), Color: "red"}))
	await(t, gateways, func(e watch.Event) bool { return e.Object.(*Gateway).Status.Phase == "Ready" })
	check(t, c.Delete(ctx, configMap("g")))
	await(t, children, func(e watch.Event) bool { return e.Type == watch.Deleted })
	await(t, children, func(e watch.Event) bool { return e.Object.(*corev1.ConfigMap).Data["color"] == "red" })
}

type gatewayReconciler struct{ client.Client }

func (r gatewayReconciler) Reconcile(ctx context.Context, gateway *Gateway) (reconcile.Result, error) {
	child := configMap(gateway.Name)
	if _, err := controllerutil.CreateOrUpdate(ctx, r, child, func() error {
		child.Data["color"] = gateway.Color
		return controllerutil.SetControllerReference(gateway, child, r.Scheme())
	}); err != nil {
		return reconcile.Result{}, err
	}
	gateway.Status.Phase = "Ready"
	return reconcile.Result{}, r.Status().Update(ctx, gateway)
}

func TestCRDLifecycle(t *testing.T) {
	server, ctx := start(t), t.Context()
	c, objects := server.Client(), server.Dynamic().Resource(widgets).Namespace("default")
	crd := widgetCRD(t)
	check(t, c.Create(ctx, crd))
	check(t, c.Get(ctx, client.ObjectKeyFromObject(crd), crd))
	if !apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) {
		t.Fatalf("not established: %v", crd.Status)
	}
	held := widget(t, "held", `{size: 3}`)
	held.SetFinalizers([]string{"example.com/hold"})
	check(t, c.Create(ctx, held))
	check(t, c.Create(ctx, widget(t, "free", `{}`)))
	if spec := held.Object["spec"].(map[string]any); len(spec) != 1 || spec["replicas"] != int64(1) {
		t.Errorf("not pruned and defaulted: %v", spec)
	}
	expect(t, "a CEL rule", apierrors.IsInvalid, c.Create(ctx, widget(t, "big", `{replicas: 6}`)))

	for _, version := range crd.Spec.Versions {
		version.Schema.OpenAPIV3Schema.Properties["spec"].Properties["size"] = apiextensionsv1.JSONSchemaProps{
			Type: "integer", Default: &apiextensionsv1.JSON{Raw: []byte("7")},
		}
	}
	check(t, c.Update(ctx, crd))
	old := server.Peek(widgets.GroupResource().WithVersion("v1beta1"), "default", "free")
	if size, _, _ := unstructured.NestedInt64(old.Object, "spec", "size"); size != 7 || old.GetAPIVersion() != "example.com/v1beta1" {
		t.Errorf("a stored object is not read with the new schema: %v", old)
	}

	events, err := objects.Watch(ctx, metav1.ListOptions{})
	check(t, err)
	check(t, c.Delete(ctx, crd))
	await(t, events, func(e watch.Event) bool { return e.Type == watch.Deleted })
	expect(t, "create while the CRD terminates", apierrors.IsForbidden, c.Create(ctx, widget(t, "late", `{}`)))
	check(t, c.Patch(ctx, held, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))))
	expect(t, "the CRD after its last object", apierrors.IsNotFound, c.Get(ctx, client.ObjectKeyFromObject(crd), crd))
	_, err = objects.List(ctx, metav1.ListOptions{})
	expect(t, "list after the CRD", apierrors.IsNotFound, err)
}

func TestStatusWriteOfACustomResourceChangesNothingElse(t *testing.T) {
	w := widget(t, "w", `{color: red}`)
	c := start(t, withWidget, fakes.WithObjects(w)).Client()
	check(t, c.Status().Patch(t.Context(), w, client.RawPatch(types.MergePatchType,
		[]byte(`{"metadata":{"labels":{"a":"b"}},"spec":{"color":"blue"},"status":{"phase":"Up"}}`))))
	if color, _, _ := unstructured.NestedString(w.Object, "spec", "color"); color != "red" || w.GetLabels() != nil || w.Object["status"] == nil {
		t.Errorf("got %v", w)
	}
}

func TestCRDWithATakenNameWaitsForIt(t *testing.T) {
	first, second := widgetCRD(t), widgetCRD(t)
	second.Name, second.Spec.Names.Plural = "gadgets.example.com", "gadgets"
	server := start(t, fakes.WithCRDs(first, second))
	gadgets := server.Dynamic().Resource(widgets.GroupVersion().WithResource("gadgets"))
	_, err := gadgets.List(t.Context(), metav1.ListOptions{})
	expect(t, "list while the kind is taken", apierrors.IsNotFound, err)
	check(t, server.Client().Delete(t.Context(), first))
	_, err = gadgets.List(t.Context(), metav1.ListOptions{})
	check(t, err)
}

func TestBadOptionsNameTheCause(t *testing.T) {
	file := func(content string) string {
		path := filepath.Join(t.TempDir(), "crd.yaml")
		check(t, os.WriteFile(path, []byte(content), 0o600))
		return path
	}
	invalid, homeless := widgetCRD(t), configMap("x")
	invalid.Spec.Scope, homeless.Namespace = "Galactic", "nowhere"
	for want, option := range map[string]fakes.Option{
		"missing.yaml":                        fakes.WithCRDPaths("missing.yaml"),
		"holds no CustomResourceDefinition":   fakes.WithCRDPaths(file("---\nkind: Kustomization\n---\n- a list\n")),
		"crd.yaml: error converting YAML":     fakes.WithCRDPaths(file("a: [")),
		`"apiextensions.k8s.io/v1beta1"`:      fakes.WithCRDPaths(file("apiVersion: apiextensions.k8s.io/v1beta1\nkind: CustomResourceDefinition")),
		"spec.scope":                          fakes.WithCRDs(invalid),
		"CRD 1 is nil":                        fakes.WithCRDs(nil),
		"object 2: it is nil":                 fakes.WithObjects(configMap("x"), (*corev1.Secret)(nil)),
		"pass one with WithScheme":            fakes.WithObjects(&Gateway{}),
		"is its CRD missing":                  fakes.WithObjects(widget(t, "w", `{}`)),
		"Object 'Kind' is missing":            fakes.WithObjects(&unstructured.Unstructured{}),
		`"x": namespaces "nowhere" not found`: fakes.WithObjects(homeless),
		"already exists":                      fakes.WithObjects(configMap("x"), configMap("x")),
	} {
		if _, err := fakes.New(option); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
