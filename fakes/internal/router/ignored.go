package router

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/racer/racer/fakes/internal/builtin"
	"github.com/racer/racer/fakes/internal/served"
)

// ignored are the kinds that the fake stores but that only a real server acts
// on. One of them is a gap only once a write comes that it would have had a say in.
var ignored = []struct {
	plural, omission string
	concerns         func(write, rule) bool
	// optional says that the fake does act on it, once it calls webhooks.
	optional bool
}{
	{"validatingadmissionpolicies", "enforce the ValidatingAdmissionPolicy", boundPolicy("validatingadmissionpolicybindings"), true},
	{"mutatingadmissionpolicies", "apply the MutatingAdmissionPolicy", boundPolicy("mutatingadmissionpolicybindings"), false},
	{"validatingwebhookconfigurations", "call the webhooks of the ValidatingWebhookConfiguration", write.callsWebhook, true},
	{"mutatingwebhookconfigurations", "call the webhooks of the MutatingWebhookConfiguration", write.callsWebhook, true},
	{"resourcequotas", "enforce the ResourceQuota", write.countsAgainst, false},
	{"limitranges", "enforce the LimitRange", write.isLimitedBy, false},
}

// A rule has the fields that say what an object of any ignored kind applies to, in any version.
type rule struct {
	Metadata struct {
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
	} `json:"metadata"`
	Webhooks []struct {
		Rules             []admissionv1.RuleWithOperations `json:"rules"`
		NamespaceSelector *metav1.LabelSelector            `json:"namespaceSelector"`
	} `json:"webhooks"`
	Spec struct {
		MatchConstraints admissionv1.MatchResources `json:"matchConstraints"`
		PolicyName       string                     `json:"policyName"`
		Hard             corev1.ResourceList        `json:"hard"`
	} `json:"spec"`
}

// A write is a request as admission sees it.
type write struct {
	*request.RequestInfo
	router    *Router
	operation admissionv1.OperationType
}

// noteIgnored runs before each write.
func (r *Router) noteIgnored(resource *served.Resource, req *http.Request, info *request.RequestInfo) {
	w := write{info, r, admissionv1.Update}
	namespace := info.Namespace
	if !resource.Namespaced {
		namespace = ""
	}
	switch {
	case req.Method == http.MethodDelete:
		w.operation = admissionv1.Delete
	case req.Method == http.MethodPost || r.store.Get(resource.Prefix, namespace, info.Name) == nil:
		w.operation = admissionv1.Create
	}
	// Reviews, which cannot be read back, are answered without admission.
	admitted := r.calls.Load() != nil && slices.Contains(resource.Verbs, "get")
	for _, kind := range ignored {
		if kind.optional && admitted {
			continue
		}
		for _, stored := range r.rules(kind.plural) {
			if kind.concerns(w, stored) {
				r.gaps.note(fmt.Sprintf("The fake does not %s %s.", kind.omission, path.Join(stored.Metadata.Namespace, stored.Metadata.Name)))
			}
		}
	}
}

func (r *Router) rules(plural string) []rule {
	entries := r.store.List(builtin.Prefix(plural))
	if len(entries) == 0 {
		return nil
	}
	resources := builtin.Resources()
	resource := resources[slices.IndexFunc(resources, func(r *served.Resource) bool { return r.Resource == plural })]
	backend, _ := resource.Backend() // It has stored these.
	rules := make([]rule, len(entries))
	for i, entry := range entries {
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(backend.View.Unstructured(entry).Object, &rules[i]) // The types are the stored ones.
	}
	return rules
}

// matches ignores versions, since a rule for one applies to its equivalents.
func (w write) matches(r admissionv1.RuleWithOperations) bool {
	is := func(wanted, actual string) bool { return wanted == "*" || wanted == actual }
	return slices.ContainsFunc(r.Operations, func(o admissionv1.OperationType) bool { return is(string(o), string(w.operation)) }) &&
		slices.ContainsFunc(r.APIGroups, func(group string) bool { return is(group, w.APIGroup) }) &&
		slices.ContainsFunc(r.Resources, func(name string) bool {
			resource, subresource, _ := strings.Cut(name, "/")
			return is(resource, w.Resource) && is(subresource, w.Subresource)
		})
}

// inNamespaceOf says true where it cannot tell. A write to a namespace is judged by labels that are not stored yet.
func (w write) inNamespaceOf(selector *metav1.LabelSelector) bool {
	namespace := w.router.Peek(corev1.SchemeGroupVersion.WithResource("namespaces"), "", w.Namespace)
	if selector == nil || namespace == nil || w.Resource == "namespaces" {
		return true
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err != nil || parsed.Matches(labels.Set(namespace.GetLabels()))
}

func (w write) callsWebhook(configuration rule) bool {
	for _, webhook := range configuration.Webhooks {
		// No webhook is asked about admission's own configuration.
		if w.APIGroup != admissionv1.GroupName && slices.ContainsFunc(webhook.Rules, w.matches) && w.inNamespaceOf(webhook.NamespaceSelector) {
			return true
		}
	}
	return false
}

func boundPolicy(bindings string) func(write, rule) bool {
	return func(w write, policy rule) bool {
		constraints := policy.Spec.MatchConstraints
		// No policy is asked about policies and their bindings.
		exempt := w.APIGroup == admissionv1.GroupName && !strings.HasSuffix(w.Resource, "webhookconfigurations")
		return !exempt && w.inNamespaceOf(constraints.NamespaceSelector) &&
			slices.ContainsFunc(constraints.ResourceRules, func(r admissionv1.NamedRuleWithOperations) bool { return w.matches(r.RuleWithOperations) }) &&
			slices.ContainsFunc(w.router.rules(bindings), func(binding rule) bool { return binding.Spec.PolicyName == policy.Metadata.Name })
	}
}

func (w write) addsTo(namespace string) bool {
	return w.Namespace == namespace && w.Subresource == "" && w.operation != admissionv1.Delete
}

func (w write) isLimitedBy(limits rule) bool {
	return w.addsTo(limits.Metadata.Namespace) && w.APIGroup == "" && (w.Resource == "pods" || w.Resource == "persistentvolumeclaims")
}

func (w write) countsAgainst(quota rule) bool {
	for name := range quota.Spec.Hard {
		if w.addsTo(quota.Metadata.Namespace) && limitedResource(string(name)) == w.Resource {
			return true
		}
	}
	return false
}

// limitedResource returns the plural of what one of a quota's limits is about.
func limitedResource(limit string) string {
	counted, isCount := strings.CutPrefix(limit, "count/")
	plural, _, _ := strings.Cut(counted, ".")
	switch {
	case isCount || slices.Contains([]string{"configmaps", "persistentvolumeclaims", "replicationcontrollers", "resourcequotas", "secrets", "services"}, plural):
		return plural
	case limit == string(corev1.ResourceRequestsStorage) || strings.Contains(limit, ".storageclass.storage.k8s.io/"):
		return "persistentvolumeclaims"
	case strings.Contains(limit, corev1.ResourceClaimsPerClass):
		return "resourceclaims"
	}
	return "pods"
}

// noteAggregated covers a request that nothing here answers, and that a real server would pass on to another.
func (r *Router) noteAggregated(urlPath string) {
	parts := strings.Split(urlPath, "/")
	if len(parts) < 4 || parts[1] != "apis" {
		return
	}
	name := parts[3] + "." + parts[2]
	if r.store.Get(builtin.Prefix("apiregistration.k8s.io/apiservices"), "", name) != nil {
		r.gaps.note(fmt.Sprintf("The fake does not route requests to the APIService %s.", name))
	}
}
