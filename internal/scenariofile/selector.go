package scenariofile

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
)

// ParseSelector reads a selector as a flag has it: a label selector such as
// app=demo, or KIND, KIND/NAME or KIND/NAMESPACE/NAME.
func ParseSelector(text string) (Selector, error) {
	if strings.ContainsAny(text, "=!(") {
		return Selector{Labels: text}, nil
	}
	parts := strings.Split(text, "/")
	if len(parts) > 3 || slices.Contains(parts, "") {
		return Selector{}, errors.New("want labels such as app=demo, or KIND, KIND/NAME or KIND/NAMESPACE/NAME")
	}
	selector := Selector{Kind: parts[0]}
	if selector.Kind == "*" {
		selector.Kind = ""
	}
	if len(parts) > 1 {
		selector.Name = parts[len(parts)-1]
	}
	if len(parts) > 2 {
		selector.Namespace = parts[1]
	}
	return selector, nil
}

func (f *File) addSelectors(s *Scenario) error {
	kinds := s.knownKinds()
	for _, group := range []struct {
		key  string
		from []Selector
		into *[]harness.Selector
	}{
		{"subjectOnly", f.SubjectOnly, &s.SubjectOnly}, {"ignore", f.Ignore, &s.Ignore},
		{"protect", f.Protect, &s.Protect}, {"own", f.Own, &s.Own},
	} {
		for i, selector := range group.from {
			if err := selector.check(kinds, group.key != "own"); err != nil {
				return f.errorf(place{group.key}.index(i), "%w", err)
			}
			*group.into = append(*group.into, harness.Selector(selector))
		}
	}
	if !f.RaceHelmRecords {
		s.Ignore = append(s.Ignore, helmRecords...)
	}
	for i, allowance := range f.Allow {
		at := place{"allow"}.index(i)
		if strings.TrimSpace(allowance.Reason) == "" {
			return f.errorf(at, `"reason" is missing; the report shows it`)
		}
		if err := allowance.Objects.check(kinds, false); err != nil {
			return f.errorf(at.key("objects"), "%w", err)
		}
		s.Allow = append(s.Allow, harness.Allowance{Kind: allowance.Kind, On: harness.Selector(allowance.Objects), Reason: allowance.Reason})
	}
	return nil
}

func (s Selector) check(kinds []schema.GroupKind, takesFields bool) error {
	if s.Kind != "" {
		if err := checkKind(schema.ParseGroupKind(s.Kind), kinds); err != nil {
			return err
		}
	}
	for _, pattern := range []string{s.Namespace, s.Name} {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("%q: %w", pattern, err)
		}
	}
	if _, err := labels.Parse(s.Labels); err != nil {
		return fmt.Errorf("labels %q: %w", s.Labels, err)
	}
	if len(s.Fields) > 0 && !takesFields {
		return errors.New(`it picks whole objects, so it takes no "fields"`)
	}
	for _, field := range s.Fields {
		if _, err := fieldpath.Parse(field); err != nil {
			return err
		}
	}
	return nil
}

// checkKind refuses a misspelt kind, which would pick nothing and so protect nothing.
// A group that is not known may be one whose CRD a command installs.
func checkKind(kind schema.GroupKind, known []schema.GroupKind) error {
	var names []string
	for _, other := range known {
		if kind.Group == "" || kind.Group == other.Group {
			names = append(names, other.Kind)
		}
	}
	if len(names) == 0 || slices.Contains(names, kind.Kind) {
		return nil
	}
	slices.Sort(names)
	if meant, ok := nearest(kind.Kind, names); ok {
		return fmt.Errorf("unknown kind %q; did you mean %q?", kind, meant)
	}
	return fmt.Errorf("unknown kind %q; for a custom resource, give its CRD or write Kind.group", kind)
}

// knownKinds returns the built-in kinds and those of the given CRDs.
func (s *Scenario) knownKinds() []schema.GroupKind {
	kinds := []schema.GroupKind{kube.CRDKind}
	for gvk := range scheme.Scheme.AllKnownTypes() {
		kinds = append(kinds, gvk.GroupKind())
	}
	for _, o := range s.given {
		if isCRD(o) {
			group, _, _ := unstructured.NestedString(o.Object, "spec", "group")
			kind, _, _ := unstructured.NestedString(o.Object, "spec", "names", "kind")
			kinds = append(kinds, schema.GroupKind{Group: group, Kind: kind})
		}
	}
	return kinds
}
