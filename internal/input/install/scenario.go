package install

import (
	"net/url"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
)

// AddTo installs the operator in a scenario.
func (i *Install) AddTo(scenario *model.Scenario) {
	operator := &scenario.Operator
	for _, o := range i.Objects {
		scenario.Installed = append(scenario.Installed, o.Unstructured)
		gvk := o.GroupVersionKind()
		operator.Admits = operator.Admits || gvk.Group == admissionv1.GroupName
		for _, webhook := range webhooksOf(o.Unstructured) {
			operator.Webhooks = append(operator.Webhooks, pathOf(webhook.ClientConfig))
		}
		// They are part of the operator, as its certificates are.
		if i.Defines(gvk) == nil && gvk.GroupKind() != kube.NamespaceKind {
			own := kube.Selector{Kind: gvk.GroupKind().String(), Namespace: o.GetNamespace(), Name: o.GetName()}
			scenario.Ignore, scenario.SubjectOnly = append(scenario.Ignore, own), append(scenario.SubjectOnly, own)
		}
	}
	for _, crd := range i.CRDs {
		if c := crd.Spec.Conversion; c != nil && c.Webhook != nil {
			operator.Webhooks, operator.Admits = append(operator.Webhooks, "/convert"), true
		}
	}
	if i.Operator == nil {
		return
	}
	operator.User = "system:serviceaccount:" + i.Operator.Namespace + ":" + i.Operator.ServiceAccount
	// Manifests with no role at all leave RBAC to something else.
	operator.Confined = len(i.Operator.UnknownRoles) == 0 && len(i.Operator.Rules) > 0
	for _, rule := range i.Operator.Rules {
		operator.Rules = append(operator.Rules, model.Rule(rule))
	}
}

// webhooksOf reads those of a configuration of either kind, in the fields that the two share.
func webhooksOf(o *kube.Object) []admissionv1.ValidatingWebhook {
	var configuration admissionv1.ValidatingWebhookConfiguration
	if gvk := o.GroupVersionKind(); gvk.Group != admissionv1.GroupName || !strings.HasSuffix(gvk.Kind, "WebhookConfiguration") ||
		runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &configuration) != nil {
		return nil
	}
	return configuration.Webhooks
}

func pathOf(config admissionv1.WebhookClientConfig) string {
	if config.Service != nil {
		return ptr.Deref(config.Service.Path, "/")
	}
	if address, err := url.Parse(ptr.Deref(config.URL, "")); err == nil {
		return address.Path
	}
	return "/"
}

// SplitAdmitted sets apart the given objects that a webhook sees on creation, and those that these own.
// They cannot be there before the operator is.
func SplitAdmitted(scenario *model.Scenario, given []*kube.Object) (stored, admitted []*kube.Object) {
	for _, o := range given {
		owned := false
		for _, owner := range o.GetOwnerReferences() {
			owned = owned || slices.ContainsFunc(admitted, func(a *kube.Object) bool { return a.GetKind() == owner.Kind && a.GetName() == owner.Name })
		}
		if o.GroupVersionKind().GroupKind() != kube.NamespaceKind && (owned || meetsWebhook(scenario, o)) {
			admitted = append(admitted, o)
		} else {
			stored = append(stored, o)
		}
	}
	return stored, admitted
}

func meetsWebhook(scenario *model.Scenario, o *kube.Object) bool {
	gvk := o.GroupVersionKind()
	guess, _ := meta.UnsafeGuessKindToResource(gvk)
	resource := guess.Resource
	for _, crd := range scenario.AllCRDs() {
		if crd.Spec.Group == gvk.Group && crd.Spec.Names.Kind == gvk.Kind {
			if c := crd.Spec.Conversion; c != nil && c.Webhook != nil {
				return true
			}
			resource = crd.Spec.Names.Plural
		}
	}
	for _, installed := range scenario.Installed {
		for _, webhook := range webhooksOf(installed) {
			if slices.ContainsFunc(webhook.Rules, func(rule admissionv1.RuleWithOperations) bool {
				return picks(rule.Operations, admissionv1.Create) && picks(rule.APIGroups, gvk.Group) && picks(rule.Resources, resource)
			}) {
				return true
			}
		}
	}
	return false
}

func picks[T ~string](list []T, word T) bool {
	return slices.ContainsFunc(list, func(item T) bool { return item == word || item == "*" || item == "*/*" })
}
