package kinds_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/internal/kinds"
)

func TestFieldValue(t *testing.T) {
	object := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"nodeName": "a"}}}
	for _, c := range []struct{ kind, label, want string }{
		{"Pod", "spec.nodeName", "a"},
		{"Pod", "spec.host", "a"},
		{"Pod", "spec.hostNetwork", "false"},
		{"Pod.example.com", "spec.hostNetwork", ""},
		{"Job.batch", "status.successful", "0"},
	} {
		if got := kinds.FieldValue(schema.ParseGroupKind(c.kind), object, c.label); got != c.want {
			t.Errorf("%s of a %s is %q, want %q", c.label, c.kind, got, c.want)
		}
	}
}
