package schema

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"

	"github.com/racer/racer/internal/input/scenariofile"
)

// nested has the keys that lie below the top, and no part that depends on another.
const nested = `
version: 1
command: [sh]
setup: [sh]
env: {A: b}
given: []
moves:
  - {name: a, target: {apiVersion: v1, kind: Pod, namespace: a, name: a, subresource: status}, patch: [{}], manifest: null, recreate: false}
  - {name: b, manifest: {apiVersion: example.com/v1, kind: Widget}, recreate: true, target: null, patch: null}
protect: [{kind: Pod, namespace: a, name: a, labels: a=b, fields: [spec]}]
own: [{fields: []}]
allow: [{kind: leaked, objects: {fields: []}, reason: none}]
expect: [leaked]
onlyMoves: [edit]
`

// blanks are what templates and slips leave in place of a value.
var blanks = []any{nil, "", []any{}, map[string]any{}, []any{nil}, []any{""}, false, true, 0, 1, -1, 1.5}

// altered returns every copy of value in which one part is blank, or one key is gone.
func altered(value any) []any {
	copies := slices.Clone(blanks)
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			without := maps.Clone(value)
			delete(without, key)
			copies = append(copies, without)
			for _, other := range altered(field) {
				with := maps.Clone(value)
				with[key] = other
				copies = append(copies, with)
			}
		}
	case []any:
		for i, item := range value {
			for _, other := range altered(item) {
				copies = append(copies, slices.Replace(slices.Clone(value), i, i+1, other))
			}
		}
	}
	return copies
}

func TestTheSchemaAndTheReaderAcceptTheSameFiles(t *testing.T) {
	schema, path := must(jsonschema.NewCompiler().Compile(schemaPath)), filepath.Join(t.TempDir(), "s.json")
	var base map[string]any
	if err := yaml.Unmarshal([]byte(nested), &base); err != nil {
		t.Fatal(err)
	}
	with := func(key string, value any) any {
		file := maps.Clone(base)
		file[key] = value
		return file
	}
	files := append(altered(base), base)
	for key := range schema.Properties {
		for _, blank := range blanks {
			files = append(files, with(key, blank))
		}
	}
	for _, timeout := range strings.Fields("0s 0 0h0m 0.0s -1s +1s 1 1s 1m0s .5s 1.s 1..5s .s 1µs 1d 1S") {
		files = append(files, with("timeout", timeout))
	}
	for _, name := range strings.Fields("HOME home HOMES KUBECONFIG my_kubeconfig KUBERNETES_X kube_x KUBEX X_KUBE_X HELM_KUBETOKEN HELM_DRIVER " +
		"HELM_DRIVER_SQL_X K8S_AUTH_X USE_EXISTING_CLUSTER USE_EXISTING_CLUSTERS A=B") {
		files = append(files, with("env", map[string]any{name: "x"}))
	}
	withFields := map[string]any{"fields": []any{"spec"}}
	files = append(files, with("own", []any{withFields}), with("allow", []any{map[string]any{"kind": "leaked", "reason": "a", "objects": withFields}}))

	accepted := 0
	for _, file := range files {
		text := must(json.Marshal(file))
		if err := os.WriteFile(path, text, 0o600); err != nil {
			t.Fatal(err)
		}
		loaded, byReader := scenariofile.Load(path)
		if byReader == nil {
			_, byReader = loaded.Scenario(nil)
		}
		bySchema := schema.Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(text))))
		switch {
		case byReader == nil && bySchema == nil:
			accepted++
		case byReader == nil || bySchema == nil:
			t.Errorf("%s\nthe reader: %v\nthe schema: %v", text, byReader, bySchema)
		}
	}
	if accepted < 50 || accepted > len(files)/2 {
		t.Errorf("%d of %d files are valid", accepted, len(files))
	}
}
