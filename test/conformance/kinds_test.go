package conformance

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/yaml"
)

type sample struct {
	Names                  []string
	Object, Change, Status object
}

// selectorLabels are tried on every kind.
var selectorLabels = strings.Fields(`metadata.name metadata.namespace type reason source status.phase status.podIP status.replicas
	status.successful status.nominatedNodeName spec.nodeName spec.restartPolicy spec.schedulerName spec.serviceAccountName spec.hostNetwork
	spec.unschedulable spec.signerName spec.type spec.clusterIP spec.driver involvedObject.name involvedObject.uid regarding.name
	reportingComponent reportingController`)

// discovered returns a server's stored resources and their subresources, by group, version and name.
func discovered(s *server, legacy bool) map[string]metav1.APIResource {
	client := discovery.NewDiscoveryClientForConfigOrDie(s.config)
	client.UseLegacyDiscovery = legacy
	_, lists, err := client.ServerGroupsAndResources()
	check(s.t, err)
	resources := map[string]metav1.APIResource{}
	for _, list := range lists {
		if list.GroupVersion == "admissionregistration.k8s.io/v1beta1" {
			continue // The fake serves mutating policies only in the newest version that it was built with.
		}
		for _, r := range list.APIResources {
			if slices.Contains(r.Verbs, "watch") || slices.Contains([]string{"status", "scale", "finalize", "approval", "eviction"}, path.Base(r.Name)) {
				slices.Sort(r.Verbs)
				r.StorageVersionHash = ""
				if r.Group+"/"+r.Version == list.GroupVersion {
					r.Group, r.Version = "", "" // which means the same
				}
				resources[list.GroupVersion+"/"+r.Name] = r
			}
		}
	}
	return resources
}

func TestDiscovery(t *testing.T) {
	servers := startPair(t)
	for _, legacy := range []bool{true, false} {
		fake := discovered(servers.fake, legacy)
		for name, want := range discovered(servers.real, legacy) {
			if diff := cmp.Diff(want, fake[name]); diff != "" {
				t.Errorf("%s, legacy %t (-real +fake):\n%s", name, legacy, diff)
			}
		}
	}
	preferred := func(s *server) map[string]string {
		versions := map[string]string{}
		for _, group := range items(s.send(http.MethodGet, "/apis", nil).Body, "groups") {
			versions[text(group, "name")] = text(group, "preferredVersion", "version")
		}
		return versions
	}
	fake := preferred(servers.fake)
	for group, want := range preferred(servers.real) {
		if fake[group] != want {
			t.Errorf("%s prefers %q, want %q", group, fake[group], want)
		}
	}
}

// TestRulesOfEachKind checks the fake's table of built-in kinds, row by row.
func TestRulesOfEachKind(t *testing.T) {
	data, err := os.ReadFile("testdata/kinds.yaml")
	check(t, err)
	var file struct{ Samples map[string]sample }
	check(t, yaml.Unmarshal(data, &file))

	servers := startPair(t)
	resources := discovered(servers.real, true)
	for name, resource := range resources {
		groupVersion := path.Dir(name)
		if strings.Contains(resource.Name, "/") || slices.Contains([]string{"Widget", "APIService", "CustomResourceDefinition"}, resource.Kind) {
			continue
		}
		example, ok := file.Samples[groupVersion+"/"+resource.Kind]
		if !ok {
			t.Errorf("testdata/kinds.yaml has no %s/%s", groupVersion, resource.Kind)
			continue
		}
		example.Object = merged(example.Object, object{"apiVersion": groupVersion, "kind": resource.Kind})
		collection := collectionPath(groupVersion, resource)
		servers.reset()
		want, got := probe(servers.real, collection, example), probe(servers.fake, collection, example)
		if !strings.HasPrefix(want[0], "create: 201") {
			t.Errorf("%s: the sample is not valid: %s", name, want[0])
			continue
		}
		want, got = servers.withoutChangedRules(resource.Kind, want), servers.withoutChangedRules(resource.Kind, got)
		for i := range want {
			if want[i] != got[i] {
				t.Errorf("%s\nreal: %s\nfake: %s", name, want[i], got[i])
			}
		}
	}
}

func collectionPath(groupVersion string, resource metav1.APIResource) string {
	root := "/apis/" + groupVersion
	if groupVersion == "v1" {
		root = "/api/v1"
	}
	if resource.Namespaced {
		root += "/namespaces/default"
	}
	return root + "/" + resource.Name
}

// probe takes an object through its life and describes each reply, leaving out the spec, which the fake defaults only for the common kinds.
func probe(s *server, collection string, example sample) []string {
	names := append(example.Names, "first", "second")
	item := collection + "/" + names[0]
	var lines []string
	note := func(what string, r reply) object {
		lines = append(lines, what+": "+describe(r, example))
		return r.Body
	}
	withName := func(name string) object { return merged(example.Object, object{"metadata": object{"name": name}}) }
	mark := func(value string) object {
		return object{"metadata": object{"labels": object{"mark": value}, "annotations": object{"mark": value}}}
	}

	created := note("create", s.send(http.MethodPost, collection, merged(withName(names[0]), object{"status": example.Status})))
	note("update with no version", s.send(http.MethodPut, item, merged(created, object{"metadata": object{"resourceVersion": ""}})))
	note("update of an absent object", s.send(http.MethodPut, collection+"/"+names[1], withName(names[1])))
	note("label", s.patch(mergePatch, item, parse(`metadata: {labels: {mark: one}}`)))
	note("annotate", s.patch(mergePatch, item, parse(`metadata: {annotations: {mark: one}}`)))
	note("change, with status", s.patch(mergePatch, item, merged(example.Change, object{"status": example.Status})))
	note("status, with metadata", s.patch(mergePatch, item+"/status", merged(mark("two"), object{"status": example.Status})))
	if kind := example.Object["kind"]; kind != "Service" && kind != "ValidatingAdmissionPolicy" { // an accepted difference
		note("apply status to an absent object", s.patch(applyPatch, collection+"/absent/status?fieldManager=m", withName("absent")))
	}
	note("scale", s.patch(mergePatch, item+"/scale", parse(`spec: {replicas: 3}`)))
	note("scale with a wrong UID", s.patch(mergePatch, item+"/scale", parse(`{metadata: {uid: wrong}, spec: {replicas: 4}}`)))
	note("after scale", s.send(http.MethodGet, item, nil))
	note("finalizer with no domain", s.patch(mergePatch, item+"?dryRun=All", parse(`metadata: {finalizers: [plain]}`)))
	for _, name := range []string{"a.b", "A:b", "1a"} {
		lines = append(lines, fmt.Sprint("name ", name, ": ", s.send(http.MethodPost, collection+"?dryRun=All", withName(name)).Code))
	}
	for _, label := range selectorLabels {
		r := s.send(http.MethodGet, collection+"?labelSelector=mark&fieldSelector="+url.QueryEscape(label+"!="), nil)
		lines = append(lines, fmt.Sprint("select by ", label, ": ", r.Code))
	}
	note("foreground delete", s.send(http.MethodDelete, item, parse(`{propagationPolicy: Foreground, dryRun: [All]}`)))
	note("delete", s.send(http.MethodDelete, item, nil))
	note("after delete", s.send(http.MethodGet, item, nil))
	note("delete at once", s.send(http.MethodDelete, item, parse(`{propagationPolicy: Background, gracePeriodSeconds: 0}`)))
	note("at the end", s.send(http.MethodGet, item, nil))
	return lines
}

func describe(r reply, example sample) string {
	if r.Body["kind"] == "Status" || r.Code == http.StatusNotFound {
		return fmt.Sprint(r.Code, " Status")
	}
	status := object{"phase": at(r.Body, "status", "phase")}
	for field := range example.Status {
		status[field] = at(r.Body, "status", field)
	}
	metadata := r.Body["metadata"]
	return fmt.Sprintf("%d %v generation=%v finalizers=%v deleted=%t grace=%v label=%v annotation=%v status=%v", r.Code, r.Body["kind"],
		at(metadata, "generation"), at(metadata, "finalizers"), at(metadata, "deletionTimestamp") != nil,
		at(metadata, "deletionGracePeriodSeconds"), at(metadata, "labels", "mark"), at(metadata, "annotations", "mark"), status)
}
