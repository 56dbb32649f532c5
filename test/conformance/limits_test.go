package conformance

import (
	"net/http"
	"strings"
	"testing"
)

func TestLimitsOfSize(t *testing.T) {
	const (
		secrets    = "/api/v1/namespaces/default/secrets"
		bigWidgets = "/apis/example.com/v1/namespaces/default/widgets"
		mebibyte   = 1 << 20
	)
	sized := func(code int, path, template string, size int) exchange {
		e := post(code, path, template)
		last := map[string]object{
			"ConfigMap": {"data": object{"k": strings.Repeat("x", size)}},
			"Secret":    {"stringData": object{"k": strings.Repeat("x", size)}},
			"Widget":    {"spec": object{"ports": []any{object{"name": strings.Repeat("x", size)}}}},
		}
		e.body = merged(e.body.(object), last[text(e.body, "kind")])
		return e
	}
	const (
		secret = `{apiVersion: v1, kind: Secret, metadata: {name: a}}`
		widget = `{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}}`
	)
	servers := startPair(t)
	compareReplies(t, servers.real, servers.fake, nil,
		sized(422, defaultMaps, configMapNamed("a", ""), 2*mebibyte),
		sized(413, defaultMaps, configMapNamed("a", ""), 4*mebibyte),
		sized(201, defaultMaps, configMapNamed("a", ""), mebibyte),
		patchWith(422, mergePatch, defaultMaps+"/a", `binaryData: {more: eA==}`),
		sized(422, secrets, secret, mebibyte+1),
		sized(500, bigWidgets, widget, 1_600_000),
		sized(500, bigWidgets, widget, 2*mebibyte),
		// The port's name is in its managed fields too, so it fits only without them.
		sized(201, bigWidgets, widget, 1_500_000),
	)
}

func TestSelectorsOfUnsetFields(t *testing.T) {
	const template = `selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {containers: [{name: c, image: i}]}}`
	servers := startPair(t)
	for _, kind := range []struct{ path, object, fields string }{
		{"/api/v1/namespaces/default/pods", `spec: {containers: [{name: c, image: i}]}`,
			"spec.hostNetwork spec.nodeName spec.serviceAccountName status.podIP status.podIPs status.nominatedNodeName spec.host"},
		{"/api/v1/nodes", `spec: {taints: [{key: node.kubernetes.io/not-ready, effect: NoSchedule}]}`, "spec.unschedulable"},
		{"/api/v1/namespaces/default/services", `spec: {type: ExternalName, externalName: example.com}`, "spec.clusterIP"},
		{"/api/v1/namespaces/default/events", `involvedObject: {namespace: default}`, "source reason type reportingComponent involvedObject.uid"},
		{"/api/v1/namespaces/default/replicationcontrollers", `spec: {template: {metadata: {labels: {app: a}}, spec: {containers: [{name: c, image: i}]}}}`, "status.replicas"},
		{"/apis/apps/v1/namespaces/default/replicasets", `spec: {` + template + `}`, "status.replicas"},
		{"/apis/batch/v1/namespaces/default/jobs", `spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}`, "status.successful"},
		{"/apis/example.com/v1/namespaces/default/widgets", `apiVersion: example.com/v1, kind: Widget, spec: {}`, "spec.color"},
	} {
		compareReplies(t, servers.real, servers.fake, nil, post(201, kind.path, `{metadata: {name: a}, `+kind.object+`}`))
		for field := range strings.FieldsSeq(kind.fields) {
			for _, test := range []string{"=", "!=", "=false", "!=false", "=true", "=0"} {
				path := kind.path + "?fieldSelector=metadata.name=a," + field + test
				want, got := servers.real.send(http.MethodGet, path, nil), servers.fake.send(http.MethodGet, path, nil)
				if want.Code != got.Code || len(items(want.Body, "items")) != len(items(got.Body, "items")) {
					t.Errorf("%s: the real server answers %d with %d items, and the fake %d with %d",
						path, want.Code, len(items(want.Body, "items")), got.Code, len(items(got.Body, "items")))
				}
			}
		}
	}
}
