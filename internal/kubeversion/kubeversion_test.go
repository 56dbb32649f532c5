package kubeversion_test

import (
	"reflect"
	"runtime/debug"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/internal/kubeversion"
)

func TestTheMostMatureVersionIsPicked(t *testing.T) {
	versions := kubeversion.MostMatureVersions()
	for kind, want := range map[string]string{"Deployment.apps": "v1", "HorizontalPodAutoscaler.autoscaling": "v2", "CronJob.batch": "v1"} {
		if got := versions[schema.ParseGroupKind(kind)]; got != want {
			t.Errorf("%s: got %q, want %s", kind, got, want)
		}
	}
}

func TestBuiltinTypesAreToldFromOthers(t *testing.T) {
	for goType, want := range map[reflect.Type]bool{
		reflect.TypeFor[corev1.Pod]():                               true,
		reflect.TypeFor[apiextensionsv1.CustomResourceDefinition](): true,
		reflect.TypeFor[debug.Module]():                             false,
	} {
		if got := kubeversion.IsBuiltin(goType); got != want {
			t.Errorf("%s: got %v", goType, got)
		}
	}
}

func TestResetFieldsAreParsed(t *testing.T) {
	strategy, err := kubeversion.ResetFields(corev1.SchemeGroupVersion, `{"f:status":{}}`)
	if err != nil {
		t.Fatal(err)
	}
	if got := strategy.GetResetFields()["v1"].String(); got != ".status" {
		t.Errorf("got %q", got)
	}
	if _, err := kubeversion.ResetFields(corev1.SchemeGroupVersion, `{"f:status"`); err == nil {
		t.Error("fields that are cut off were taken")
	}
}
