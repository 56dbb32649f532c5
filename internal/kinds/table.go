// Package kinds knows what a real API server does with the common built-in
// kinds: which defaults it fills in, and which fields it refuses to change.
//
// Kubernetes' own code for that cannot be imported. So whatever is a plain fact
// is learnt from a real server into learnt.json, and whatever depends on other
// fields is written here. `make kinds` checks both against a real server.
package kinds

import (
	_ "embed"
	"encoding/json"
	"reflect"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Table is what was learnt from a real server.
type Table struct {
	// Defaults holds the value that an empty field always gets, by TypeName and then by the field's name in JSON.
	Defaults map[string]map[string]json.RawMessage `json:"defaults"`
	// Immutable holds the rules of each kind, which is written "Kind" or "Kind.group", by path.
	Immutable map[string]map[string]Rule `json:"immutable"`
}

// A Rule says that an update cannot change a field, and how the server refuses one that does.
type Rule struct {
	// OnceSet means that the field may be given a value while it has none.
	OnceSet bool `json:"onceSet,omitempty"`
	// Blames is the field that the refusal names.
	Blames string          `json:"blames"`
	Reason field.ErrorType `json:"reason"`
	Detail string          `json:"detail"`
}

//go:embed learnt.json
var learntJSON []byte

// Learnt returns the table. It must not be changed.
var Learnt = sync.OnceValue(func() (table Table) {
	mustDecode(learntJSON, &table)
	return table
})

// mustDecode is for the embedded table, all of which a test decodes.
func mustDecode(data []byte, into any) {
	if err := json.Unmarshal(data, into); err != nil {
		panic("kinds: learnt.json: " + err.Error())
	}
}

const apiPackages = "k8s.io/api/"

// TypeName names a type of k8s.io/api as the table does, such as "core/v1.PodSpec". It is "" for any other type.
func TypeName(t reflect.Type) string {
	group, ok := strings.CutPrefix(t.PkgPath(), apiPackages)
	if !ok {
		return ""
	}
	return group + "." + t.Name()
}

// JSONName returns a field's name in JSON, or "" if its own fields stand in its place.
func JSONName(f reflect.StructField) string {
	name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
	return name
}
