package fakes_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admission/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/racer/racer/fakes"
)

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// reviewing returns a webhook that decodes a review, lets answer complete it, and sends it back.
func reviewing[Review any](answer func(url string, review *Review)) transportFunc {
	return func(req *http.Request) (*http.Response, error) {
		var review Review
		if err := json.NewDecoder(req.Body).Decode(&review); err != nil {
			return nil, err
		}
		answer(req.URL.String(), &review)
		reply := httptest.NewRecorder()
		reply.Header().Set("Content-Type", "application/json")
		err := json.NewEncoder(reply).Encode(review)
		return reply.Result(), err
	}
}

func admitting(allows func(url string, request *admissionv1.AdmissionRequest) bool) transportFunc {
	return reviewing(func(url string, review *admissionv1.AdmissionReview) {
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: allows(url, review.Request)}
	})
}

// webhooksFor returns a configuration of the given type, with a webhook at each path.
func webhooksFor(t *testing.T, kind, resource string, paths ...string) *unstructured.Unstructured {
	var hooks []string
	for _, path := range paths {
		hooks = append(hooks, fmt.Sprintf(`{name: %s.example.com, sideEffects: None, admissionReviewVersions: [v1], timeoutSeconds: 1,
			clientConfig: {caBundle: Cg==, service: {namespace: system, name: hooks, path: /%[1]s}},
			rules: [{operations: ["*"], apiGroups: ["*"], apiVersions: ["*"], resources: [%s]}]}`, path, resource))
	}
	return parse(t, `{apiVersion: admissionregistration.k8s.io/v1, kind: `+kind+`WebhookConfiguration, metadata: {name: `+paths[0]+`}, webhooks: [`+strings.Join(hooks, ",")+`]}`)
}

func same[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func TestWebhooksAreCalledInOrderByEachServer(t *testing.T) {
	configured := start(t, fakes.WithObjects(
		webhooksFor(t, "Validating", "configmaps", "e", "d"), webhooksFor(t, "Validating", "configmaps", "c"),
		webhooksFor(t, "Mutating", "configmaps", "b", "a"), webhooksFor(t, "Mutating", "secrets", "never"),
	)).Snapshot()
	for _, refuser := range []string{"c", "d"} {
		server := start(t)
		var called []string
		server.CallWebhooks(admitting(func(url string, _ *admissionv1.AdmissionRequest) bool {
			called = append(called, strings.TrimPrefix(url, "https://hooks.system.svc:443/"))
			return called[len(called)-1] != refuser
		}))
		check(t, server.Client().Create(t.Context(), configMap("before")))
		server.Restore(configured)
		err := server.Client().Create(t.Context(), configMap("after"))
		expect(t, "a refused create", func(err error) bool {
			return err != nil && strings.Contains(err.Error(), `"`+refuser+`.example.com" denied`)
		}, err)
		same(t, "the calls", []string{"b", "a", "c", "e", "d"}, called)
		same(t, "the limits met", nil, server.Unsupported())
	}
}

func TestWebhookMayTakeLongAndMakeRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := start(t, withWidget, fakes.WithObjects(webhooksFor(t, "Mutating", "customresourcedefinitions", "crds")))
		crds := server.Dynamic().Resource(apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions"))
		server.CallWebhooks(admitting(func(_ string, request *admissionv1.AdmissionRequest) bool {
			time.Sleep(time.Hour)
			server.Snapshot()
			return *request.DryRun || crds.Delete(t.Context(), request.Name, metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}}) == nil
		}))
		check(t, crds.Delete(t.Context(), "widgets.example.com", metav1.DeleteOptions{}))
		_, err := server.Dynamic().Resource(widgets).List(t.Context(), metav1.ListOptions{})
		expect(t, "a list of the deleted kind", apierrors.IsNotFound, err)
	})
}

func TestBrokenWebhookFailsTheWrite(t *testing.T) {
	server := start(t, fakes.WithObjects(webhooksFor(t, "Validating", "configmaps", "a")))
	for _, broken := range []transportFunc{
		func(*http.Request) (*http.Response, error) { return nil, errors.New("broken") },
		func(*http.Request) (*http.Response, error) { panic("broken") },
	} {
		server.CallWebhooks(broken)
		expect(t, "a create", func(err error) bool {
			return apierrors.IsInternalError(err) && strings.Contains(err.Error(), "broken")
		}, server.Client().Create(t.Context(), configMap("a")))
	}
	server.CallWebhooks(nil)
	check(t, server.Client().Create(t.Context(), configMap("a")))
	same(t, "the number of limits met", 1, len(server.Unsupported()))
}

func TestConversionWebhookIsCalledOnlyDuringRequests(t *testing.T) {
	const schemaless = `served: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}`
	server := start(t, fakes.WithObjects(parse(t, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com},
		spec: {group: example.com, scope: Namespaced, names: {plural: widgets, kind: Widget},
			versions: [{name: v1, storage: true, `+schemaless+`}, {name: v2, storage: false, `+schemaless+`}],
			conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1],
				clientConfig: {caBundle: eA==, service: {namespace: system, name: hooks, port: 9443, path: /convert}}}}}}`)))
	var called []string
	server.CallWebhooks(reviewing(func(url string, review *apiextensionsv1.ConversionReview) {
		called = append(called, url)
		review.Response = &apiextensionsv1.ConversionResponse{UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}}
		for _, raw := range review.Request.Objects {
			object := parse(t, string(raw.Raw))
			object.SetAPIVersion(review.Request.DesiredAPIVersion)
			object.Object["spec"] = review.Request.DesiredAPIVersion
			review.Response.ConvertedObjects = append(review.Response.ConvertedObjects, runtime.RawExtension{Object: object})
		}
	}))
	v2 := schema.GroupVersionResource{Group: widgets.Group, Version: "v2", Resource: widgets.Resource}
	check(t, server.Client().Create(t.Context(), widget(t, "a", "stored")))
	server.Peek(v2, "default", "a")
	same(t, "the stored spec", any("stored"), server.Peek(widgets, "default", "a").Object["spec"])
	same(t, "the calls for the storage version", nil, called)

	seeded := server.Snapshot()
	for range 2 {
		server.Restore(seeded)
		called = nil
		events, err := server.Dynamic().Resource(v2).Watch(t.Context(), metav1.ListOptions{})
		check(t, err)
		same(t, "the calls of a new watch", []string{"https://hooks.system.svc:9443/convert"}, called)
		b := widget(t, "b", "stored")
		check(t, server.Client().Create(t.Context(), b))
		same(t, "the number of calls after a write", 2, len(called))
		await(t, events, func(event watch.Event) bool {
			object := event.Object.(*unstructured.Unstructured)
			same(t, "the watched spec", any("example.com/v2"), object.Object["spec"])
			return object.GetResourceVersion() == b.GetResourceVersion()
		})
		same(t, "the number of calls after the events", 2, len(called))
	}
	c := widget(t, "c", "given")
	c.SetAPIVersion("example.com/v2")
	check(t, server.Client().Create(t.Context(), c))
	same(t, "the converted spec", any("example.com/v1"), server.Peek(widgets, "default", "c").Object["spec"])
	same(t, "the limits met", nil, server.Unsupported())
}
