package conformance

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	admissionAPI     = "/apis/admissionregistration.k8s.io/v1/"
	defaultMaps      = "/api/v1/namespaces/default/configmaps"
	defaultWorkloads = "/apis/apps/v1/namespaces/default/deployments"
)

// webhookServer keeps the reviews that it is sent. What it answers depends on the path.
type webhookServer struct {
	*httptest.Server
	mu      sync.Mutex
	reviews []any
}

func startWebhooks(t *testing.T, servers pair) *webhookServer {
	w := &webhookServer{}
	w.Server = httptest.NewTLSServer(w)
	t.Cleanup(w.Close)
	servers.inMemory.CallWebhooks(w.Client().Transport)
	return w
}

func (w *webhookServer) clientConfig(path string) string {
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: w.Certificate().Raw})
	return fmt.Sprintf(`clientConfig: {url: "%s/%s", caBundle: %q}`, w.URL, path, base64.StdEncoding.EncodeToString(authority))
}

func (w *webhookServer) hook(path, rule, more string) string {
	return fmt.Sprintf(`{name: %s.example.com, sideEffects: None, admissionReviewVersions: [v1], %s, rules: [{operations: ["*"], %s}], %s}`,
		path, w.clientConfig(path), rule, more)
}

func (w *webhookServer) ServeHTTP(out http.ResponseWriter, req *http.Request) {
	var review object
	if json.NewDecoder(req.Body).Decode(&review) != nil || req.URL.Path == "/broken" {
		http.Error(out, "broken", http.StatusInternalServerError)
		return
	}
	request := review["request"].(object)
	response := object{"uid": request["uid"], "allowed": true}
	patch := func(operations string) {
		if request["object"] != nil {
			response["patchType"], response["patch"] = "JSONPatch", []byte(operations)
		}
	}
	switch req.URL.Path {
	case "/annotate":
		patch(`[{"op": "add", "path": "/metadata/annotations", "value": {"seen": "yes"}}]`)
	case "/sidecar":
		patch(`[{"op": "add", "path": "/spec/template/spec/containers/-", "value": {"name": "sidecar", "image": "i"}}]`)
	case "/overflow":
		patch(`[{"op": "add", "path": "/spec/replicas", "value": 9}]`)
	case "/judge":
		response["allowed"] = request["name"] != "refused" && request["subResource"] != "eviction"
	case "/convert":
		for _, item := range items(request, "objects") {
			o := item.(object)
			o["apiVersion"], o["spec"] = request["desiredAPIVersion"], object{"for": request["desiredAPIVersion"]}
		}
		response = object{"uid": request["uid"], "result": object{"status": "Success"}, "convertedObjects": request["objects"]}
	}
	if review["kind"] == "AdmissionReview" {
		w.mu.Lock()
		w.reviews = append(w.reviews, merged(request, object{"uid": "any", "path": req.URL.Path}))
		w.mu.Unlock()
	}
	out.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(out).Encode(object{"apiVersion": review["apiVersion"], "kind": review["kind"], "response": response}) // The caller reports it.
}

func (w *webhookServer) take() (reviews []any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	reviews, w.reviews = w.reviews, nil
	return reviews
}

// An exchange is a request and the code that the real server answers it with.
type exchange struct {
	code int
	call
}

func post(code int, path, body string) exchange {
	return exchange{code, call{method: http.MethodPost, path: path, body: parse(body)}}
}

func patchWith(code int, patchType, path, body string) exchange {
	return exchange{code, call{method: http.MethodPatch, path: path, contentType: patchType, body: parse(body)}}
}

func bare(code int, method, path string) exchange {
	return exchange{code, call{method: method, path: path}}
}

// compareReplies compares the replies, and what more returns after each. A nil more adds nothing.
func compareReplies(t *testing.T, onReal, onFake *server, more func() []any, exchanges ...exchange) {
	t.Helper()
	realMask, fakeMask := masker{}, masker{}
	for _, s := range exchanges {
		play := func(on *server, m masker) reply {
			r := on.do(s.call)
			if r.Code != s.code {
				t.Errorf("%s %s%s: want %d, got %d %s", s.method, on.config.Host, s.path, s.code, r.Code, text(r.Body, "message"))
			}
			if more != nil {
				r.Body = object{"reply": r.Body, "more": more()}
			}
			return m.mask(r)
		}
		if diff := cmp.Diff(play(onReal, realMask), play(onFake, fakeMask)); diff != "" {
			t.Errorf("%s %s (-real +fake):\n%.5000s", s.method, s.path, diff)
		}
	}
}

func configMapNamed(name, labels string) string {
	return `{apiVersion: v1, kind: ConfigMap, metadata: {name: ` + name + `, labels: {` + labels + `}}}`
}

// TestAdmissionWebhooks compares the replies, and the reviews that the webhooks are sent.
func TestAdmissionWebhooks(t *testing.T) {
	const (
		maps        = `apiGroups: [""], apiVersions: [v1], resources: [configmaps]`
		widgets     = `apiGroups: [example.com], apiVersions: [v1], resources: ["widgets/*"]`
		oldWidgets  = "/apis/example.com/v1beta1/namespaces/default/widgets"
		pods        = "/api/v1/namespaces/default/pods"
		inDefault   = `namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: default}}`
		podTemplate = `metadata: {name: p, labels: {app: a}}, spec: {containers: [{name: c, image: i}]}`
	)
	servers := startPair(t)
	w := startWebhooks(t, servers)
	configure := func(kind string, hooks ...string) exchange {
		return post(201, admissionAPI+strings.ToLower(kind)+"webhookconfigurations",
			`{apiVersion: admissionregistration.k8s.io/v1, kind: `+kind+`WebhookConfiguration, metadata: {name: hooks}, webhooks: [`+strings.Join(hooks, ",")+`]}`)
	}
	compareReplies(t, servers.real, servers.fake, nil,
		configure("Mutating",
			w.hook("again", maps, `reinvocationPolicy: IfNeeded, objectSelector: {matchLabels: {again: "yes"}}`),
			w.hook("annotate", maps+`}, {operations: [CREATE], apiGroups: [autoscaling, events.k8s.io], apiVersions: [v1], resources: ["*"]`, inDefault),
			w.hook("broken", maps, `failurePolicy: Ignore, `+inDefault),
			w.hook("sidecar", `apiGroups: [apps], apiVersions: [v1], resources: [deployments]`, ``),
			w.hook("overflow", widgets, `matchConditions: [{name: big, expression: "request.name == 'big' && authorizer.path('/').check('get').allowed()"}]`)),
		configure("Validating",
			w.hook("judge", `apiGroups: ["", apps], apiVersions: [v1], resources: [configmaps, "deployments/*", pods/eviction]}, {operations: ["*"], `+widgets, inDefault),
			w.hook("broken", `apiGroups: [""], apiVersions: [v1], resources: [secrets]`, inDefault)))
	servers.settle()
	w.take()

	as := func(s *server) *server {
		config := *s.config
		config.Impersonate.UserName, config.Impersonate.Groups = "someone", []string{"system:masters"}
		return connect(t, &config)
	}
	compareReplies(t, as(servers.real), as(servers.fake), w.take,
		post(201, defaultMaps, configMapNamed("a", "")),
		post(201, defaultMaps, configMapNamed("b", `again: "yes"`)),
		post(201, defaultMaps+"?dryRun=All", configMapNamed("c", "")),
		post(201, "/api/v1/namespaces/kube-public/configmaps", configMapNamed("refused", "")),
		post(400, defaultMaps, configMapNamed("refused", "")),
		post(500, "/api/v1/namespaces/default/secrets", `{apiVersion: v1, kind: Secret, metadata: {name: a}}`),
		exchange{200, call{method: http.MethodPut, path: defaultMaps + "/a", body: parse(configMapNamed("a", "put: here"))}},
		patchWith(200, strategicPatch, defaultMaps+"/a", `data: {k: v}`),
		patchWith(201, applyPatch, defaultMaps+"/d?fieldManager=m", configMapNamed("d", "applied: here")),
		bare(200, http.MethodDelete, defaultMaps+"/a"),
		bare(200, http.MethodDelete, defaultMaps),
		post(201, defaultWorkloads, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {selector: {matchLabels: {app: a}}, template: {`+podTemplate+`}}}`),
		patchWith(200, mergePatch, defaultWorkloads+"/a/scale", `spec: {replicas: 2}`),
		patchWith(200, mergePatch, defaultWorkloads+"/a/status", `status: {replicas: 2}`),
		post(201, pods, `{apiVersion: v1, kind: Pod, `+podTemplate+`}`),
		post(400, pods+"/p/eviction", `{apiVersion: policy/v1, kind: Eviction, metadata: {name: p}}`),
		post(201, oldWidgets, `{apiVersion: example.com/v1beta1, kind: Widget, metadata: {name: a}, spec: {}}`),
		post(422, oldWidgets, `{apiVersion: example.com/v1beta1, kind: Widget, metadata: {name: big}, spec: {}}`),
		patchWith(200, mergePatch, oldWidgets+"/a/scale", `spec: {replicas: 2}`),
		post(201, "/api/v1/namespaces/default/events", `{apiVersion: v1, kind: Event, metadata: {name: a}, message: m, involvedObject: {namespace: default}}`),
	)
}

func TestConversionWebhook(t *testing.T) {
	const schemaless = `served: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}`
	servers := startPair(t)
	w := startWebhooks(t, servers)
	for _, s := range []*server{servers.real, servers.fake} {
		s.send(http.MethodPost, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", parse(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
			metadata: {name: gears.example.com}, spec: {group: example.com, scope: Cluster, names: {plural: gears, kind: Gear},
			versions: [{name: v1, storage: true, `+schemaless+`}, {name: v2, storage: false, `+schemaless+`}],
			conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], `+w.clientConfig("convert")+`}}}}`))
	}
	servers.settle()
	const v1, v2 = "/apis/example.com/v1/gears", "/apis/example.com/v2/gears"
	compareReplies(t, servers.real, servers.fake, nil,
		post(201, v2, `{apiVersion: example.com/v2, kind: Gear, metadata: {name: a}, spec: {for: me}}`),
		bare(200, http.MethodGet, v1+"/a"),
		patchWith(200, applyPatch, v1+"/a?fieldManager=m", `{apiVersion: example.com/v1, kind: Gear, metadata: {name: a, labels: {k: v}}}`),
		bare(200, http.MethodGet, v2),
		bare(200, http.MethodDelete, v2+"/a"),
	)
}

func TestValidatingAdmissionPolicy(t *testing.T) {
	servers := startPair(t)
	startWebhooks(t, servers)
	compareReplies(t, servers.real, servers.fake, nil,
		post(201, "/api/v1/namespaces/default/secrets", `{apiVersion: v1, kind: Secret, metadata: {name: limits, labels: {banned: bad}}}`),
		post(201, admissionAPI+"validatingadmissionpolicies", `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: p}, spec: {
			paramKind: {apiVersion: v1, kind: Secret},
			matchConstraints: {resourceRules: [{operations: [CREATE, UPDATE], apiGroups: [""], apiVersions: [v1], resources: [configmaps]}]},
			matchConditions: [{name: labelled, expression: "has(object.metadata.labels)"}],
			variables: [{name: quality, expression: object.metadata.labels.quality}],
			validations: [
				{expression: "variables.quality != params.metadata.labels.banned", messageExpression: "'it is ' + variables.quality", reason: Forbidden},
				{expression: "object.metadata.name != namespaceObject.metadata.name"},
				{expression: "oldObject == null || oldObject.metadata.labels == object.metadata.labels"}]}}`),
		post(201, admissionAPI+"validatingadmissionpolicybindings", `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: b},
			spec: {policyName: p, validationActions: [Deny], matchResources: {}, paramRef: {name: limits, parameterNotFoundAction: Deny}}}`))
	servers.settle()
	exchanges := []exchange{
		post(201, defaultMaps, configMapNamed("unlabelled", "")),
		post(201, defaultMaps, configMapNamed("a", "quality: good")),
		post(403, defaultMaps, configMapNamed("b", "quality: bad")),
		post(422, defaultMaps, configMapNamed("default", "quality: good")),
		post(422, defaultMaps, configMapNamed("c", "other: label")),
		post(422, "/api/v1/namespaces/kube-public/configmaps", configMapNamed("a", "quality: good")),
		patchWith(422, mergePatch, defaultMaps+"/a", `metadata: {labels: {quality: fair}}`),
	}
	compareReplies(t, servers.real, servers.fake, nil, exchanges...)
	if diff := cmp.Diff(servers.real.do(exchanges[2].call), servers.fake.do(exchanges[2].call)); diff != "" {
		t.Errorf("the words of a refusal (-real +fake):\n%s", diff)
	}
	if limits := servers.inMemory.Unsupported(); len(limits) != 0 {
		t.Errorf("the fake met limits: %q", limits)
	}
}
