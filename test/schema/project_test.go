package schema

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"

	"github.com/racer/racer/internal/input/projectfile"
)

func TestTheSchemaOfAProjectJudgesAsItsReaderDoes(t *testing.T) {
	schema, dir := must(jsonschema.NewCompiler().Compile("../../schema/project.v1.json")), t.TempDir()
	for keys, valid := range map[string]bool{
		"main: cmd\ninstall: [chart]\nhelm: {values: [a.yaml], set: [a=b]}\ndeployment: a\ncontainer: b": true,
		"command: python3 op.py\nargs: [-v]\nenv: {A: b}\nsamples: [a.yaml]\ngiven: [b.yaml]":            true,
		"steps: [{name: a, target: {kind: A, name: a}, patch: {spec: {}}}, {name: b, create: b.yaml}]":   true,
		"steps: [{name: a, sample: a.yaml, delete: {kind: Pod, name: a}}]":                               true,
		"exec: [{match: status, stdout: up, exitCode: 1}]\nfaults: false\ntimeout: 2m":                   true,

		"main: cmd\ncommand: a":                   false,
		"helm: {set: [a]}":                        false,
		"install: chart":                          false,
		"sample: [a.yaml]":                        false,
		"steps: [{name: a, patch: {}}]":           false,
		"steps: [{create: a.yaml}]":               false,
		"steps: [{name: a, delete: {kind: Pod}}]": false,
		"exec: [{exitCode: 256}]":                 false,
	} {
		text := []byte("version: 1\n" + keys)
		if err := os.WriteFile(filepath.Join(dir, "racer.yaml"), text, 0o600); err != nil {
			t.Fatal(err)
		}
		_, read := projectfile.Load(dir)
		judged := schema.Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(must(yaml.YAMLToJSON(text))))))
		if (read == nil) != valid || (judged == nil) != valid {
			t.Errorf("%s: the reader says %v, and the schema %v", keys, read, judged)
		}
	}
}
