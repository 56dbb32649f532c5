package conformance

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// TestEviction tries each kind of pod under each kind of budget, and compares the reply and what becomes of both.
func TestEviction(t *testing.T) {
	const (
		pods    = "/api/v1/namespaces/default/pods"
		budgets = "/apis/policy/v1/namespaces/default/poddisruptionbudgets"
		web     = `spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}`
		spent   = `status: {observedGeneration: 1, desiredHealthy: 1, currentHealthy: 1}`
		short   = `status: {observedGeneration: 1, desiredHealthy: 2, currentHealthy: 1}`
	)
	podStatuses := parseAll(`{phase: Running, conditions: [{type: Ready, status: "True"}]}`, `{phase: Running}`, `{phase: Pending}`, `{phase: Succeeded}`)
	budgetSets := [][]object{
		nil,
		parseAll(`{` + web + `}`),
		parseAll(`{` + web + `, ` + spent + `}`),
		parseAll(`{` + web + `, ` + short + `}`),
		parseAll(`{` + web + `, status: {observedGeneration: 1, disruptionsAllowed: 1}}`),
		parseAll(`{` + web + `, status: {observedGeneration: 1, disruptionsAllowed: 2}}`),
		parseAll(`{spec: {selector: {}, unhealthyPodEvictionPolicy: AlwaysAllow}, ` + short + `}`),
		parseAll(`{` + spent + `}`),
		parseAll(`{`+web+`}`, `{`+web+`}`),
	}
	requests := parseAll(`{}`, `apiVersion: policy/v1beta1`, `deleteOptions: {gracePeriodSeconds: 0}`, `deleteOptions: {dryRun: [All]}`,
		`deleteOptions: {preconditions: {uid: wrong}}`, `metadata: {name: other}`)

	evict := func(s *server, status object, set []object, request object) (seen []reply) {
		made := func(collection string, o object) {
			s.send(http.MethodPost, collection, o)
			if r := s.patch(mergePatch, collection+"/"+text(o, "metadata", "name")+"/status", object{"status": o["status"]}); r.Code != http.StatusOK {
				t.Fatal(r)
			}
		}
		made(pods, merged(parse(`{apiVersion: v1, kind: Pod, metadata: {name: p, labels: {app: web}}, spec: {nodeName: node, containers: [{name: c, image: i}]}}`), object{"status": status}))
		for i, budget := range set {
			made(budgets, merged(parse(fmt.Sprintf(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: b%d}, status: {}}`, i)), budget))
		}
		eviction, m := merged(parse(`{apiVersion: policy/v1, kind: Eviction, metadata: {name: p}}`), request), masker{}
		for range 2 {
			seen = append(seen, m.mask(s.send(http.MethodPost, pods+"/p/eviction", eviction)))
			for _, path := range []string{pods + "/p", budgets + "/b0"} {
				r := s.send(http.MethodGet, path, nil)
				if r.Body["kind"] == "PodDisruptionBudget" {
					delete(r.Body["metadata"].(object), "managedFields") // an accepted difference
				}
				disrupted, _ := at(r.Body, "status", "disruptedPods").(object)
				for name := range disrupted {
					disrupted[name] = "a time"
				}
				seen = append(seen, m.mask(r))
			}
		}
		return seen
	}
	servers, codes := startPair(t), map[int]bool{}
	for _, status := range podStatuses {
		for _, set := range budgetSets {
			for _, request := range requests {
				if status["phase"] != "Running" && at(request, "deleteOptions", "preconditions") != nil {
					continue // A real server tries again for ten seconds before it answers.
				}
				servers.reset()
				want, got := evict(servers.real, status, set, request), evict(servers.fake, status, set, request)
				if diff := cmp.Diff(want, got); diff != "" {
					t.Errorf("pod %v, budgets %v, request %v %s\n%s", status, set, request, diffHeading, diff)
				}
				codes[want[0].Code] = true
			}
		}
	}
	if diff := cmp.Diff(map[int]bool{201: true, 400: true, 409: true, 429: true, 500: true}, codes); diff != "" {
		t.Errorf("the outcomes that were reached:\n%s", diff)
	}
}
