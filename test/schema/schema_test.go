// Package schema tests the JSON Schema of scenario files with a real validator.
package schema

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"
)

const (
	schemaPath = "../../schema/scenario.v1.json"
	testdata   = "../../internal/input/scenariofile/testdata/"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestTheSchemaJudgesAsTheReaderDoes(t *testing.T) {
	schema := must(jsonschema.NewCompiler().Compile(schemaPath))
	validate := func(text []byte) error {
		return schema.Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(must(yaml.YAMLToJSON(text))))))
	}
	valid := 0
	for _, path := range append(must(filepath.Glob("../../examples/*/*.yaml")), testdata+"v1/everything.yaml") {
		if text := must(os.ReadFile(path)); bytes.Contains(text, []byte(filepath.Base(schemaPath))) {
			valid++
			if err := validate(text); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
	if valid < 2 {
		t.Error("no example names the schema")
	}
	var mistakes []struct {
		Text         string
		BeyondSchema bool
	}
	if err := yaml.Unmarshal(must(os.ReadFile(testdata+"mistakes.yaml")), &mistakes); err != nil || len(mistakes) == 0 {
		t.Fatalf("no mistakes were read: %v", err)
	}
	for _, m := range mistakes {
		if !m.BeyondSchema && validate([]byte(m.Text)) == nil {
			t.Errorf("the schema accepts %q", m.Text)
		}
	}
}
