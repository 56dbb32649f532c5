package scenariofile

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/racer/racer/internal/input/form"
	"github.com/racer/racer/internal/terms"
)

const schemaPath = "../../../schema/scenario.v1.json"

func TestTheSchemaHasEveryKeyAndWord(t *testing.T) {
	type part struct {
		Properties map[string]json.RawMessage
		Enum       json.RawMessage
		Defs       map[string]part `json:"$defs"`
	}
	var root part
	if err := json.Unmarshal(must(os.ReadFile(schemaPath)), &root); err != nil {
		t.Fatal(err)
	}
	root.Defs["file"] = root
	for name, value := range map[string]any{"file": File{}, "move": Move{}, "target": Target{}, "selector": Selector{}, "allowance": Allowance{}} {
		got, want := slices.Sorted(maps.Keys(root.Defs[name].Properties)), slices.Sorted(maps.Keys(form.KeysOf(reflect.TypeOf(value))))
		if !slices.Equal(got, want) {
			t.Errorf("%s: the schema has %v, and the reader %v", name, got, want)
		}
	}
	for name, words := range map[string]any{"findingKind": terms.AllKinds(), "moveKind": terms.AllMoveKinds()} {
		if got, want := must(json.Marshal(root.Defs[name].Enum)), must(json.Marshal(words)); !bytes.Equal(got, want) {
			t.Errorf("%s: the schema has %s, and the reader %s", name, got, want)
		}
	}
}
