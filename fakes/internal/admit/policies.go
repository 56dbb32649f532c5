package admit

import (
	"context"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/generic"
	"k8s.io/apiserver/pkg/admission/plugin/policy/matching"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/racer/racer/fakes/internal/builtin"
)

var (
	policies = builtin.Reader[validating.Policy]("validatingadmissionpolicies")
	bindings = builtin.Reader[validating.PolicyBinding]("validatingadmissionpolicybindings")
)

func (c *Chain) enforcePolicies(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	// No policy is asked about policies and their bindings.
	if kind := a.GetKind(); kind.Group == admissionv1.GroupName && strings.Contains(kind.Kind, "AdmissionPolicy") {
		return nil
	}
	var hooks []validating.PolicyHook
	for _, policy := range policies(ctx) {
		if constraints := policy.Spec.MatchConstraints; constraints == nil || !slices.ContainsFunc(constraints.ResourceRules,
			func(rule admissionv1.NamedRuleWithOperations) bool { return mayMatch(rule.RuleWithOperations, a) }) {
			continue
		}
		bound := slices.DeleteFunc(bindings(ctx), func(b *validating.PolicyBinding) bool { return b.Spec.PolicyName != policy.Name })
		if len(bound) > 0 {
			hook := validating.PolicyHook{Policy: policy, Bindings: bound}
			hook.ConfigurationError = c.complete(&hook)
			hooks = append(hooks, hook)
		}
	}
	if hooks == nil {
		return nil
	}
	namespaces := newIndex()
	if err := showNamespace(ctx, a, namespaces); err != nil {
		return err
	}
	matcher := generic.NewPolicyMatcher(matching.NewMatcher(corelisters.NewNamespaceLister(namespaces), noClient{}))
	return validating.NewDispatcher(authorizerfactory.NewAlwaysAllowAuthorizer(), matcher).Dispatch(ctx, a, o, hooks)
}

// complete adds the compiled policy and its parameters.
func (c *Chain) complete(hook *validating.PolicyHook) (err error) {
	spec := hook.Policy.Spec
	if hook.Evaluator, err = validators.get(namedPolicy{hook.Policy.Name, spec}); err != nil || spec.ParamKind == nil {
		return err
	}
	kind := schema.FromAPIVersionAndKind(spec.ParamKind.APIVersion, spec.ParamKind.Kind)
	objects, namespaced, err := c.Params(kind)
	if err != nil {
		return err
	}
	index := newIndex()
	for i := range objects {
		if err := index.Add(&objects[i]); err != nil {
			return err
		}
	}
	hook.ParamInformer = params{lister: cache.NewGenericLister(sortedIndex{index}, schema.GroupResource{Group: kind.Group, Resource: kind.Kind})}
	hook.ParamScope = meta.RESTScopeRoot
	if namespaced {
		hook.ParamScope = meta.RESTScopeNamespace
	}
	return nil
}

func newIndex() cache.Indexer {
	return cache.NewIndexer(cache.MetaNamespaceKeyFunc, cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})
}

// sortedIndex makes the same parameter the first to refuse in every run.
type sortedIndex struct{ cache.Indexer }

func (s sortedIndex) List() []any { return byName(s.Indexer.List()) }

func (s sortedIndex) Index(name string, object any) ([]any, error) {
	found, err := s.Indexer.Index(name, object)
	return byName(found), err
}

func byName(objects []any) []any {
	type named interface{ GetName() string }
	slices.SortFunc(objects, func(a, b any) int { return strings.Compare(a.(named).GetName(), b.(named).GetName()) })
	return objects
}

// params is as much of an informer as the dispatcher uses.
type params struct {
	cache.SharedIndexInformer
	lister cache.GenericLister
}

func (p params) Informer() cache.SharedIndexInformer { return p }
func (p params) Lister() cache.GenericLister         { return p.lister }
func (params) HasSynced() bool                       { return true }
