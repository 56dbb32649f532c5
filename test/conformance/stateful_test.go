package conformance

import (
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// TestRefusalsThatDependOnTheState covers what one sample and one edit cannot reach.
func TestRefusalsThatDependOnTheState(t *testing.T) {
	const claims, services = "/api/v1/namespaces/default/persistentvolumeclaims", "/api/v1/namespaces/default/services"
	servers := startPair(t)
	play := func(s *server) (codes []int) {
		s.send(http.MethodPost, "/apis/storage.k8s.io/v1/storageclasses", parse(`{metadata: {name: elastic}, provisioner: example.com/p, allowVolumeExpansion: true}`))
		servers.settle()
		s.send(http.MethodPost, claims, parse(`{metadata: {name: c}, spec: {storageClassName: elastic, accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}`))
		s.patch(mergePatch, claims+"/c/status", parse(`status: {phase: Bound, capacity: {storage: 2Gi}}`))
		for _, size := range []string{"1Gi", "4Gi", "3Gi", "2Gi"} {
			codes = append(codes, s.patch(mergePatch, claims+"/c", parse(`spec: {resources: {requests: {storage: `+size+`}}}`)).Code)
		}
		for _, service := range parseAll(
			`{metadata: {name: a}, spec: {type: NodePort, clusterIP: 10.0.0.8, ports: [{port: 80, nodePort: 30008}]}}`,
			`{metadata: {name: b}, spec: {clusterIP: 10.0.0.8, ports: [{port: 80}]}}`,
			`{metadata: {name: c}, spec: {type: NodePort, ports: [{port: 80, nodePort: 30008}]}}`,
		) {
			codes = append(codes, s.send(http.MethodPost, services, service).Code)
		}
		return codes
	}
	for side, s := range map[string]*server{"real": servers.real, "fake": servers.fake} {
		if diff := cmp.Diff([]int{422, 200, 200, 422, 201, 422, 422}, play(s)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", side, diff)
		}
	}
}
