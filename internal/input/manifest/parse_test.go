package manifest_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/racer/racer/internal/input/manifest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sample(name string) string {
	return strings.ReplaceAll(string(must(os.ReadFile("testdata/"+name))), "\r\n", "\n")
}

func parse(t *testing.T, text string) []manifest.Object {
	t.Helper()
	objects, err := manifest.Parse("app.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

func contents(objects []manifest.Object) []map[string]any {
	var all []map[string]any
	for _, object := range objects {
		all = append(all, object.Object)
	}
	return all
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v\nwant one with %q", err, part)
		}
	}
}

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n"
}

func utf16(text string, order unicode.Endianness, mark unicode.BOMPolicy) string {
	return must(unicode.UTF16(order, mark).NewEncoder().String(text))
}

func TestEveryFormGivesTheSameObjects(t *testing.T) {
	clean := sample("clean.yaml")
	first, second, _ := strings.Cut(clean, "\n---\n")
	first += "\n"
	// The reference is what kubectl's own converter makes of each document.
	a, b := string(must(yaml.YAMLToJSON([]byte(first)))), string(must(yaml.YAMLToJSON([]byte(second))))
	want := []map[string]any{nil, nil}
	for i, text := range []string{a, b} {
		var object unstructured.Unstructured
		if err := object.UnmarshalJSON([]byte(text)); err != nil {
			t.Fatal(err)
		}
		want[i] = object.Object
	}
	list := `{"apiVersion":"v1","kind":"List","metadata":{"resourceVersion":""},"items":[` + a + "," + b + "]}"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	swap := func(oldNew ...string) string { return strings.NewReplacer(oldNew...).Replace(clean) }
	for name, text := range map[string]string{
		"clean":              clean,
		"empty documents":    "---\n---\n# nothing\n---\n" + first + "---\nnull\n---\n{}\n--- # next\n" + second + "...\n---\n",
		"helm template":      "---\n# Source: app/templates/a.yaml\n" + first + "---\n# Source: app/templates/off.yaml\n\n---\n" + strings.Replace(second, "metadata:\n", "metadata:\n  annotations:\n", 1),
		"directive":          "%YAML 1.1\n---\n" + clean,
		"BOM":                "\ufeff" + clean,
		"joined files, BOMs": "\ufeff" + first + "\ufeff---\n\ufeff" + second,
		"CRLF":               crlf,
		"CR":                 swap("\n", "\r"),
		"PowerShell":         utf16(crlf, unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":           utf16(clean, unicode.BigEndian, unicode.UseBOM),
		"YAML 1.1 scalars":   swap("paused: true", "paused: yes", "420", "0644", "replicas: 2", "replicas: 2.0"),
		"anchors":            swap("  labels:\n    app: demo\nspec", "  labels: &l\n    app: demo\nspec", "matchLabels:\n      app: demo", "matchLabels: *l", "        app: demo", "        <<: *l"),
		"List in YAML":       string(must(yaml.JSONToYAML([]byte(list)))),
		"List in JSON":       list,
		"List in a List":     `{"apiVersion":"v1","kind":"List","items":[` + list + `]}`,
		"JSON with tabs":     string(must(json.MarshalIndent(json.RawMessage(list), "", "\t"))),
		"JSON with escapes":  strings.NewReplacer("🙂", `\ud83d\ude42`, "/", `\/`).Replace(list),
		"JSON in a row":      a + "\n" + b,
		"JSON array":         "[" + a + "," + b + "]",
		"JSON documents":     a + "\n---\n" + b,
		"the server's list":  `{"apiVersion":"v1","kind":"ConfigMapList","items":[` + strings.NewReplacer(`"apiVersion":"v1",`, "", `"kind":"ConfigMap",`, "").Replace(a) + "]}" + b,
		"dump": swap("metadata:\n  name: web\n", `metadata:
  name: web
  creationTimestamp: "2024-01-02T03:04:05Z"
  generation: 3
  resourceVersion: "812"
  selfLink: /x
  managedFields:
  - {manager: kubectl, fieldsType: FieldsV1, fieldsV1: {"f:data": {".": {}}}}
`),
	} {
		t.Run(name, func(t *testing.T) {
			objects := parse(t, text)
			if diff := cmp.Diff(want, contents(objects)); diff != "" {
				t.Error(diff)
			}
			if err := manifest.Validate(objects, nil, nil); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestValuesMeanWhatTheyMeanToKubectl(t *testing.T) {
	texts := []string{
		"a: &a {p: 1, q: 2}\nb: {p: 0, <<: *a, q: 3}", "a: &a {p: 1}\nb: &b {p: 2, q: 2}\nc: {<<: [*a, *b]}", "a: &a [1]\nb: *a",
		"{on: 1, 010: 2, 1.5: 3, 2024-01-02: 4, 'no': 5, '<<': 6}", "a: |\n  yes\nb: >-\n  no\n",
	}
	for _, scalar := range strings.Split("y|N|yes|NO|on|Off|oN|true|TRUE|tRue|~|null|Null||0644|0o17|089|0x1F|0b11|-0b11|1_000|+1|-0|1e3|1.50|2.0|.5|-.5e-3|1e30|"+
		"9007199254740993|9223372036854775807|18446744073709551615|99999999999999999999|1:30|2024-01-02|2024-01-02T03:04:05Z|<<|=|'yes'|\"1\"|"+
		"!!str on|!!str 1|!!bool yes|!!float 1|!!int '7'|!!null ''|!!binary aGn/|!!timestamp 2024-01-02|!own 12|[]|{}", "|") {
		texts = append(texts, "a: "+scalar)
	}
	for _, text := range texts {
		var want any
		if err := utiljson.Unmarshal(must(yaml.YAMLToJSON([]byte(text))), &want); err != nil {
			t.Fatal(err)
		}
		if documents, err := manifest.Documents("a.yaml", []byte(text)); err != nil {
			t.Errorf("%s: %v", text, err)
		} else if diff := cmp.Diff(want, documents[0].Value); diff != "" {
			t.Errorf("%s: %s", text, diff)
		}
	}
}

func TestADumpKeepsWhatLinksAndDescribesObjects(t *testing.T) {
	object := parse(t, configMap("web")+`  uid: u2
  deletionTimestamp: 2024-01-02T03:04:05Z
  labels: {app: demo, blank: }
  ownerReferences: [{apiVersion: v1, kind: Secret, name: owner, uid: u1}]
status: {big: 9007199254740993}
`)[0]
	big, _, _ := unstructured.NestedInt64(object.Object, "status", "big")
	got := fmt.Sprintln(object.GetUID(), object.GetDeletionTimestamp().UTC().Year(), object.GetLabels(), object.GetOwnerReferences()[0].UID, big)
	if want := "u2 2024 map[app:demo blank:] u1 9007199254740993\n"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestOrigins(t *testing.T) {
	const item = `{"apiVersion": "v1", "kind": "Secret"}`
	for text, want := range map[string]string{
		configMap("a") + "---\n---\n# comment\n" + configMap("b"):            "app.yaml:1 (document 1); app.yaml:8 (document 3)",
		"apiVersion: v1\nkind: List\nitems:\n- " + item + "\n\n- " + item:    "app.yaml:4 (document 1, item 1); app.yaml:6 (document 1, item 2)",
		"\n" + item + "\n[\n" + item + "]":                                   "app.yaml:2 (document 1); app.yaml:4 (document 2, item 1)",
		"apiVersion: x/v1\nkind: AllowList\nmetadata: {name: a}\nitems: [1]": "app.yaml:1 (document 1)",
		"apiVersion: v1\nkind: List\nitems: []":                              "",
	} {
		var got []string
		for _, object := range parse(t, text) {
			got = append(got, object.Origin)
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}

func TestMistakes(t *testing.T) {
	second := configMap("a") + "---\n"
	for _, c := range []struct{ name, text, want string }{
		{"a.yaml", second + configMap("b") + "  name: c\n", `a.yaml:10 (document 2): duplicate key "name", first on line 9`},
		{"a.yaml", configMap("a") + configMap("b"), `a.yaml:5 (document 1): duplicate key "apiVersion", first on line 1; is a "---" missing`},
		{"a.json", "{\n\"a\": 1,\n\"a\": 2}", `a.json:3 (document 1): duplicate key "a", first on line 2`},
		{"a.yaml", second + "a:\n\tb: 1\n", "a.yaml:7 (document 2): not valid YAML: found character that cannot start any token; indent with spaces"},
		{"a.yaml", second + "a: b: c\n", "a.yaml:6 (document 2): not valid YAML: mapping values"},
		{"a.yaml", second + "a:\n  b: 1\n c: 2\n", "a.yaml:6 (document 2): not valid YAML: did not find expected key; the mistake is here or further down"},
		{"a.yaml", second + "a: *nowhere\n", "(document 2): not valid YAML: unknown anchor 'nowhere'"},
		{"a.yaml", "%YAML 1.2\n---\n" + second, "Kubernetes reads YAML 1.1"},
		{"a.yaml", "```yaml\n" + second + "```\n", "remove the Markdown fence on line 1"},
		{"a.yaml", second + "a:\u00a0b\nc: d\n", "line 6 has a no-break space"},
		{"a.json", "// why\n{}", "a.json:1 (document 1): not valid JSON"},
		{"a.yaml", "a: &a [*a]\n", "a.yaml:1 (document 1): the alias *a is inside its own anchor"},
		{"a.yaml", configMap("{{ .Release.Name }}"), "a.yaml:4 (document 1): a key is a map or a list; if this is a template, render it first"},
		{"a.yaml", "{{- if .Values.on }}\n" + configMap("a"), "render it first"},
		{"a.yaml", configMap("a") + "data: {~: x}", "a.yaml:5 (document 1): a key is null"},
		{"a.yaml", configMap("a") + "data: {x: .inf}", "has no form in JSON"},
		{"a.yaml", second + "Error from server", "a.yaml:6 (document 2): this is a string, not a Kubernetes object"},
		{"a.yaml", "apiversion: v1\nkind: Pod", `"apiVersion" is missing, so this is not a Kubernetes object; its keys are: apiversion, kind`},
		{"a.yaml", "replicaCount: 1", `"kind" is missing`},
		{"a.yaml", "apiVersion: 1\nkind: Pod", `"apiVersion" is a number, not a string`},
		{"a.yaml", "apiVersion: a/b/c\nkind: Pod", "not of the form"},
		{"a.yaml", "apiVersion: v1\nkind: List\nitmes: []", `unknown field "itmes" in a list`},
		{"a.yaml", "apiVersion: v1\nkind: List\nitems: {}", `"items" is a map, not a list`},
		{"a.yaml", "apiVersion: v1\nkind: List\nitems:\n- metadata: {}", `a.yaml:4 (document 1, item 1): "kind" is missing`},
		{"a.json", "{\n\"a\": 1,\n}", "a.json:3 (document 1): not valid JSON"},
		{"a.json", "{}\n{\n\"a\": 1,\n// why\n}", "a.json:4 (document 2): not valid JSON"},
		{"a.json", "{\n\"a\": [1,\n", "a.json:2 (document 1): the JSON is cut off"},
		{"a.yaml", second + "a: gr\xfc\xdf\n", "a.yaml:6: this is neither UTF-8 nor UTF-16"},
		{"a.yaml", second + "a: \x1b[31m\n", `a.yaml:6: the control character '\x1b'`},
		{"a.yaml", utf16(second, unicode.LittleEndian, unicode.UseBOM)[:21], "a.yaml: its UTF-16 is cut off"},
		{"a.yaml", utf16(second, unicode.LittleEndian, unicode.IgnoreBOM), "a.yaml: it has zero bytes, so it is binary, or UTF-16 without a byte-order mark"},
		{"a.yaml", "a: !!int secret", "a.yaml:1 (document 1): not valid YAML: a value does not fit its tag !!int"},
		{"a.yaml", "a: 1\n<<: [b]", `a.yaml:2 (document 1): not valid YAML: "<<" takes a map`},
		{"a.json", "{}\n}", "a.json:2 (document 2): not valid JSON"},
		{"a.json", `{"a": 1e999}`, "a number is too large"},
		{"kustomization.yaml", "resources: [a.yaml]", `give the output of "kubectl kustomize"`},
		{"\x1b.yaml", "text", `\x1b.yaml:1`},
	} {
		_, err := manifest.Parse(c.name, []byte(c.text))
		wantError(t, err, c.want)
	}
}

func TestLimits(t *testing.T) {
	nested := func(depth int, inner string) string {
		return strings.Repeat("[", depth) + inner + strings.Repeat("]", depth)
	}
	bomb := "a0: &a0 [x, x]\n"
	for i := range 80 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for text, want := range map[string]string{
		nested(manifest.MaxDepth, ""):                                                        "",
		nested(manifest.MaxDepth+1, ""):                                                      "deeper than the limit of 200",
		"a: " + nested(manifest.MaxDepth, ""):                                                "deeper than the limit",
		nested(100_000, ""):                                                                  "deeper than the limit",
		"a: &a " + nested(150, "") + "\nb: " + nested(150, "*a"):                             "f:2 (document 1): it nests deeper",
		"a: &a {x: 1}\nb: [" + strings.Repeat("*a,", 10_000) + "]":                           "",
		"[" + strings.Repeat("1,", manifest.MaxValues) + "1]":                                "more values than the limit",
		"a: 1\n---\nb: [" + strings.Repeat("1,", manifest.MaxDenseValues) + "1]":             "f:2: this document has more short values than the limit",
		strings.Repeat("---\na: "+strings.Repeat("1,", manifest.MaxDenseValues*2/3)+"\n", 2): "",
		"a: " + strings.Repeat("1234567890,", manifest.MaxDenseValues+1):                     "",
		bomb: "aliases expand to more than the limit of 8 MiB",
		"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 9) + "]": "aliases expand",
		strings.Repeat("#", manifest.MaxFileSize+1):                                       "larger than the limit of 32 MiB",
	} {
		_, err := manifest.Documents("f", []byte(text))
		if want != "" {
			wantError(t, err, want)
		} else if err != nil {
			t.Error(err)
		}
	}

	const object = `{"apiVersion":"v1","kind":"Pod"}` + "\n"
	if n := len(parse(t, strings.Repeat(object, manifest.MaxObjects))); n != manifest.MaxObjects {
		t.Errorf("got %d objects", n)
	}
	_, err := manifest.Parse("f", []byte(strings.Repeat(object, manifest.MaxObjects+1)+object))
	wantError(t, err, "f:10001 (document 10001): there are more objects than the limit of 10000")
}

func FuzzParse(f *testing.F) {
	f.Add(sample("clean.yaml"))
	f.Add(widget + "spec: {size: 1, extra: &a {b: c}, note: *a}\n---\n" + sample("widgets.yaml"))
	f.Add(`{"apiVersion":"v1","kind":"SecretList","items":[{"metadata":{"name":"a"},"data":{"k":"dg=="}}]}`)
	f.Add(utf16(configMap("a"), unicode.LittleEndian, unicode.UseBOM))
	f.Fuzz(func(t *testing.T, text string) {
		objects, err := manifest.Parse("fuzz", []byte(text))
		if err == nil {
			again, err := manifest.Parse("fuzz", must(json.Marshal(contents(objects))))
			if err != nil && !strings.Contains(err.Error(), "limit") || err == nil && len(again) != len(objects) {
				t.Errorf("%d objects, written as JSON, give %d: %v", len(objects), len(again), err)
			}
		}
		if err == nil {
			err = manifest.Validate(objects, nil, nil)
		}
		if err != nil && (!strings.HasPrefix(err.Error(), "fuzz") || strings.ContainsAny(err.Error(), "\x1b\r\u202e")) {
			t.Errorf("the error names no file, or could steer a terminal: %q", err)
		}
	})
}
