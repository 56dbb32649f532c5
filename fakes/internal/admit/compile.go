package admit

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/racer/racer/internal/kubeversion"
)

type namedPolicy struct {
	Name string
	Spec admissionv1.ValidatingAdmissionPolicySpec
}

var validators = newByContent(compile)

// compile is here because the plugin compiles policies only in a goroutine that polls informers.
func compile(policy namedPolicy) (validating.Validator, error) {
	compiler, err := cel.NewCompositedCompiler(kubeversion.BaseCELEnvironment())
	if err != nil {
		return nil, err
	}
	spec := policy.Spec
	inMessages := cel.OptionalVariableDeclarations{HasParams: spec.ParamKind != nil}
	inRules := inMessages
	inRules.HasAuthorizer = true
	for _, v := range spec.Variables {
		compiler.CompileAndStoreVariable(&validating.Variable{Name: v.Name, Expression: v.Expression}, inRules, environment.StoredExpressions)
	}
	var conditions, rules, annotations []cel.ExpressionAccessor
	for _, c := range spec.MatchConditions {
		conditions = append(conditions, &matchconditions.MatchCondition{Name: c.Name, Expression: c.Expression})
	}
	messages := make([]cel.ExpressionAccessor, len(spec.Validations))
	for i, v := range spec.Validations {
		rules = append(rules, &validating.ValidationCondition{Expression: v.Expression, Message: v.Message, Reason: v.Reason})
		if v.MessageExpression != "" {
			messages[i] = &validating.MessageExpressionCondition{MessageExpression: v.MessageExpression}
		}
	}
	for _, a := range spec.AuditAnnotations {
		annotations = append(annotations, &validating.AuditAnnotationCondition{Key: a.Key, ValueExpression: a.ValueExpression})
	}
	all := func(expressions []cel.ExpressionAccessor, declared cel.OptionalVariableDeclarations) cel.ConditionEvaluator {
		return compiler.CompileCondition(expressions, declared, environment.StoredExpressions)
	}
	var matcher matchconditions.Matcher
	if conditions != nil {
		matcher = matchconditions.NewMatcher(all(conditions, inRules), spec.FailurePolicy, "policy", "validate", policy.Name)
	}
	return kubeversion.NewPolicyValidator(all(rules, inRules), matcher, all(annotations, inRules), all(messages, inMessages), spec.FailurePolicy), nil
}
