package kinds

import (
	"reflect"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
)

// Default fills in the empty fields of a typed object as a real server does
// whenever it decodes one. It shares no memory between objects.
func Default(object runtime.Object) {
	value := reflect.ValueOf(object).Elem()
	defaulterOf(value.Type()).apply(value)
}

// A defaulter fills in one struct type. It visits only the fields that lead to a default, since it runs on every write.
type defaulter struct {
	constants []constant
	// dependent runs after the constants, and before the children.
	dependent func(reflect.Value)
	children  []child
}

type constant struct {
	index int
	value reflect.Value
}

type child struct {
	index int
	*defaulter
}

var defaulters sync.Map // by reflect.Type

// defaulterOf returns nil for a type with no default anywhere in it.
func defaulterOf(t reflect.Type) *defaulter {
	if known, ok := defaulters.Load(t); ok {
		return known.(*defaulter)
	}
	built := map[reflect.Type]*defaulter{}
	d := newDefaulter(t, built)
	for t, d := range built {
		defaulters.Store(t, d)
	}
	return d
}

// newDefaulter notes in begun each type that it starts on, since a type may contain itself, as a Workload's templates do from v0.37.
func newDefaulter(t reflect.Type, begun map[reflect.Type]*defaulter) *defaulter {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if d, ok := begun[t]; ok {
		return d
	}
	name := TypeName(t)
	if name == "" || t.Kind() != reflect.Struct {
		return nil
	}
	d := &defaulter{dependent: dependentDefaults[t]}
	begun[t] = d
	for i := range t.NumField() {
		f := t.Field(i)
		if encoded, ok := Learnt().Defaults[name][JSONName(f)]; ok {
			value := reflect.New(f.Type)
			mustDecode(encoded, value.Interface())
			d.constants = append(d.constants, constant{i, value.Elem()})
		}
		if below := newDefaulter(f.Type, begun); below != nil {
			d.children = append(d.children, child{i, below})
		}
	}
	if d.constants == nil && d.dependent == nil && d.children == nil {
		begun[t] = nil
	}
	return begun[t]
}

func (d *defaulter) apply(value reflect.Value) {
	switch {
	case d == nil:
	case value.Kind() == reflect.Pointer:
		if !value.IsNil() {
			d.apply(value.Elem())
		}
	case value.Kind() == reflect.Slice:
		for i := range value.Len() {
			d.apply(value.Index(i))
		}
	default:
		d.applyToStruct(value)
	}
}

func (d *defaulter) applyToStruct(value reflect.Value) {
	for _, c := range d.constants {
		if f := value.Field(c.index); IsEmpty(f) {
			copyValue(f, c.value)
		}
	}
	if d.dependent != nil {
		d.dependent(value)
	}
	for _, c := range d.children {
		c.apply(value.Field(c.index))
	}
}

// IsEmpty reports whether a field has no value. A server stores an empty list or map as an absent one.
func IsEmpty(value reflect.Value) bool {
	if value.Kind() == reflect.Slice || value.Kind() == reflect.Map {
		return value.Len() == 0
	}
	return value.IsZero()
}

// copyValue makes a deep copy of a default. None of them holds a map or a private field.
func copyValue(to, from reflect.Value) {
	switch {
	case from.IsZero():
	case from.Kind() == reflect.Pointer:
		to.Set(reflect.New(from.Type().Elem()))
		copyValue(to.Elem(), from.Elem())
	case from.Kind() == reflect.Slice:
		to.Set(reflect.MakeSlice(from.Type(), from.Len(), from.Len()))
		for i := range from.Len() {
			copyValue(to.Index(i), from.Index(i))
		}
	case from.Kind() == reflect.Struct:
		for i := range from.NumField() {
			copyValue(to.Field(i), from.Field(i))
		}
	default:
		to.Set(from)
	}
}
