package guardfile

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/internal/input/manifest"
)

// Guarded returns the objects whose kind a ValidatingAdmissionPolicy watches for
// DELETE. It heeds no binding or selector: whether those match is what a table shows.
func (w *World) Guarded() ([]manifest.Object, error) {
	var rules []admissionv1.NamedRuleWithOperations
	for _, o := range w.Objects {
		if o.GroupVersionKind().GroupKind() != (schema.GroupKind{Group: admissionGroup, Kind: "ValidatingAdmissionPolicy"}) {
			continue
		}
		var policy admissionv1.ValidatingAdmissionPolicy
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &policy); err != nil {
			return nil, err
		}
		if constraints := policy.Spec.MatchConstraints; constraints != nil {
			rules = append(rules, constraints.ResourceRules...)
		}
	}
	return slices.DeleteFunc(slices.Clone(w.Objects), func(o manifest.Object) bool {
		kind, _ := w.kinds.Find(o.GroupVersionKind().GroupKind())
		// Kubernetes exempts policies from policies, and a CRD has a column in the table of each of its objects.
		return kind.Group == admissionGroup || o.IsCRD() || !slices.ContainsFunc(rules, func(rule admissionv1.NamedRuleWithOperations) bool {
			return covers(rule.Operations, admissionv1.Delete) && covers(rule.APIGroups, kind.Group) &&
				(covers(rule.Resources, kind.Plural) || slices.Contains(rule.Resources, "*/*"))
		})
	}), nil
}

func covers[Word ~string](words []Word, word Word) bool {
	return slices.Contains(words, word) || slices.Contains(words, "*")
}
