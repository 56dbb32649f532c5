package conformance

import (
	"net/http"
	"testing"
)

// TestRequestsThatStockFakesGetWrong pins the answers that race verdicts rest on.
func TestRequestsThatStockFakesGetWrong(t *testing.T) {
	const collection = "/api/v1/namespaces/default/configmaps"
	configMap := func(name string, metadata object) object {
		return merged(parse(`{apiVersion: v1, kind: ConfigMap, data: {a: "1"}}`), object{"metadata": merged(metadata, object{"name": name})})
	}
	wrongUID := object{"uid": "wrong"}
	servers := startPair(t)
	for side, s := range map[string]*server{"real": servers.real, "fake": servers.fake} {
		first := s.send(http.MethodPost, collection, configMap("x", nil)).Body
		s.send(http.MethodDelete, collection+"/x", nil)
		second := s.send(http.MethodPost, collection, configMap("x", nil)).Body
		if uid := text(second, "metadata", "uid"); uid == "" || uid == text(first, "metadata", "uid") {
			t.Errorf("%s: a create gave the UID %q", side, uid)
		}
		same := s.send(http.MethodPut, collection+"/x", second).Body
		if text(same, "metadata", "resourceVersion") != text(second, "metadata", "resourceVersion") {
			t.Errorf("%s: an update that changes nothing changed the version", side)
		}
		oldVersion := object{"resourceVersion": text(first, "metadata", "resourceVersion")}
		for _, c := range []struct {
			name string
			got  reply
			want int
		}{
			{"update from before a recreate", s.send(http.MethodPut, collection+"/x", first), 409},
			{"update with only a version from before a recreate", s.send(http.MethodPut, collection+"/x", configMap("x", oldVersion)), 409},
			{"update with a wrong UID and no version", s.send(http.MethodPut, collection+"/x", configMap("x", wrongUID)), 409},
			{"delete with a wrong UID", s.send(http.MethodDelete, collection+"/x", object{"preconditions": wrongUID}), 409},
			{"merge patch with a wrong UID", s.patch(mergePatch, collection+"/x", object{"metadata": wrongUID}), 422},
			{"apply with a wrong UID", s.patch(applyPatch, collection+"/x?fieldManager=m", configMap("x", wrongUID)), 422},
			{"JSON patch whose test fails", s.patch(jsonPatch, collection+"/x", parseAll(`{op: test, path: /data/a, value: "2"}`)), 422},
			{"apply with a UID, object absent", s.patch(applyPatch, collection+"/y?fieldManager=m", configMap("y", wrongUID)), 409},
			{"apply with a version, object absent", s.patch(applyPatch, collection+"/z?fieldManager=m", configMap("z", oldVersion)), 201},
		} {
			if c.got.Code != c.want {
				t.Errorf("%s: %s: got %v, want %d", side, c.name, c.got, c.want)
			}
		}
	}
}
