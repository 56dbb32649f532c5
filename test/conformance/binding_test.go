package conformance

import (
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// TestBinding sends each request twice, and compares the replies and what becomes of the pod.
func TestBinding(t *testing.T) {
	const pods = "/api/v1/namespaces/default/pods"
	bind := func(s *server, pod, request object) (seen []reply) {
		s.send(http.MethodPost, pods, merged(parse(`{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, image: i}]}}`), pod))
		binding, m := merged(parse(`{apiVersion: v1, kind: Binding, metadata: {name: p}, target: {name: node}}`), request), masker{}
		for range 2 {
			seen = append(seen, m.mask(s.send(http.MethodPost, pods+"/p/binding", binding)), m.mask(s.send(http.MethodGet, pods+"/p", nil)))
		}
		return seen
	}
	servers := startPair(t)
	for _, pod := range parseAll(`{}`, `spec: {schedulingGates: [{name: example.com/hold}]}`, `metadata: {name: other}`) {
		for _, request := range parseAll(`{}`, `metadata: {annotations: {a: b}}`, `metadata: {name: other}`, `target: {kind: Pod}`, `target: {name: ""}`) {
			servers.reset()
			if diff := cmp.Diff(bind(servers.real, pod, request), bind(servers.fake, pod, request)); diff != "" {
				t.Errorf("pod %v, request %v %s\n%s", pod, request, diffHeading, diff)
			}
		}
	}
}
