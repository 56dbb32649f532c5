package fakes_test

import (
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/endpoints/handlers"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// builtWith returns 34 for k8s.io/apiserver v0.34.3. A test binary does not list its
// modules, so this reads the version from the folder that the code was compiled from.
func builtWith(t *testing.T) int {
	t.Helper()
	function := reflect.ValueOf(handlers.GetResource).Pointer()
	file, _ := runtime.FuncForPC(function).FileLine(function)
	_, folder, _ := strings.Cut(file, "apiserver@")
	var minor int
	_, err := fmt.Sscanf(folder, "v0.%d.", &minor)
	check(t, err)
	return minor
}

func TestVersionIsThatOfTheLibraries(t *testing.T) {
	got, err := start(t).Clientset().Discovery().ServerVersion()
	check(t, err)
	minor := fmt.Sprint(builtWith(t))
	if got.Major != "1" || got.Minor != minor || got.GitVersion != "v1."+minor+".0" {
		t.Errorf("got %#v, want 1.%s", got, minor)
	}
}

func TestServiceNamesMayStartWithADigitFrom136(t *testing.T) {
	c := start(t).Client()
	for name, valid := range map[string]bool{"a1": true, "1a": builtWith(t) >= 36, "a.b": false} {
		err := c.Create(t.Context(), &corev1.Service{ObjectMeta: named(name)})
		if valid && err != nil || !valid && !apierrors.IsInvalid(err) {
			t.Errorf("%s: got error %v, want valid: %t", name, err, valid)
		}
	}
}

func TestAutoscalersCountGenerationsFrom137(t *testing.T) {
	c := start(t).Client()
	want := []int64{0, 0, 0}
	if builtWith(t) >= 37 {
		want = []int64{1, 1, 2}
	}
	for _, autoscaler := range []client.Object{
		&autoscalingv1.HorizontalPodAutoscaler{ObjectMeta: named("v1")},
		&autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: named("v2")},
	} {
		check(t, c.Create(t.Context(), autoscaler))
		got := []int64{autoscaler.GetGeneration()}
		for _, patch := range []string{`{"metadata":{"labels":{"a":"b"}}}`, `{"spec":{"maxReplicas":3}}`} {
			check(t, c.Patch(t.Context(), autoscaler, client.RawPatch(types.MergePatchType, []byte(patch))))
			got = append(got, autoscaler.GetGeneration())
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got the generations %v, want %v", autoscaler.GetName(), got, want)
		}
	}
}

func TestCertificateKindsCountGenerationsFrom138(t *testing.T) {
	c := start(t).Client()
	for _, kind := range []string{"ClusterTrustBundle", "PodCertificateRequest"} {
		mapping, err := c.RESTMapper().RESTMapping(schema.GroupKind{Group: "certificates.k8s.io", Kind: kind})
		check(t, err)
		object := parse(t, fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: x, namespace: default}}", mapping.GroupVersionKind.GroupVersion(), kind))
		check(t, c.Create(t.Context(), object))
		if counts := object.GetGeneration() == 1; counts != (builtWith(t) >= 38) {
			t.Errorf("%s: got generation %d", kind, object.GetGeneration())
		}
	}
}

func TestCSINodesHaveAStatusFrom137(t *testing.T) {
	c, node := start(t).Client(), parse(t, "{apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: x}}")
	check(t, c.Create(t.Context(), node))
	err := c.Status().Update(t.Context(), node)
	if has := builtWith(t) >= 37; has && err != nil || !has && !apierrors.IsNotFound(err) {
		t.Errorf("got error %v, want a status: %t", err, has)
	}
}
