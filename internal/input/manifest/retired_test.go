package manifest_test

import (
	"fmt"
	"testing"

	"github.com/racer/racer/internal/input/manifest"
)

func validateEmpty(t *testing.T, apiVersion, kind string) error {
	return manifest.Validate(parse(t, fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: a}}", apiVersion, kind)), nil, nil)
}

func TestARetiredVersionIsRefusedWithItsSuccessor(t *testing.T) {
	for _, c := range []struct{ apiVersion, kind, release, advice string }{
		{"extensions/v1beta1", "Deployment", "1.16", "use apps/v1"},
		{"extensions/v1beta1", "Ingress", "1.22", "use networking.k8s.io/v1"},
		{"batch/v1beta1", "CronJob", "1.25", "use batch/v1"},
		{"events.k8s.io/v1beta1", "Event", "1.25", "use events.k8s.io/v1"},
		{"autoscaling/v2beta2", "HorizontalPodAutoscaler", "1.26", "use autoscaling/v2"},
		{"flowcontrol.apiserver.k8s.io/v1beta1", "FlowSchema", "1.26", "use flowcontrol.apiserver.k8s.io/v1"},
		{"apiextensions.k8s.io/v1beta1", "CustomResourceDefinition", "1.22", "use apiextensions.k8s.io/v1"},
		{"apiregistration.k8s.io/v1beta1", "APIService", "1.22", "use apiregistration.k8s.io/v1"},
		{"policy/v1beta1", "PodSecurityPolicy", "1.25", "no version took its place"},
	} {
		wantError(t, validateEmpty(t, c.apiVersion, c.kind), c.kind+" a: "+c.apiVersion+" is retired: Kubernetes "+c.release, c.advice)
	}
}

func TestAVersionThatIsStillServedIsAccepted(t *testing.T) {
	for apiVersion, kind := range map[string]string{
		"autoscaling/v1": "HorizontalPodAutoscaler", "apiregistration.k8s.io/v1": "APIService",
		"admissionregistration.k8s.io/v1beta1": "MutatingAdmissionPolicy", "internal.apiserver.k8s.io/v1alpha1": "StorageVersion",
	} {
		if err := validateEmpty(t, apiVersion, kind); err != nil {
			t.Error(err)
		}
	}
}
