package conformance

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/racer/racer/internal/kinds"
)

var learn = flag.Bool("learn", false, "rewrite the table of package kinds from the real server")

const tableFile = "../../internal/kinds/learnt.json"

// TestDefaultsAndImmutableFields learns the table afresh, and compares the fake with the real server in every experiment.
func TestDefaultsAndImmutableFields(t *testing.T) {
	servers := startPair(t)
	l := lessons{t: t, defaults: map[typeField]sets.Set[string]{}, rules: map[string]map[string]kinds.Rule{}, filled: sets.New[typeField](), keptEmpty: sets.New[typeField]()}
	compared := 0
	for _, s := range readSpecimens(t, servers.real) {
		servers.reset()
		stored, experiments := s.run(servers.real)
		l.fromCreate(s.sample, stored)
		for _, e := range experiments {
			l.fromCreate(e.sent, e.created)
			l.fromUpdate(s.kind.GroupKind().String(), stored.Body, e)
		}
		if !*learn {
			compared += compareExperiments(t, s, stored, experiments, servers.fake)
		}
	}
	table, err := json.MarshalIndent(l.table(), "", "  ")
	check(t, err)
	table = append(table, '\n')
	if *learn {
		check(t, os.WriteFile(tableFile, table, 0o644))
		return
	}
	t.Logf("compared %d replies", compared)
	kept, err := os.ReadFile(tableFile)
	check(t, err)
	if diff := cmp.Diff(string(table), string(kept)); diff != "" {
		t.Errorf("the table is not what this server teaches; `make kinds TESTFLAGS=-learn` rewrites it (-real +table):\n%s", diff)
	}
}

func compareExperiments(t *testing.T, s specimen, stored reply, experiments []experiment, fake *server) (compared int) {
	same := func(what string, want, got reply) {
		compared++
		if metadata, ok := got.Body["metadata"].(object); ok && s.kind.Kind == "HorizontalPodAutoscaler" && at(want.Body, "metadata", "generation") == nil {
			delete(metadata, "generation") // Only newer releases count it. TestRulesOfEachKind has that rule.
		}
		// The fake gives one reason to refuse, where a real server may add others.
		if faults := faultsOf(got); got.Code == want.Code && len(faults) > 0 && faultsOf(want).IsSuperset(faults) {
			return
		}
		if diff := cmp.Diff(masker{}.mask(want), masker{}.mask(got)); diff != "" {
			t.Errorf("%s %v: %s %s\n%s", s.kind.Kind, s.sample["spec"], what, diffHeading, diff)
		}
	}
	storedByFake, onFake := s.run(fake)
	same("create", stored, storedByFake)
	for i, e := range experiments {
		what := fmt.Sprint(strings.Join(e.path, "."), " = ", e.value)
		if e.created.Code == http.StatusCreated && e.value != nil && e.value != false && at(e.created.Body, e.path...) == nil {
			continue // An accepted difference: the field's feature gate is off.
		}
		if e.created.Code == http.StatusCreated {
			same("create with "+what, e.created, onFake[i].created)
		}
		if e.updated.Code == http.StatusOK || e.showsImmutable() {
			same("update with "+what, e.updated, onFake[i].updated)
		}
	}
	return compared
}

func faultsOf(r reply) sets.Set[string] {
	faults := sets.New[string]()
	for _, cause := range items(r.Body, "details", "causes") {
		faults.Insert(text(cause, "reason") + " " + text(cause, "field"))
	}
	return faults
}

// showsImmutable reports whether an update was refused for being a change, and not for its value.
func (e experiment) showsImmutable() bool {
	return e.updated.Code == http.StatusUnprocessableEntity && e.refusal() != nil
}

// refusal returns the cause that says so, or nil.
func (e experiment) refusal() any {
	for _, cause := range items(e.updated.Body, "details", "causes") {
		frozenSpec := text(cause, "field") == "spec" && text(cause, "reason") == string(field.ErrorTypeForbidden)
		if frozenSpec || e.created.Code == http.StatusCreated && saysImmutable(text(cause, "message")) {
			return cause
		}
	}
	return nil
}

// saysImmutable goes by wording, since a server has no code for it. A value that
// is valid on a new object can also be refused for not going with the defaults of the old one.
func saysImmutable(message string) bool {
	return slices.ContainsFunc([]string{"immutable", "not change", "not be changed", "updates to", "may not be updated", "previous value", "not be modified", "only deletion"}, func(words string) bool {
		return strings.Contains(message, words)
	})
}

type typeField struct{ typeName, field string }

// lessons gathers what the experiments show.
type lessons struct {
	t *testing.T
	// defaults holds each value that a field came back with after it was sent empty. "" stands for none.
	defaults map[typeField]sets.Set[string]
	rules    map[string]map[string]kinds.Rule
	// filled and keptEmpty are the fields, by kind and path, where an update that gave an empty one a value was taken or refused.
	filled, keptEmpty sets.Set[typeField]
}

func (l lessons) typed(o object) reflect.Value {
	o = merged(o)
	delete(o, "status")
	data, err := json.Marshal(o)
	check(l.t, err)
	decoded, err := runtime.Decode(scheme.Codecs.UniversalDeserializer(), data)
	check(l.t, err)
	return reflect.ValueOf(decoded)
}

func (l lessons) fromCreate(sent object, r reply) {
	if r.Code != http.StatusCreated {
		return
	}
	before, after := l.typed(sent).Elem(), l.typed(r.Body).Elem()
	l.observeFields(before, after, "Status")
}

func (l lessons) observe(sent, got reflect.Value) {
	switch {
	case got.Kind() == reflect.Pointer && got.IsNil():
	case got.Kind() == reflect.Pointer && sent.IsNil():
		l.observe(reflect.Zero(got.Type().Elem()), got.Elem())
	case got.Kind() == reflect.Pointer:
		l.observe(sent.Elem(), got.Elem())
	case got.Kind() == reflect.Slice:
		for i := range min(sent.Len(), got.Len()) {
			l.observe(sent.Index(i), got.Index(i))
		}
	case isAPIStruct(got.Type()):
		l.observeFields(sent, got, "")
	}
}

func isAPIStruct(t reflect.Type) bool { return t.Kind() == reflect.Struct && kinds.TypeName(t) != "" }

func (l lessons) observeFields(sent, got reflect.Value, except string) {
	for i := range got.NumField() {
		f := got.Type().Field(i)
		if f.Name == except || f.Name == "ObjectMeta" || f.Name == "TypeMeta" {
			continue
		}
		l.observe(sent.Field(i), got.Field(i))
		if isAPIStruct(f.Type) || !kinds.IsEmpty(sent.Field(i)) {
			continue
		}
		var value []byte
		if !kinds.IsEmpty(got.Field(i)) && !equality.Semantic.DeepEqual(got.Field(i).Interface(), sent.Field(i).Interface()) {
			var err error
			value, err = json.Marshal(got.Field(i).Interface())
			check(l.t, err)
		}
		key := typeField{kinds.TypeName(got.Type()), kinds.JSONName(f)}
		l.defaults[key] = l.defaults[key].Union(sets.New(string(value)))
	}
}

func (l lessons) fromUpdate(kind string, stored object, e experiment) {
	path := strings.Join(e.path, ".")
	if e.updated.Code == http.StatusOK && at(stored, e.path...) == nil && at(e.updated.Body, e.path...) != nil {
		l.filled.Insert(typeField{kind, path})
	}
	// To remove a field can change the default of another, so that shows nothing about this one.
	if !e.showsImmutable() || e.value == nil {
		return
	}
	if at(stored, e.path...) == nil {
		l.keptEmpty.Insert(typeField{kind, path})
	}
	cause := e.refusal()
	rule := kinds.Rule{Blames: text(cause, "field"), Reason: field.ErrorType(text(cause, "reason"))}
	// A message is "reason: detail" or "reason: value: detail", and may go on with a diff.
	message, _, _ := strings.Cut(text(cause, "message"), "\n")
	rule.Detail = message[strings.LastIndex(message, ": ")+2:]
	if l.rules[kind] == nil {
		l.rules[kind] = map[string]kinds.Rule{}
	}
	if _, known := l.rules[kind][path]; !known {
		l.rules[kind][path] = rule
	}
}

func (l lessons) table() kinds.Table {
	table := kinds.Table{Defaults: map[string]map[string]json.RawMessage{}, Immutable: l.rules}
	for key, values := range l.defaults {
		if len(values) > 1 || values.Has("") {
			continue
		}
		if table.Defaults[key.typeName] == nil {
			table.Defaults[key.typeName] = map[string]json.RawMessage{}
		}
		table.Defaults[key.typeName][key.field] = json.RawMessage(values.UnsortedList()[0])
	}
	for kind, rules := range l.rules {
		for path, rule := range rules {
			rule.OnceSet = l.filled.Has(typeField{kind, path}) && !l.keptEmpty.Has(typeField{kind, path})
			rules[path] = rule
		}
	}
	return table
}
