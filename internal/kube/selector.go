package kube

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/internal/fieldpath"
)

// Selector picks objects and, if it has Fields, only those fields of them.
type Selector struct {
	// Kind is as the user spelt it, and Kinds is what the server takes that for.
	Kind  string
	Kinds []schema.GroupKind
	// Namespace and Name are shell patterns.
	Namespace, Name string
	Labels          labels.Selector
	Fields          []fieldpath.Path
}

// Matches reports whether the selector picks the object, whatever its Fields.
// An absent object has no labels.
func (s Selector) Matches(ref Ref, o *Object) bool {
	if s.Kind != "" && s.Kind != ref.Kind && s.Kind != KindOf(ref).String() && !slices.Contains(s.Kinds, KindOf(ref)) {
		return false
	}
	if !matchesPattern(s.Namespace, ref.Namespace) || !matchesPattern(s.Name, ref.Name) {
		return false
	}
	return s.Labels == nil || o != nil && s.Labels.Matches(labels.Set(o.GetLabels()))
}

func matchesPattern(pattern, name string) bool {
	matched, _ := path.Match(pattern, name)
	return pattern == "" || matched
}

// Selectors picks what any of its members picks.
type Selectors []Selector

// Whole reports whether all of the object is picked.
func (all Selectors) Whole(ref Ref, o *Object) bool {
	return slices.ContainsFunc(all, func(s Selector) bool { return len(s.Fields) == 0 && s.Matches(ref, o) })
}

// Field reports whether the field of the object is picked.
func (all Selectors) Field(ref Ref, o *Object, field fieldpath.Path) bool {
	return slices.ContainsFunc(all, func(s Selector) bool {
		return (len(s.Fields) == 0 || slices.ContainsFunc(s.Fields, field.Under)) && s.Matches(ref, o)
	})
}

// AnyPart reports whether the object or any field of it is picked.
func (all Selectors) AnyPart(ref Ref, o *Object) bool {
	return slices.ContainsFunc(all, func(s Selector) bool { return s.Matches(ref, o) })
}

// String returns the form "ConfigMap default/web app=demo", with the parts that are set.
func (s Selector) String() string {
	words := []string{cmp.Or(s.Kind, "*"), strings.TrimPrefix(s.Namespace+"/"+cmp.Or(s.Name, "*"), "/")}
	if s.Labels != nil {
		words = append(words, s.Labels.String())
	}
	return strconv.Quote(strings.Join(words, " "))
}
