package deletionguard

import (
	"fmt"
	"strconv"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
)

const (
	garbageCollector    = "system:serviceaccount:kube-system:generic-garbage-collector"
	namespaceController = "system:serviceaccount:kube-system:namespace-controller"
	// controllerManager is who both of those are without --use-service-account-credentials.
	controllerManager = "system:kube-controller-manager"

	// onCall is a listed extra user. janitor is on no list.
	onCall, janitor = "on-call", "janitor"

	breakGlassKey   = group + "/allow-deletion"
	breakGlassPatch = `{"metadata":{"annotations":{"` + breakGlassKey + `":"true"}}}`
)

// operatorOf names the service account of the operator that runs the cluster in a namespace.
func operatorOf(namespace string) string { return "system:serviceaccount:" + namespace + ":operator" }

// as acts as a user whom RBAC lets do anything, so that only the policy can refuse.
func as(env *harness.Env, user string) client.Client { return env.As(user, "system:masters").Client }

// A guard is one installation's policy and binding.
type guard struct {
	// namespace is where its operator works.
	namespace string
	// scoped keeps the binding to that namespace.
	scoped bool
	// forgetsManager leaves system:kube-controller-manager off the list.
	forgetsManager bool
}

func (g guard) objects() []client.Object {
	allowed := []string{operatorOf(g.namespace), garbageCollector, namespaceController, onCall}
	if !g.forgetsManager {
		allowed = append(allowed, controllerManager)
	}
	for i, user := range allowed {
		allowed[i] = strconv.Quote(user)
	}
	var scope *admissionv1.MatchResources
	if g.scoped {
		scope = &admissionv1.MatchResources{
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: g.namespace}},
		}
	}
	return denyDelete(g.namespace+"-members", group, "members", scope, admissionv1.Validation{
		Expression: fmt.Sprintf(`request.userInfo.username in [%s] || oldObject.metadata.?annotations[?%q].orValue("") == "true"`,
			strings.Join(allowed, ", "), breakGlassKey),
		Message: "deleting a member loses its data",
	})
}

// crdGuard closes the path that a guard on members leaves open.
func crdGuard() []client.Object {
	return denyDelete("member-crd", apiextensionsv1.GroupName, "customresourcedefinitions", nil, admissionv1.Validation{
		Expression: fmt.Sprintf("oldObject.metadata.name != %q", memberCRD),
		Message:    "deleting this CRD deletes every member",
	})
}

func denyDelete(name, group, resource string, scope *admissionv1.MatchResources, unless admissionv1.Validation) []client.Object {
	unless.Reason = new(metav1.StatusReasonForbidden)
	rule := admissionv1.RuleWithOperations{
		Operations: []admissionv1.OperationType{admissionv1.Delete},
		Rule:       admissionv1.Rule{APIGroups: []string{group}, APIVersions: []string{"*"}, Resources: []string{resource}},
	}
	return []client.Object{
		&admissionv1.ValidatingAdmissionPolicy{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec: admissionv1.ValidatingAdmissionPolicySpec{
				FailurePolicy:    new(admissionv1.Fail),
				MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: rule}}},
				Validations:      []admissionv1.Validation{unless},
			},
		},
		&admissionv1.ValidatingAdmissionPolicyBinding{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
				PolicyName: name, MatchResources: scope, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
			},
		},
	}
}
