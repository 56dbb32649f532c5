//go:build unix

package controlplane_test

import (
	"strconv"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// testRule checks that a rule is in force straight after Settle, and comes and goes with each Restore.
func testRule(t *testing.T, p *plane, rounds int, inForce func() bool) {
	t.Helper()
	ctx := t.Context()
	check(t, p.Settle(ctx))
	if !inForce() {
		t.Fatal("not in force after Settle")
	}
	snapshot := must(p.Snapshot(ctx))(t)
	for range rounds {
		check(t, p.Restore(ctx, p.pristine))
		if inForce() {
			t.Fatal("still in force after its removal")
		}
		check(t, p.Restore(ctx, snapshot))
		if !inForce() {
			t.Fatal("not in force after its return")
		}
	}
}

func refusesConfigMaps(t *testing.T, p *plane) func() bool {
	return func() bool {
		_, err := p.client.CoreV1().ConfigMaps("default").Create(t.Context(), configMap("a"), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err != nil
	}
}

func rule(operation admissionv1.OperationType, resource string) admissionv1.RuleWithOperations {
	return admissionv1.RuleWithOperations{
		Operations: []admissionv1.OperationType{operation},
		Rule:       admissionv1.Rule{APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: []string{resource}},
	}
}

func createPolicy(t *testing.T, p *plane, on admissionv1.RuleWithOperations, expression string) {
	meta, admission := metav1.ObjectMeta{Name: "given"}, p.client.AdmissionregistrationV1()
	must(admission.ValidatingAdmissionPolicies().Create(t.Context(), &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: meta, Spec: admissionv1.ValidatingAdmissionPolicySpec{
		MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: on}}},
		Validations:      []admissionv1.Validation{{Expression: expression}},
	}}, metav1.CreateOptions{}))(t)
	must(admission.ValidatingAdmissionPolicyBindings().Create(t.Context(), &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: meta, Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
		PolicyName: meta.Name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
	}}, metav1.CreateOptions{}))(t)
}

func TestAPolicyThatDeniesEverythingSettles(t *testing.T) {
	p := acquire(t)
	createPolicy(t, p, rule(admissionv1.OperationAll, "*"), "false")
	testRule(t, p, 1, refusesConfigMaps(t, p))
}

func TestAMutatingPolicySettles(t *testing.T) {
	p := acquire(t)
	version := "v1"
	if p.client.AdmissionregistrationV1().RESTClient().Get().Resource("mutatingadmissionpolicies").Do(t.Context()).Error() != nil {
		version = "v1beta1"
	}
	create := func(plural, kind, spec string) {
		body := `{apiVersion: admissionregistration.k8s.io/` + version + `, kind: ` + kind + `, metadata: {name: given}, spec: ` + spec + `}`
		check(t, p.client.CoreV1().RESTClient().Post().AbsPath("/apis/admissionregistration.k8s.io", version, plural).
			SetHeader("Content-Type", "application/json").Body(must(yaml.YAMLToJSON([]byte(body)))(t)).Do(t.Context()).Error())
	}
	create("mutatingadmissionpolicies", "MutatingAdmissionPolicy", `{reinvocationPolicy: Never, failurePolicy: Fail,
		matchConstraints: {resourceRules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [configmaps]}]},
		mutations: [{patchType: ApplyConfiguration, applyConfiguration: {expression: 'Object{metadata: Object.metadata{labels: {"mutated": "yes"}}}'}}]}`)
	create("mutatingadmissionpolicybindings", "MutatingAdmissionPolicyBinding", `{policyName: given}`)
	testRule(t, p, 2, func() bool {
		created := must(p.client.CoreV1().ConfigMaps("default").Create(t.Context(), configMap("a"), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}))(t)
		return created.Labels["mutated"] == "yes"
	})
}

func TestWebhooksSettle(t *testing.T) {
	// The match condition fails, so this Service, which does not exist, is never called.
	nowhere := admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: "default", Name: "absent"}}
	failing := []admissionv1.MatchCondition{{Name: "failing", Expression: "object.absent == 1"}}
	meta, none, v1 := metav1.ObjectMeta{Name: "given"}, new(admissionv1.SideEffectClassNone), []string{"v1"}
	mutating := func(t *testing.T, p *plane, resource string) {
		must(p.client.AdmissionregistrationV1().MutatingWebhookConfigurations().Create(t.Context(), &admissionv1.MutatingWebhookConfiguration{
			ObjectMeta: meta, Webhooks: []admissionv1.MutatingWebhook{{
				Name: "given.example.com", Rules: []admissionv1.RuleWithOperations{rule(admissionv1.Create, resource)},
				ClientConfig: nowhere, MatchConditions: failing, SideEffects: none, AdmissionReviewVersions: v1,
			}},
		}, metav1.CreateOptions{}))(t)
	}
	validating := func(t *testing.T, p *plane) {
		must(p.client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Create(t.Context(), &admissionv1.ValidatingWebhookConfiguration{
			ObjectMeta: meta, Webhooks: []admissionv1.ValidatingWebhook{{
				Name: "given.example.com", Rules: []admissionv1.RuleWithOperations{rule(admissionv1.Create, "configmaps")},
				ClientConfig: nowhere, MatchConditions: failing, SideEffects: none, AdmissionReviewVersions: v1,
			}},
		}, metav1.CreateOptions{}))(t)
	}
	t.Run("mutating", func(t *testing.T) {
		p := acquire(t)
		mutating(t, p, "configmaps")
		testRule(t, p, 10, refusesConfigMaps(t, p))
	})
	t.Run("validating", func(t *testing.T) {
		p := acquire(t)
		validating(t, p)
		testRule(t, p, 10, refusesConfigMaps(t, p))
	})
	t.Run("behind one that refuses everything", func(t *testing.T) {
		p := acquire(t)
		mutating(t, p, "*")
		validating(t, p)
		testRule(t, p, 0, refusesConfigMaps(t, p))
	})
}

func TestRBACSettles(t *testing.T) {
	p := acquire(t)
	ctx, meta := t.Context(), metav1.ObjectMeta{Name: "given"}
	must(p.client.RbacV1().ClusterRoles().Create(ctx, &rbacv1.ClusterRole{
		ObjectMeta: meta, Rules: []rbacv1.PolicyRule{{Verbs: []string{"list"}, APIGroups: []string{""}, Resources: []string{"pods"}}},
	}, metav1.CreateOptions{}))(t)
	must(p.client.RbacV1().RoleBindings("default").Create(ctx, &rbacv1.RoleBinding{
		ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: meta.Name}, Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: "reader"}},
	}, metav1.CreateOptions{}))(t)
	testRule(t, p, 20, func() bool {
		return p.client.CoreV1().RESTClient().Get().SetHeader("Impersonate-User", "reader").Namespace("default").Resource("pods").Do(ctx).Error() == nil
	})
}

func TestOrdinaryChangesNeedNoSentinel(t *testing.T) {
	p := acquire(t)
	ctx := t.Context()
	must(p.client.CoreV1().Namespaces().Create(ctx, namespace("given"), metav1.CreateOptions{}))(t)
	check(t, p.Settle(ctx))
	// A list's resourceVersion counts etcd's transactions, and a sentinel takes two.
	transactions := func() int {
		return must(strconv.Atoi(must(p.client.CoreV1().ConfigMaps("given").List(ctx, metav1.ListOptions{}))(t).ResourceVersion))(t)
	}
	snapshot := must(p.Snapshot(ctx))(t)
	await(t, "a round that writes only the object and its removal", func() bool { // The server renews its lease now and then.
		before := transactions()
		must(p.client.CoreV1().ConfigMaps("given").Create(ctx, configMap("a"), metav1.CreateOptions{}))(t)
		check(t, p.Settle(ctx))
		check(t, p.Restore(ctx, snapshot))
		return transactions()-before == 2
	})
}
