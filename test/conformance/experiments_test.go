package conformance

import (
	"maps"
	"net/http"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/racer/racer/internal/kinds"
)

// A specimen is a sparse sample, and the edits of one field that are tried on it.
type specimen struct {
	kind       schema.GroupVersionKind
	collection string
	sample     object
	edits      []edit
}

// An edit gives a field a value, or removes it for nil.
type edit struct {
	path  []string
	value any
}

func (e edit) on(o object) object {
	out := merged(o)
	parent := out
	if len(e.path) > 1 {
		parent = out[e.path[0]].(object)
	}
	parent[e.path[len(e.path)-1]] = e.value
	return out
}

// An experiment is what a server made of an edit, both as a new object and as an update.
type experiment struct {
	edit
	sent             object
	created, updated reply
}

// run returns the sample as it was stored, and an experiment for each edit.
func (s specimen) run(on *server) (stored reply, experiments []experiment) {
	for _, e := range s.edits {
		sent := e.on(s.sample)
		experiments = append(experiments, experiment{edit: e, sent: sent, created: on.send(http.MethodPost, s.collection+"?dryRun=All&fieldValidation=Strict", sent)})
	}
	stored = on.send(http.MethodPost, s.collection+"?fieldValidation=Strict", s.sample)
	if stored.Code != http.StatusCreated {
		on.t.Fatalf("%s: the sample %v is not valid: %v", s.kind.Kind, s.sample, stored.Body["message"])
	}
	for i, e := range s.edits {
		update := e.on(stored.Body)
		if panicsRealServer(update) {
			continue
		}
		experiments[i].updated = on.send(http.MethodPut, s.collection+"/sample?dryRun=All&fieldValidation=Strict", update)
	}
	return stored, experiments
}

// panicsRealServer knows the invalid updates that kube-apiserver 1.34 gives no answer to.
func panicsRealServer(update object) bool {
	spec := update["spec"]
	return text(spec, "completionMode") == "Indexed" && at(spec, "completions") == nil ||
		text(spec, "ipFamilyPolicy") == "PreferDualStack" && text(spec, "clusterIP") == "None"
}

func readSpecimens(t *testing.T, real *server) []specimen {
	data, err := os.ReadFile("testdata/sparse.yaml")
	check(t, err)
	var file struct{ Samples map[string][]object }
	check(t, yaml.Unmarshal(data, &file))

	collections := map[string]string{}
	for name, resource := range discovered(real, true) {
		if !strings.Contains(resource.Name, "/") {
			collections[path.Dir(name)+"/"+resource.Kind] = collectionPath(path.Dir(name), resource)
		}
	}
	var all []specimen
	for _, name := range slices.Sorted(maps.Keys(file.Samples)) {
		kind := schema.FromAPIVersionAndKind(path.Dir(name), path.Base(name))
		edits := editsFor(scheme.Scheme.AllKnownTypes()[kind], nil, file.Samples[name])
		for _, sample := range file.Samples[name] {
			sample = merged(sample, object{"apiVersion": path.Dir(name), "kind": kind.Kind, "metadata": object{"name": "sample"}})
			all = append(all, specimen{kind, collections[name], sample, edits})
		}
	}
	return all
}

// editsFor tries each field at the top of an object or of its spec: with no value, with guesses, and with the value in each sample.
func editsFor(t reflect.Type, parent []string, samples []object) (edits []edit) {
	for _, f := range reflect.VisibleFields(t) {
		name := kinds.JSONName(f)
		fieldPath := append(slices.Clone(parent), name)
		switch {
		case name == "" || name == "metadata" || name == "status" || parent == nil && len(f.Index) > 1:
		case name == "taints": // an accepted difference
		case name == "spec":
			edits = append(edits, editsFor(f.Type, fieldPath, samples)...)
		default:
			values := guesses(f.Type)
			for _, sample := range samples {
				value := at(sample, fieldPath...)
				if !slices.ContainsFunc(values, func(known any) bool { return reflect.DeepEqual(known, value) }) {
					values = append(values, value)
				}
			}
			for _, value := range values {
				edits = append(edits, edit{fieldPath, value})
			}
		}
	}
	return edits
}

func guesses(t reflect.Type) []any {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch t.Kind() {
	case reflect.Bool:
		return []any{nil, true, false}
	case reflect.Int32, reflect.Int64:
		return []any{nil, 7.0}
	case reflect.String:
		return []any{nil, "other"}
	}
	return []any{nil}
}
