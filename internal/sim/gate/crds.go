package gate

import (
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
)

// HasNewKinds reports whether the run has made a CRD, or changed the versions of one.
func (s *Session) HasNewKinds() bool { return s.run.newKinds.Load() }

func (r *Run) noteNewKinds(changes []model.Change) {
	versions := func(crd *kube.Object) any {
		found, _, _ := unstructured.NestedFieldNoCopy(crd.Object, "spec", "versions")
		return found
	}
	for _, c := range changes {
		if kube.KindOf(c.Ref) == kube.CRDKind && c.After != nil && (c.Before == nil || !reflect.DeepEqual(versions(c.Before), versions(c.After))) {
			r.newKinds.Store(true)
		}
	}
}
