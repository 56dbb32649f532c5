package fakes_test

import (
	"context"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/fakes"
)

func expectUnsupported(t *testing.T, server *fakes.Server, want ...string) {
	t.Helper()
	if got := server.Unsupported(); len(got) != len(want) || len(want) > 0 && !strings.Contains(got[0], want[0]) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestIgnoredObjectsAreListedWhileTheSnapshotHoldsThem(t *testing.T) {
	name := metav1.ObjectMeta{Name: "x"}
	converted := widgetCRD(t)
	converted.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.WebhookConverter, Webhook: &apiextensionsv1.WebhookConversion{
		ConversionReviewVersions: []string{"v1"},
		ClientConfig:             &apiextensionsv1.WebhookClientConfig{Service: &apiextensionsv1.ServiceReference{Namespace: "none", Name: "none"}},
	}}
	mutating := func(kind string) client.Object { // whose version depends on the release
		mapping, err := start(t).Client().RESTMapper().RESTMapping(schema.GroupKind{Group: admissionv1.GroupName, Kind: kind})
		check(t, err)
		return parse(t, `{apiVersion: `+mapping.Resource.GroupVersion().String()+`, kind: `+kind+`, metadata: {name: x}}`)
	}
	for want, object := range map[string]client.Object{
		"ValidatingAdmissionPolicy x":        &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: name},
		"ValidatingAdmissionPolicyBinding x": &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: name},
		"MutatingAdmissionPolicy x":          mutating("MutatingAdmissionPolicy"),
		"MutatingAdmissionPolicyBinding x":   mutating("MutatingAdmissionPolicyBinding"),
		"ValidatingWebhookConfiguration x":   &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: name},
		"MutatingWebhookConfiguration x":     &admissionv1.MutatingWebhookConfiguration{ObjectMeta: name},
		"ResourceQuota default/x":            &corev1.ResourceQuota{ObjectMeta: named("x")},
		"LimitRange default/x":               &corev1.LimitRange{ObjectMeta: named("x")},
		"APIService v1.x":                    parse(t, `{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.x}}`),
		"conversion webhook of widgets":      converted,
	} {
		server := start(t)
		without := server.Snapshot()
		check(t, server.Client().Create(t.Context(), object))
		with := server.Snapshot()
		check(t, server.Client().Delete(t.Context(), object))
		expectUnsupported(t, server, want)
		server.Restore(without)
		expectUnsupported(t, server)
		server.Restore(with)
		expectUnsupported(t, server, want)
	}
}

func TestUnsupportedRequestsAreListedUntilRestore(t *testing.T) {
	pod, account := &corev1.Pod{ObjectMeta: named("p")}, &corev1.ServiceAccount{ObjectMeta: named("a")}
	server := start(t, fakes.WithObjects(pod, account))
	snapshot, c := server.Snapshot(), server.Client()
	impersonating := server.Config()
	impersonating.Impersonate.UserName = "guest"
	for _, request := range []struct {
		want     string
		succeeds bool
		send     func(context.Context) error
	}{
		{"pods/eviction", false, func(ctx context.Context) error {
			return c.SubResource("eviction").Create(ctx, pod, &policyv1.Eviction{})
		}},
		{"pods/log", false, func(ctx context.Context) error {
			return server.Clientset().CoreV1().Pods("default").GetLogs("p", &corev1.PodLogOptions{}).Do(ctx).Error()
		}},
		{"serviceaccounts/token", false, func(ctx context.Context) error {
			return c.SubResource("token").Create(ctx, account, &authenticationv1.TokenRequest{})
		}},
		{"bindings", false, func(ctx context.Context) error {
			return server.Clientset().CoreV1().RESTClient().Post().Namespace("default").Resource("bindings").Body(&corev1.Binding{}).Do(ctx).Error()
		}},
		{"TokenReview", false, func(ctx context.Context) error { return c.Create(ctx, &authenticationv1.TokenReview{}) }},
		{"SelfSubjectAccessReview", true, func(ctx context.Context) error { return c.Create(ctx, &authorizationv1.SelfSubjectAccessReview{}) }},
		{"spec.hostname", false, func(ctx context.Context) error {
			return c.List(ctx, &corev1.PodList{}, client.MatchingFields{"spec.hostname": "h"})
		}},
		{`as "guest"`, true, func(ctx context.Context) error {
			_, err := kubernetes.NewForConfigOrDie(impersonating).CoreV1().Pods("default").Get(ctx, "p", metav1.GetOptions{})
			return err
		}},
	} {
		expectUnsupported(t, server)
		for range 2 {
			if err := request.send(t.Context()); (err == nil) != request.succeeds {
				t.Errorf("%s: %v", request.want, err)
			}
		}
		expectUnsupported(t, server, request.want)
		server.Restore(snapshot)
	}
}
