package projectfile

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/racer/racer/internal/input/form"
	"github.com/racer/racer/internal/input/scenariofile"
)

type published struct {
	Properties map[string]json.RawMessage
	Defs       map[string]json.RawMessage `json:"$defs"`
}

func decode[T any](t *testing.T, data []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func schema(t *testing.T, name string) published {
	t.Helper()
	data, err := os.ReadFile("../../../schema/" + name)
	if err != nil {
		t.Fatal(err)
	}
	root := decode[published](t, data)
	root.Defs["file"] = data
	return root
}

func TestTheSchemaHasEveryKey(t *testing.T) {
	own := map[string]any{"file": File{}, "helm": Helm{}, "step": Step{}, "target": Target{}, "exec": Exec{}, "http": HTTP{}, "standIn": StandIn{}}
	scenario := schema(t, "scenario.v1.json")
	for name, definition := range schema(t, "project.v1.json").Defs {
		if own[name] == nil {
			if !reflect.DeepEqual(decode[any](t, definition), decode[any](t, scenario.Defs[name])) {
				t.Errorf("%s is not as in scenario.v1.json", name)
			}
			continue
		}
		got, want := slices.Sorted(maps.Keys(decode[published](t, definition).Properties)), slices.Sorted(maps.Keys(form.KeysOf(reflect.TypeOf(own[name]))))
		if !slices.Equal(got, want) {
			t.Errorf("%s: the schema has %v, and the reader %v", name, got, want)
		}
	}
}

func TestRunKnowsAProjectsFile(t *testing.T) {
	keys := form.KeysOf(reflect.TypeFor[File]())
	for key := range form.KeysOf(reflect.TypeFor[scenariofile.File]()) {
		delete(keys, key)
	}
	if got := slices.Sorted(maps.Keys(keys)); !slices.Equal(got, scenariofile.ProjectKeys) {
		t.Errorf("only a project's file has %v, and ProjectKeys are %v", got, scenariofile.ProjectKeys)
	}
	path := filepath.Join(t.TempDir(), scenariofile.ProjectFile)
	if err := os.WriteFile(path, []byte("version: 1\ngiven: [a.yaml]"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := scenariofile.Load(path); err == nil || !strings.Contains(err.Error(), "racer check") {
		t.Errorf("got %v", err)
	}
	if found, err := scenariofile.InFolder(filepath.Dir(path)); err == nil {
		t.Errorf("took %v for scenarios", found)
	}
}
