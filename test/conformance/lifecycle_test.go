package conformance

import (
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/fakes"
)

// compareCalls lets the real server's controllers and caches catch up after each call.
func compareCalls(t *testing.T, calls []call) (codes []int) {
	servers, realMask, fakeMask := startPair(t), masker{}, masker{}
	for _, c := range calls {
		want, got := realMask.mask(servers.real.do(c)), fakeMask.mask(servers.fake.do(c))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s %s %s\n%s", c.method, c.path, diffHeading, diff)
		}
		codes = append(codes, want.Code)
		servers.settle()
	}
	return codes
}

func TestNamespaceLifecycle(t *testing.T) {
	const team = "/api/v1/namespaces/team"
	named := func(name string) object { return object{"metadata": object{"name": name}} }
	codes := compareCalls(t, []call{
		{method: http.MethodPost, path: team + "/configmaps", body: named("early")},
		{method: http.MethodPost, path: "/api/v1/namespaces", body: named("team")},
		{method: http.MethodPost, path: team + "/configmaps", body: named("inside")},
		{method: http.MethodDelete, path: team},
		{method: http.MethodPost, path: team + "/configmaps", body: named("late")},
		{method: http.MethodPatch, path: team + "/configmaps/late?fieldManager=m", contentType: applyPatch, body: parse(`{apiVersion: v1, kind: ConfigMap, metadata: {name: late}}`)},
		{method: http.MethodPut, path: team + "/configmaps/inside", body: named("inside")},
		{method: http.MethodDelete, path: team},
		{method: http.MethodPut, path: team + "/finalize", body: merged(named("team"), parse(`status: {phase: Terminating}`))},
		{method: http.MethodGet, path: team},
		{method: http.MethodPut, path: team + "/configmaps/inside", body: named("inside")},
		{method: http.MethodDelete, path: team + "/configmaps/inside"},
		{method: http.MethodDelete, path: "/api/v1/namespaces/default"},
		{method: http.MethodGet, path: "/api/v1/namespaces"},
	})
	if want := []int{404, 201, 201, 200, 403, 403, 200, 200, 200, 404, 404, 200, 403, 200}; !cmp.Equal(want, codes) {
		t.Errorf("got %v, want %v", codes, want)
	}
}

type (
	Gadget     struct{ corev1.Pod }
	GadgetList struct{ corev1.PodList }
)

func TestSchemalessCRDsWorkAlikeOnBoth(t *testing.T) {
	scheme := runtime.NewScheme()
	for _, version := range []string{"v1", "v2"} {
		scheme.AddKnownTypes(schema.GroupVersion{Group: "test.k8s.io", Version: version}, &Gadget{}, &GadgetList{})
	}
	const gadgets = "/apis/test.k8s.io/v1/namespaces/default/gadgets"
	gadget := parse(`{apiVersion: test.k8s.io/v1, kind: Gadget, metadata: {name: g, finalizers: [example.com/a]}, spec: {any: [1]}, status: {any: 1}}`)
	codes := compareCalls(t, []call{
		{method: http.MethodPost, path: "/apis/apiextensions.k8s.io/v1/customresourcedefinitions?dryRun=All", body: fakes.CRDsForScheme(scheme)[0]},
		{method: http.MethodGet, path: "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/gadgets.test.k8s.io"},
		{method: http.MethodPost, path: "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", body: fakes.CRDsForScheme(scheme)[0]},
		{method: http.MethodPost, path: gadgets, body: gadget},
		{method: http.MethodPatch, path: gadgets + "/g?fieldManager=m", contentType: applyPatch, body: merged(gadget, parse(`{metadata: {finalizers: [example.com/b]}, spec: {more: 2}}`))},
		{method: http.MethodPatch, path: gadgets + "/g/status", contentType: mergePatch, body: parse(`status: {any: 2}`)},
		{method: http.MethodGet, path: "/apis/test.k8s.io/v2/gadgets"},
	})
	if want := []int{201, 404, 201, 201, 200, 200, 200}; !cmp.Equal(want, codes) {
		t.Errorf("got %v, want %v", codes, want)
	}
}
