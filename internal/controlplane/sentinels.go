package controlplane

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilnet "k8s.io/apimachinery/pkg/util/net"
)

var errNoEffect = errors.New("the sentinel has had no effect yet")

func typeMeta(version schema.GroupVersion, kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: version.String(), Kind: kind}
}

func terminatingNamespace(name string) *corev1.Namespace {
	return &corev1.Namespace{
		TypeMeta:   typeMeta(corev1.SchemeGroupVersion, "Namespace"),
		ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name), DeletionTimestamp: new(metav1.Now())},
		Spec:       corev1.NamespaceSpec{Finalizers: []corev1.FinalizerName{corev1.FinalizerKubernetes}},
		Status:     corev1.NamespaceStatus{Phase: corev1.NamespaceTerminating},
	}
}

// namespaceSentinel is stored under a key that is not its name. Admission reads
// etcd when its cache lacks a namespace, and so can find this one only in the cache.
func namespaceSentinel(p *Plane, name string) sentinel {
	return sentinel{
		objects: map[string]runtime.Object{"namespaces/" + name + "-key": terminatingNamespace(name)},
		seen: func(ctx context.Context) error {
			// Admission sleeps 50 ms when its cache lacks the namespace. Asking again is quicker.
			probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}
			answers := make(chan error, 1)
			again := time.NewTicker(5 * time.Millisecond)
			defer again.Stop()
			for asked := 0; ; asked++ {
				if asked < 8 {
					go func() {
						_, err := p.client.CoreV1().ConfigMaps(name).Create(ctx, probe.DeepCopy(), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
						select {
						case answers <- err:
						default:
						}
					}()
				}
				select {
				case <-again.C:
				case err := <-answers:
					if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
						return nil
					}
					return errors.Join(errNoEffect, err)
				}
			}
		},
	}
}

// rbacSentinel lets a user of its own read a Secret through a Role, and a ConfigMap through a ClusterRole.
func rbacSentinel(p *Plane, name string) sentinel {
	const namespace = metav1.NamespaceSystem
	kind := func(kind string) metav1.TypeMeta { return typeMeta(rbacv1.SchemeGroupVersion, kind) }
	role := func(kind string) rbacv1.RoleRef {
		return rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: name}
	}
	read := func(resource string) []rbacv1.PolicyRule {
		return []rbacv1.PolicyRule{{Verbs: []string{"get"}, APIGroups: []string{""}, Resources: []string{resource}, ResourceNames: []string{name}}}
	}
	global, local := metav1.ObjectMeta{Name: name}, metav1.ObjectMeta{Name: name, Namespace: namespace}
	user := []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: name}}
	return sentinel{
		objects: map[string]runtime.Object{
			"clusterroles/" + name:                   &rbacv1.ClusterRole{TypeMeta: kind("ClusterRole"), ObjectMeta: global, Rules: read("configmaps")},
			"clusterrolebindings/" + name:            &rbacv1.ClusterRoleBinding{TypeMeta: kind("ClusterRoleBinding"), ObjectMeta: global, Subjects: user, RoleRef: role("ClusterRole")},
			"roles/" + namespace + "/" + name:        &rbacv1.Role{TypeMeta: kind("Role"), ObjectMeta: local, Rules: read("secrets")},
			"rolebindings/" + namespace + "/" + name: &rbacv1.RoleBinding{TypeMeta: kind("RoleBinding"), ObjectMeta: local, Subjects: user, RoleRef: role("Role")},
		},
		seen: func(ctx context.Context) error {
			for _, resource := range []string{"configmaps", "secrets"} {
				err := p.client.CoreV1().RESTClient().Get().SetHeader("Impersonate-User", name).
					Namespace(namespace).Resource(resource).Name(name).Do(ctx).Error()
				if !apierrors.IsNotFound(err) {
					return errors.Join(errNoEffect, err)
				}
			}
			return nil
		},
	}
}

// policySentinel warns rather than denies, because a reply has every warning but only the first denial.
func policySentinel(p *Plane, name string) sentinel {
	meta := metav1.ObjectMeta{Name: name}
	return sentinel{
		objects: map[string]runtime.Object{
			"validatingadmissionpolicies/" + name: &admissionv1.ValidatingAdmissionPolicy{
				TypeMeta: typeMeta(admissionv1.SchemeGroupVersion, "ValidatingAdmissionPolicy"), ObjectMeta: meta,
				Spec: admissionv1.ValidatingAdmissionPolicySpec{
					MatchConstraints: probeConstraints(name),
					Validations:      []admissionv1.Validation{{Expression: "false", Message: probeMark}},
				},
			},
			"validatingadmissionpolicybindings/" + name: &admissionv1.ValidatingAdmissionPolicyBinding{
				TypeMeta: typeMeta(admissionv1.SchemeGroupVersion, "ValidatingAdmissionPolicyBinding"), ObjectMeta: meta,
				Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{PolicyName: name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Warn}},
			},
		},
		seen: p.admissionProbe(name),
	}
}

// mutatingPolicySentinel has a mutation that cannot be evaluated, which refuses the probe.
func mutatingPolicySentinel(p *Plane, name string) sentinel {
	// The Go types of these kinds are not in one package in every release.
	object := func(kind string, spec map[string]any) runtime.Object {
		return &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": p.mutatingPolicies.String(), "kind": kind, "metadata": metav1.ObjectMeta{Name: name}, "spec": spec,
		}}
	}
	broken := fmt.Sprintf(`[JSONPatch{op: "add", path: "/handler", value: object[%q]}]`, probeMark)
	return sentinel{
		objects: map[string]runtime.Object{
			"mutatingadmissionpolicies/" + name: object("MutatingAdmissionPolicy", map[string]any{
				"matchConstraints":   probeConstraints(name),
				"failurePolicy":      admissionv1.Fail,
				"reinvocationPolicy": admissionv1.NeverReinvocationPolicy,
				"mutations":          []any{map[string]any{"patchType": "JSONPatch", "jsonPatch": map[string]any{"expression": broken}}},
			}),
			"mutatingadmissionpolicybindings/" + name: object("MutatingAdmissionPolicyBinding", map[string]any{"policyName": name}),
		},
		seen: p.admissionProbe(name),
	}
}

// The webhook sentinels have no address and are never called: their match
// condition cannot be evaluated, which refuses the probe.
var brokenCondition = []admissionv1.MatchCondition{{Name: "broken", Expression: fmt.Sprintf("object[%q] == 1", probeMark)}}

func mutatingWebhookSentinel(p *Plane, name string) sentinel {
	return sentinel{
		objects: map[string]runtime.Object{"mutatingwebhookconfigurations/" + name: &admissionv1.MutatingWebhookConfiguration{
			TypeMeta: typeMeta(admissionv1.SchemeGroupVersion, "MutatingWebhookConfiguration"), ObjectMeta: metav1.ObjectMeta{Name: name},
			Webhooks: []admissionv1.MutatingWebhook{{
				Name: name, Rules: []admissionv1.RuleWithOperations{probeRule()}, ObjectSelector: probeSelector(name), MatchConditions: brokenCondition,
			}},
		}},
		seen: p.admissionProbe(name),
	}
}

func validatingWebhookSentinel(p *Plane, name string) sentinel {
	return sentinel{
		objects: map[string]runtime.Object{"validatingwebhookconfigurations/" + name: &admissionv1.ValidatingWebhookConfiguration{
			TypeMeta: typeMeta(admissionv1.SchemeGroupVersion, "ValidatingWebhookConfiguration"), ObjectMeta: metav1.ObjectMeta{Name: name},
			Webhooks: []admissionv1.ValidatingWebhook{{
				Name: name, Rules: []admissionv1.RuleWithOperations{probeRule()}, ObjectSelector: probeSelector(name), MatchConditions: brokenCondition,
			}},
		}},
		seen: p.admissionProbe(name),
	}
}

const (
	probeMark = "racer-sentinel-was-here"

	// eclipseLimit is how long a probe may be refused before it gets to its
	// sentinel. Only a stored rule that matches every resource does that for so long.
	eclipseLimit = 3 * time.Second
)

func probeSelector(name string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{name: ""}}
}

func probeConstraints(name string) *admissionv1.MatchResources {
	return &admissionv1.MatchResources{
		ObjectSelector: probeSelector(name),
		ResourceRules:  []admissionv1.NamedRuleWithOperations{{RuleWithOperations: probeRule()}},
	}
}

func probeRule() admissionv1.RuleWithOperations {
	return admissionv1.RuleWithOperations{
		Operations: []admissionv1.OperationType{admissionv1.Create},
		Rule:       admissionv1.Rule{APIGroups: []string{nodev1.GroupName}, APIVersions: []string{"v1"}, Resources: []string{"runtimeclasses"}},
	}
}

// admissionProbe dry-runs the creation of a RuntimeClass, a kind that few rules
// match, and looks for the sentinel's mark in the reply.
func (p *Plane) admissionProbe(name string) func(context.Context) error {
	probe := &nodev1.RuntimeClass{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: probeSelector(name).MatchLabels}, Handler: "none"}
	began := time.Now()
	return func(ctx context.Context) error {
		result := p.client.NodeV1().RESTClient().Post().Resource("runtimeclasses").Param("dryRun", metav1.DryRunAll).Body(probe).Do(ctx)
		if slices.ContainsFunc(result.Warnings(), func(w utilnet.WarningHeader) bool { return strings.Contains(w.Text, probeMark) }) {
			return nil
		}
		err := result.Error()
		var refusal *apierrors.StatusError
		if errors.As(err, &refusal) && (strings.Contains(refusal.Error(), probeMark) || time.Since(began) > eclipseLimit) {
			return nil
		}
		return errors.Join(errNoEffect, err)
	}
}
