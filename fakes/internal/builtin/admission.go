package builtin

import (
	"context"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"

	"github.com/racer/racer/fakes/internal/stamp"
)

// Plugin is admission in both its phases.
type Plugin interface {
	admission.MutationInterface
	admission.ValidationInterface
}

type pluginKey struct{}

// WithPlugin returns a context whose writes also go through the plugin.
func WithPlugin(ctx context.Context, plugin Plugin) context.Context {
	return context.WithValue(ctx, pluginKey{}, plugin)
}

// Admission is that of all handlers: objects need a live namespace, and the consent of the context's plugin.
var Admission Plugin = chain{}

type chain struct{}

func (chain) Handles(admission.Operation) bool { return true }

func (chain) Admit(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	stamp.From(ctx).Admitting(a.GetObject(), a.GetOldObject())
	if err := checkNamespace(ctx, a); err != nil {
		return err
	}
	if plugin, ok := ctx.Value(pluginKey{}).(Plugin); ok {
		return plugin.Admit(ctx, a, withVersions(a, o))
	}
	return nil
}

func (chain) Validate(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	if a.GetOperation() == admission.Create {
		stamp.From(ctx).Creating(a.GetObject())
	}
	if plugin, ok := ctx.Value(pluginKey{}).(Plugin); ok {
		return plugin.Validate(ctx, a, withVersions(a, o))
	}
	return nil
}

func defaultPolicy(object runtime.Object) {
	spec := &object.(*admissionv1.ValidatingAdmissionPolicy).Spec
	keepIfUnset(&spec.FailurePolicy, new(admissionv1.Fail))
	defaultMatch(spec.MatchConstraints)
}

func defaultPolicyBinding(object runtime.Object) {
	defaultMatch(object.(*admissionv1.ValidatingAdmissionPolicyBinding).Spec.MatchResources)
}

func defaultMatch(match *admissionv1.MatchResources) {
	if match == nil {
		return
	}
	keepIfUnset(&match.MatchPolicy, new(admissionv1.Equivalent))
	keepIfUnset(&match.NamespaceSelector, &metav1.LabelSelector{})
	keepIfUnset(&match.ObjectSelector, &metav1.LabelSelector{})
	for _, rules := range [][]admissionv1.NamedRuleWithOperations{match.ResourceRules, match.ExcludeResourceRules} {
		for i := range rules {
			keepIfUnset(&rules[i].Scope, new(admissionv1.AllScopes))
		}
	}
}
