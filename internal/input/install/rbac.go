package install

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/racer/racer/internal/input/manifest"
	"github.com/racer/racer/internal/kube"
)

// roles are the RBAC of the manifests. What is cluster-scoped has no namespace, and differs in nothing else.
type roles struct {
	roles    []*rbacv1.ClusterRole
	bindings []*rbacv1.RoleBinding
}

// builtInRoles are those of every cluster that operators bind, and that are the same in each.
var builtInRoles = []*rbacv1.ClusterRole{
	{ObjectMeta: metav1.ObjectMeta{Name: "cluster-admin"}, Rules: []rbacv1.PolicyRule{
		{Verbs: []string{"*"}, APIGroups: []string{"*"}, Resources: []string{"*"}},
		{Verbs: []string{"*"}, NonResourceURLs: []string{"*"}},
	}},
	{ObjectMeta: metav1.ObjectMeta{Name: "system:auth-delegator"}, Rules: []rbacv1.PolicyRule{
		{Verbs: []string{"create"}, APIGroups: []string{"authentication.k8s.io"}, Resources: []string{"tokenreviews"}},
		{Verbs: []string{"create"}, APIGroups: []string{"authorization.k8s.io"}, Resources: []string{"subjectaccessreviews"}},
	}},
	{ObjectMeta: metav1.ObjectMeta{Name: "extension-apiserver-authentication-reader", Namespace: metav1.NamespaceSystem}, Rules: []rbacv1.PolicyRule{{
		Verbs: []string{"get", "list", "watch"}, APIGroups: []string{""}, Resources: []string{"configmaps"},
		ResourceNames: []string{"extension-apiserver-authentication"},
	}}},
}

func readRoles(objects []manifest.Object) (r roles, err error) {
	if r.roles, err = decodeAll[rbacv1.ClusterRole](objects, rbacv1.GroupName, "Role", "ClusterRole"); err != nil {
		return r, err
	}
	r.bindings, err = decodeAll[rbacv1.RoleBinding](objects, rbacv1.GroupName, "RoleBinding", "ClusterRoleBinding")
	return r, err
}

// holder returns an operator with the rules of a service account.
func (r roles) holder(namespace, account string) *Operator {
	o := &Operator{Namespace: namespace, ServiceAccount: account}
	all := slices.Concat(r.roles, builtInRoles)
	for _, binding := range r.bindings {
		if !slices.ContainsFunc(binding.Subjects, func(s rbacv1.Subject) bool { return o.is(s, binding.Namespace) }) {
			continue
		}
		ref := kube.Ref{Kind: binding.RoleRef.Kind, Name: binding.RoleRef.Name}
		if ref.Kind == "Role" {
			ref.Namespace = binding.Namespace
		}
		if i := slices.IndexFunc(all, func(role *rbacv1.ClusterRole) bool { return role.Name == ref.Name && role.Namespace == ref.Namespace }); i >= 0 {
			o.grant(binding.Namespace, r.rulesOf(all[i], map[string]bool{}))
		} else {
			o.UnknownRoles = appendNew(o.UnknownRoles, ref.String())
		}
	}
	return o
}

func (o *Operator) is(s rbacv1.Subject, bindingNamespace string) bool {
	switch s.Kind {
	case rbacv1.ServiceAccountKind:
		return s.Name == o.ServiceAccount && cmp.Or(s.Namespace, bindingNamespace) == o.Namespace
	case rbacv1.UserKind:
		return s.Name == serviceaccount.MakeUsername(o.Namespace, o.ServiceAccount)
	}
	return s.Name == user.AllAuthenticated || slices.Contains(serviceaccount.MakeGroupNames(o.Namespace), s.Name)
}

func (o *Operator) grant(namespace string, rules []rbacv1.PolicyRule) {
	for _, rule := range rules {
		o.Rules = append(o.Rules, Rule{namespace, rule})
	}
}

// rulesOf does as the aggregation controller, which overwrites an aggregated role's own rules.
func (r roles) rulesOf(role *rbacv1.ClusterRole, seen map[string]bool) []rbacv1.PolicyRule {
	seen[role.Name] = true
	if role.AggregationRule == nil {
		return role.Rules
	}
	var rules []rbacv1.PolicyRule
	for _, wanted := range role.AggregationRule.ClusterRoleSelectors {
		selector, err := metav1.LabelSelectorAsSelector(&wanted)
		for _, part := range r.roles {
			if err == nil && part.Namespace == "" && !seen[part.Name] && selector.Matches(labels.Set(part.Labels)) {
				rules = append(rules, r.rulesOf(part, seen)...)
			}
		}
	}
	return rules
}

// soleHolder stands in for a workload: the one service account that is bound, or else the holder of the one role.
func (r roles) soleHolder() (*Operator, error) {
	var names []string
	o := &Operator{Namespace: metav1.NamespaceDefault, ServiceAccount: "default"}
	for _, binding := range r.bindings {
		for _, s := range binding.Subjects {
			if s.Kind == rbacv1.ServiceAccountKind {
				o = r.holder(cmp.Or(s.Namespace, binding.Namespace), s.Name)
				names = appendNew(names, "ServiceAccount "+o.Namespace+"/"+s.Name)
			}
		}
	}
	if len(names) == 0 {
		// controller-gen gives one name to a ClusterRole and the Roles that go with it.
		for _, role := range r.roles {
			o.grant(role.Namespace, r.rulesOf(role, map[string]bool{}))
			names = appendNew(names, role.Name)
		}
	}
	switch len(names) {
	case 0:
		return nil, nil
	case 1:
		return o, nil
	}
	return nil, fmt.Errorf("cannot tell which is the operator's: %s; give its Deployment too, or its roles alone", strings.Join(names, ", "))
}

// Watches returns the namespaces in which the operator may watch a kind. An empty one stands for all.
func (o *Operator) Watches(crd *apiextensionsv1.CustomResourceDefinition) []string {
	has := func(list []string, item string) bool {
		return slices.Contains(list, item) || slices.Contains(list, "*")
	}
	var namespaces []string
	for _, rule := range o.Rules {
		if has(rule.Verbs, "watch") && has(rule.APIGroups, crd.Spec.Group) && has(rule.Resources, crd.Spec.Names.Plural) {
			namespaces = appendNew(namespaces, rule.Namespace)
		}
	}
	return namespaces
}
