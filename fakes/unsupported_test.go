package fakes_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	batchv1beta1 "k8s.io/api/batch/v1beta1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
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

func TestAnIgnoredObjectIsListedOnceAWriteDependsOnIt(t *testing.T) {
	admission := func(kind, content string) string { // whose version depends on the release
		mapping, err := start(t).Client().RESTMapper().RESTMapping(schema.GroupKind{Group: admissionv1.GroupName, Kind: kind})
		check(t, err)
		return `{apiVersion: ` + mapping.Resource.GroupVersion().String() + `, kind: ` + kind + `, metadata: {name: x}, ` + content + `}`
	}
	const (
		rules    = `[{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]`
		inSystem = `namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}`
		policy   = `spec: {matchConstraints: {resourceRules: ` + rules + `, ` + inSystem + `}}`
		binding  = `spec: {policyName: x}`
		webhooks = `webhooks: [{name: w, rules: ` + rules + `, ` + inSystem + `}]`
	)
	system := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "kube-system", Name: name} }
	for want, objects := range map[string][]string{
		"ValidatingAdmissionPolicy x":      {admission("ValidatingAdmissionPolicy", policy), admission("ValidatingAdmissionPolicyBinding", binding)},
		"MutatingAdmissionPolicy x":        {admission("MutatingAdmissionPolicy", policy), admission("MutatingAdmissionPolicyBinding", binding)},
		"ValidatingWebhookConfiguration x": {admission("ValidatingWebhookConfiguration", webhooks), admission("ValidatingAdmissionPolicy", policy)},
		"MutatingWebhookConfiguration x":   {admission("MutatingWebhookConfiguration", webhooks)},
		"ResourceQuota kube-system/x":      {`{apiVersion: v1, kind: ResourceQuota, metadata: {namespace: kube-system, name: x}, spec: {hard: {limits.cpu: 1}}}`},
		"LimitRange kube-system/x":         {`{apiVersion: v1, kind: LimitRange, metadata: {namespace: kube-system, name: x}}`},
	} {
		server := start(t, fakes.WithObjects(&corev1.Pod{ObjectMeta: system("old")}))
		c, ctx := server.Client(), t.Context()
		for _, object := range objects {
			check(t, c.Create(ctx, parse(t, object)))
		}
		check(t, c.Create(ctx, &corev1.ConfigMap{ObjectMeta: system("other-kind")}))
		check(t, c.Create(ctx, &corev1.Pod{ObjectMeta: named("other-namespace")}))
		check(t, c.Delete(ctx, &corev1.Pod{ObjectMeta: system("old")}))
		expectUnsupported(t, server)
		before := server.Snapshot()
		check(t, c.Create(ctx, &corev1.Pod{ObjectMeta: system("new")}))
		expectUnsupported(t, server, want)
		after := server.Snapshot()
		server.Restore(before)
		expectUnsupported(t, server)
		server.Restore(after)
		expectUnsupported(t, server, want)
	}
}

func getRaw(t *testing.T, server *fakes.Server, path string) error {
	return server.Clientset().CoreV1().RESTClient().Get().AbsPath(path).Do(t.Context()).Error()
}

func TestAnAPIServiceIsListedOnceItIsAsked(t *testing.T) {
	server := start(t, fakes.WithObjects(parse(t, `{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.metrics.example}}`)))
	_, _, err := server.Clientset().Discovery().ServerGroupsAndResources()
	check(t, err)
	expectUnsupported(t, server)
	if err := getRaw(t, server, "/apis/metrics.example/v1/nodes"); !apierrors.IsNotFound(err) {
		t.Error(err)
	}
	expectUnsupported(t, server, "APIService v1.metrics.example")
}

func TestAConversionWebhookIsListedOnceThereIsSomethingToConvert(t *testing.T) {
	crd := widgetCRD(t)
	crd.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.WebhookConverter, Webhook: &apiextensionsv1.WebhookConversion{
		ConversionReviewVersions: []string{"v1"},
		ClientConfig:             &apiextensionsv1.WebhookClientConfig{Service: &apiextensionsv1.ServiceReference{Namespace: "none", Name: "none"}},
	}}
	server := start(t, fakes.WithCRDs(crd))
	check(t, getRaw(t, server, "/apis/example.com/v1beta1/widgets"))
	check(t, server.Client().Create(t.Context(), parse(t, `{apiVersion: example.com/v1, kind: Widget, metadata: {namespace: default, name: w}, spec: {}}`)))
	expectUnsupported(t, server)
	check(t, getRaw(t, server, "/apis/example.com/v1beta1/widgets"))
	expectUnsupported(t, server, "conversion webhook of widgets")
}

func TestOldAutoscalersAreListedOnceSomethingIsLost(t *testing.T) {
	server, ctx := start(t), t.Context()
	old := server.Clientset().AutoscalingV1().HorizontalPodAutoscalers("default")
	create := func(name, spec string) {
		check(t, server.Client().Create(ctx, parse(t, `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {namespace: default, name: `+name+`}, spec: {`+spec+`}}`)))
	}
	list := func() {
		_, err := old.List(ctx, metav1.ListOptions{})
		check(t, err)
	}
	list()
	create("plain", "maxReplicas: 2")
	list()
	plain := server.Snapshot()
	create("rich", "behavior: {}")
	_, err := old.Get(ctx, "plain", metav1.GetOptions{})
	check(t, err)
	expectUnsupported(t, server)
	list()
	expectUnsupported(t, server, "autoscaling/v1")

	server.Restore(plain)
	watch, err := old.Watch(ctx, metav1.ListOptions{})
	check(t, err)
	defer watch.Stop()
	expectUnsupported(t, server)
	create("rich", "behavior: {}")
	expectUnsupported(t, server, "autoscaling/v1")
}

func TestARetiredVersionIsRefusedWithItsSuccessor(t *testing.T) {
	server := start(t)
	_, given := fakes.New(fakes.WithObjects(&batchv1beta1.CronJob{ObjectMeta: named("c")}))
	asked := getRaw(t, server, "/apis/extensions/v1beta1/ingresses")
	for err, want := range map[error][]string{given: {"batch/v1beta1", "use batch/v1"}, asked: {"extensions/v1beta1", "use networking.k8s.io/v1"}} {
		if err == nil || slices.ContainsFunc(want, func(words string) bool { return !strings.Contains(err.Error(), words) }) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if !apierrors.IsNotFound(asked) {
		t.Errorf("got %v, where a real server answers 404", asked)
	}
	expectUnsupported(t, server)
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
		{"SubjectAccessReview", true, func(ctx context.Context) error { return c.Create(ctx, &authorizationv1.SubjectAccessReview{}) }},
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
