package kubeversion

import (
	"reflect"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/generic"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/cel/environment"
)

// SetAuthorizer sets the authorizer of match conditions. v0.37 renamed the method and the type that it takes.
func SetAuthorizer(plugin *generic.Webhook, a authorizer.Authorizer) {
	set := reflect.ValueOf(plugin).MethodByName("SetAuthorizer")
	if !set.IsValid() {
		set = reflect.ValueOf(plugin).MethodByName("SetUnconditionalAuthorizer")
	}
	set.Call([]reflect.Value{reflect.ValueOf(a)})
}

// BaseCELEnvironment returns the environment of policies. In v0.34 strict costs were still a choice.
var BaseCELEnvironment = sync.OnceValue(func() *environment.EnvSet {
	base, compatible := any(environment.MustBaseEnvSet), environment.DefaultCompatibilityVersion()
	if old, ok := base.(func(*version.Version, bool) *environment.EnvSet); ok {
		return old(compatible, true)
	}
	return base.(func(*version.Version) *environment.EnvSet)(compatible)
})

// NewPolicyValidator is validating.NewValidator, which since v0.36 also takes an error of compilation.
func NewPolicyValidator(rules cel.ConditionEvaluator, matcher matchconditions.Matcher, annotations, messages cel.ConditionEvaluator,
	onFailure *admissionv1.FailurePolicyType) validating.Validator {
	type (
		evaluator = cel.ConditionEvaluator
		before    = func(evaluator, matchconditions.Matcher, evaluator, evaluator, *admissionv1.FailurePolicyType) validating.Validator
		since     = func(evaluator, matchconditions.Matcher, evaluator, evaluator, *admissionv1.FailurePolicyType, error) validating.Validator
	)
	if old, ok := any(validating.NewValidator).(before); ok {
		return old(rules, matcher, annotations, messages, onFailure)
	}
	return any(validating.NewValidator).(since)(rules, matcher, annotations, messages, onFailure, nil)
}
