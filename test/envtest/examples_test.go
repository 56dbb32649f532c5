package envtest

import (
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/internal/controlplane"
	"github.com/racer/racer/internal/input/manifest"
)

func TestARealServerAcceptsTheIndexedJob(t *testing.T) {
	objects, err := manifest.Read([]string{"../../examples/ci/indexed-job.yaml"}, nil)
	check(t, err)
	plane, err := controlplane.Start(t.Context())
	check(t, err)
	defer plane.Stop()
	c, err := client.New(plane.Config(), client.Options{FieldValidation: "Strict"})
	check(t, err)
	for _, o := range objects {
		o.SetNamespace("default")
		check(t, c.Create(t.Context(), o.Unstructured))
	}
	if job := objects[len(objects)-1]; job.GetKind() != "Job" || job.GetUID() == "" {
		t.Errorf("the server stored %v", job)
	}
}
