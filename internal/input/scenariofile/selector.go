package scenariofile

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/input/manifest"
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

func (f *File) addSelectors(s *Scenario, kinds manifest.Kinds) error {
	spell := func(typed string) (string, error) {
		kind, err := kinds.Resolve(schema.ParseGroupKind(typed))
		if err != nil && len(f.Setup) > 0 {
			// The set-up may install its CRD, so only the server can tell.
			return typed, nil //nolint:nilerr // The search refuses a kind that is still unknown then.
		}
		return kind.String(), err
	}
	for _, group := range []struct {
		key       string
		selectors *[]Selector
	}{
		{"subjectOnly", &s.File.SubjectOnly}, {"ignore", &s.File.Ignore}, {"protect", &s.File.Protect}, {"own", &s.File.Own},
	} {
		*group.selectors = slices.Clone(*group.selectors)
		for i := range *group.selectors {
			if err := (*group.selectors)[i].resolve(spell, group.key != "own"); err != nil {
				return f.errorf(place{group.key}.Index(i), "%w", err)
			}
		}
	}
	s.File.Allow = slices.Clone(f.Allow)
	for i := range s.File.Allow {
		at, allowance := place{"allow"}.Index(i), &s.File.Allow[i]
		if strings.TrimSpace(allowance.Reason) == "" {
			return f.errorf(at, `"reason" is missing; the report shows it`)
		}
		if err := allowance.Objects.resolve(spell, false); err != nil {
			return f.errorf(at.Key("objects"), "%w", err)
		}
	}
	return nil
}

// resolve checks the selector, and spells its kind as manifests do.
func (s *Selector) resolve(spell func(kind string) (string, error), takesFields bool) (err error) {
	if s.Kind != "" {
		if s.Kind, err = spell(s.Kind); err != nil {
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
