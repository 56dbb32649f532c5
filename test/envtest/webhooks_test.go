package envtest

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
	"sigs.k8s.io/yaml"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/backend/relay"
	"github.com/racer/racer/internal/kube"
)

type served struct{ http.Handler }

func (s served) RoundTrip(request *http.Request) (*http.Response, error) {
	reply := httptest.NewRecorder()
	s.ServeHTTP(reply, request)
	return reply.Result(), nil
}

// withWebhooks returns a real server that calls the handler, and what its typed clients need.
func withWebhooks(t *testing.T, handler http.Handler) (context.Context, *backend.Cluster, *rest.Config) {
	t.Helper()
	cluster, err := backend.Open(t.Context(), backend.Envtest)
	check(t, err)
	t.Cleanup(cluster.Close)
	check(t, cluster.CallWebhooks(served{handler}))
	config := &rest.Config{Host: kube.Host, Transport: cluster, QPS: -1}
	config.ContentType = runtime.ContentTypeProtobuf
	return relay.Attended(t.Context()), cluster, config
}

func objectOf(t *testing.T, text string) *kube.Object {
	t.Helper()
	o := &kube.Object{}
	check(t, yaml.Unmarshal([]byte(text), o))
	return o
}

const twoValidators = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: checks}
webhooks:
  - name: one.example.com
    clientConfig: {service: {namespace: system, name: hooks, path: /one}}
    admissionReviewVersions: [v1]
    sideEffects: None
    rules: &rules [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
  - name: two.example.com
    clientConfig: {url: "https://hooks.invalid/two"}
    admissionReviewVersions: [v1]
    sideEffects: None
    rules: *rules
`

func TestAWebhookLearnsWhoWritesAndMayWriteItself(t *testing.T) {
	var (
		calls  []string
		create func(name, user string) error
	)
	mux := http.NewServeMux()
	for _, pattern := range []string{"hooks.system.svc/one", "hooks.invalid/two"} {
		mux.Handle(pattern, &admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, request admission.Request) admission.Response {
			call := pattern[len(pattern)-3:] + " " + request.Name + " " + request.UserInfo.Username
			if calls = append(calls, call); call == "one outer rival" {
				err := create("inner", "system:serviceaccount:system:operator")
				return admission.Response{AdmissionResponse: admissionv1.AdmissionResponse{Allowed: err == nil}}
			}
			return admission.Allowed("")
		})})
	}
	ctx, cluster, config := withWebhooks(t, mux)
	_, _, err := cluster.Seed(ctx, []*kube.Object{objectOf(t, twoValidators)})
	check(t, err)
	create = func(name, user string) error {
		return kubernetes.NewForConfigOrDie(config).CoreV1().RESTClient().Post().Namespace("default").Resource("configmaps").
			SetHeader(backend.UserHeader, user).Body(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}).Do(ctx).Error()
	}
	check(t, create("outer", "rival"))
	slices.Sort(calls)
	want := []string{"one inner system:serviceaccount:system:operator", "one outer rival", "two inner system:serviceaccount:system:operator", "two outer rival"}
	if !slices.Equal(calls, want) {
		t.Errorf("got %q, want %q", calls, want)
	}

	ctx = t.Context()
	if err := create("unattended", "rival"); err == nil || len(calls) > len(want) {
		t.Errorf("want a request from outside a run refused with no call, got %v and %q", err, calls)
	}
}

// Operators that make their own certificates do that.
func TestAnOperatorMayInjectItsCABundle(t *testing.T) {
	ctx, cluster, config := withWebhooks(t, &admission.Webhook{Handler: admission.HandlerFunc(func(context.Context, admission.Request) admission.Response {
		return admission.Denied("still called")
	})})
	_, _, err := cluster.Seed(ctx, []*kube.Object{objectOf(t, twoValidators)})
	check(t, err)
	clients := kubernetes.NewForConfigOrDie(config)
	configurations := clients.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	patch := func(kind types.PatchType, body string) func() error {
		return func() error {
			options := metav1.PatchOptions{FieldManager: "operator"}
			if kind == types.ApplyPatchType {
				options.Force = new(true)
			}
			_, err := configurations.Patch(ctx, "checks", kind, []byte(body), options)
			return err
		}
	}
	for _, c := range []struct {
		bundle string
		inject func() error
	}{
		{"put", func() error {
			stored, err := configurations.Get(ctx, "checks", metav1.GetOptions{})
			if err == nil {
				stored.Webhooks[0].ClientConfig.CABundle = []byte("put")
				_, err = configurations.Update(ctx, stored, metav1.UpdateOptions{})
			}
			return err
		}},
		{"one", patch(types.StrategicMergePatchType, `{"webhooks": [{"name": "one.example.com", "clientConfig": {"caBundle": "b25l"}}]}`)},
		{"two", patch(types.JSONPatchType, `[{"op": "test", "path": "/webhooks/0/clientConfig/service/name", "value": "hooks"},
			{"op": "add", "path": "/webhooks/0/clientConfig/caBundle", "value": "dHdv"}]`)},
		{"six", patch(types.ApplyPatchType, strings.Replace(twoValidators, "{service:", "{caBundle: c2l4, service:", 1))},
	} {
		check(t, c.inject())
		all, err := configurations.List(ctx, metav1.ListOptions{})
		check(t, err)
		want := registrationv1.WebhookClientConfig{
			CABundle: []byte(c.bundle), Service: &registrationv1.ServiceReference{Namespace: "system", Name: "hooks", Path: new("/one"), Port: new(int32(443))},
		}
		if got := all.Items[0].Webhooks[0].ClientConfig; !reflect.DeepEqual(got, want) {
			t.Errorf("got %s, want %s", kube.JSON(got), kube.JSON(want))
		}
		// That waits for the server to take the change up.
		_, err = cluster.Snapshot(ctx)
		check(t, err)
		_, err = clients.CoreV1().ConfigMaps("default").Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "web"}}, metav1.CreateOptions{})
		if err == nil || !strings.Contains(err.Error(), "still called") {
			t.Errorf("with the bundle %q, got %v", c.bundle, err)
		}
	}
}

const gadgets = `
metadata: {name: gadgets.example.com}
spec:
  group: example.com
  names: {kind: Gadget, plural: gadgets}
  scope: Cluster
  versions:
    - {name: v1, served: true, storage: true, schema: &any {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
    - {name: v2, served: true, storage: false, schema: *any}
  conversion:
    strategy: Webhook
    webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: system, name: hooks, path: /convert}}}
`

func TestAConversionWebhookIsCalled(t *testing.T) {
	ctx, cluster, config := withWebhooks(t, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var review apiextensionsv1.ConversionReview
		if err := json.NewDecoder(request.Body).Decode(&review); err != nil || request.URL.Path != "/convert" {
			http.NotFound(w, request)
			return
		}
		converted := strings.NewReplacer("example.com/v1", "example.com/v2", `"count"`, `"size"`).Replace(string(review.Request.Objects[0].Raw))
		review.Response = &apiextensionsv1.ConversionResponse{
			UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}, ConvertedObjects: []runtime.RawExtension{{Raw: []byte(converted)}},
		}
		w.Header().Set("Content-Type", runtime.ContentTypeJSON)
		_, _ = w.Write(kube.JSON(review))
	}))
	crd, gadget := &backend.CRD{}, objectOf(t, `{apiVersion: example.com/v1, kind: Gadget, metadata: {name: g}, spec: {count: 2}}`)
	check(t, errors.Join(yaml.Unmarshal([]byte(gadgets), crd), cluster.Install(ctx, []*backend.CRD{crd})))
	_, _, err := cluster.Seed(ctx, []*kube.Object{gadget})
	check(t, err)
	wantConverted := func() {
		t.Helper()
		reply, err := cluster.API.Do(ctx, kube.Request{Method: http.MethodGet, Ref: kube.RefOf(gadget), Version: "v2"})
		check(t, err)
		wantWords(t, string(reply.Body), `"spec":{"size":2}`)
	}
	wantConverted()

	crds := apiextensions.NewForConfigOrDie(config).ApiextensionsV1().CustomResourceDefinitions()
	stored, err := crds.Get(ctx, crd.Name, metav1.GetOptions{})
	check(t, err)
	stored.Spec.Conversion.Webhook.ClientConfig.CABundle = []byte("own")
	stored, err = crds.Update(ctx, stored, metav1.UpdateOptions{})
	check(t, err)
	wantWords(t, string(kube.JSON(stored.Spec.Conversion)), `"caBundle":"b3du"`, `"name":"hooks"`)
	wantConverted()
}
