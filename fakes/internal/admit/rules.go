package admit

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"
)

var everything = []string{"*"}

// mayMatch spares most writes the plugins, which have the last word. It leaves
// versions to them, and the group of Events, which are served in two.
func mayMatch(rule admissionv1.RuleWithOperations, a admission.Attributes) bool {
	rule.APIVersions = everything
	if a.GetResource().Resource == "events" {
		rule.APIGroups = everything
	}
	return (&rules.Matcher{Rule: rule, Attr: a}).Matches()
}

func anyMayMatch(all []admissionv1.RuleWithOperations, a admission.Attributes) bool {
	return slices.ContainsFunc(all, func(rule admissionv1.RuleWithOperations) bool { return mayMatch(rule, a) })
}
