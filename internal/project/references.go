package project

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/racer/racer/internal/kube"
)

// reference is a string in an object that may be the name of another.
type reference struct {
	// field is its last two keys, joined and in lower case.
	field, name string
	// kind and namespace are those beside it, if any.
	kind, namespace string
}

func referencesIn(o *kube.Object) (found []reference) {
	walk(o.Object, &structure{}, func(at fieldPath, value any, _ *structure) bool {
		add := func(keys []string, value any, beside map[string]any) {
			if name, ok := value.(string); ok {
				r := reference{field: strings.ToLower(strings.Join(keys[max(len(keys)-2, 0):], "")), name: name}
				r.namespace, _ = beside["namespace"].(string)
				if keys[len(keys)-1] == "name" {
					r.kind, _ = beside["kind"].(string)
				}
				found = append(found, r)
			}
		}
		switch value := value.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				add(append(at.keys(), key), value[key], value)
			}
		case []any:
			for _, item := range value {
				add(at.keys(), item, nil)
			}
		}
		return true
	})
	return found
}

// namesIn returns the names that the samples give to objects of a kind, or else the usual one.
func namesIn(group []*sample, kind string, field *regexp.Regexp, usual string) (names []string) {
	for _, one := range group {
		for _, r := range referencesIn(one.Unstructured) {
			if (r.kind == kind || field.MatchString(r.field)) && len(validation.IsDNS1123Subdomain(r.name)) == 0 && !slices.Contains(names, r.name) {
				names = append(names, r.name)
			}
		}
	}
	if len(names) == 0 {
		return []string{usual}
	}
	return names
}

var word = regexp.MustCompile(`[A-Z]+[^A-Z]*`)

// wordsFor returns what a field for that kind may be named after. A project's kinds share their first words,
// but customConfig or pvcName can mean only one built-in kind.
func wordsFor(kind string, ownKind bool) []string {
	words, initials := word.FindAllString(kind, -1), ""
	for i, one := range words {
		words[i] = strings.ToLower(one)
		initials += words[i][:1]
	}
	switch {
	case ownKind:
		return words[max(len(words)-1, 0):]
	case len(initials) > 2:
		return append(words, initials)
	}
	return words
}

// leadsTo goes by the field's name, such as templateRef.name for a SandboxTemplate, since a name alone is often shared.
func (r reference) leadsTo(to, from *kube.Object, ownKind bool) bool {
	if r.name != to.GetName() || to.GetNamespace() != "" && from.GetNamespace() != "" && to.GetNamespace() != cmp.Or(r.namespace, from.GetNamespace()) {
		return false
	}
	if r.kind != "" {
		return r.kind == to.GetKind()
	}
	return slices.ContainsFunc(wordsFor(to.GetKind(), ownKind), func(word string) bool { return strings.Contains(r.field, word) }) ||
		ownKind && strings.HasSuffix(strings.TrimSuffix(r.field, "name"), "ref") && !strings.Contains(r.field, "secret") && !strings.Contains(r.field, "configmap")
}

// group returns the samples that one refers to, through any number of others, and then itself.
func (s *shelf) group(root *sample, usable []*sample) []*sample {
	var ordered []*sample
	seen := map[kube.Ref]bool{}
	var add func(*sample)
	add = func(one *sample) {
		if seen[one.ref()] {
			return
		}
		seen[one.ref()] = true
		for _, r := range referencesIn(one.Unstructured) {
			meant := filter(usable, func(to *sample) bool {
				return to.ref() != one.ref() && r.leadsTo(to.Unstructured, one.Unstructured, true)
			})
			if len(meant) > 0 {
				add(nearest(one, meant))
			}
		}
		ordered = append(ordered, one)
	}
	add(root)
	return ordered
}

func nearest(from *sample, among []*sample) *sample {
	return narrow(among,
		func(to *sample) bool { return to.file == from.file },
		func(to *sample) bool { return path.Dir(to.file) == path.Dir(from.file) },
	)[0]
}

// needs returns the objects of built-in kinds beside a sample that it names, and the ConfigMaps and Secrets in its own file.
// Of a file that racer.yaml names, it needs all.
func (s *shelf) needs(one *sample) (needed []*sample) {
	var beside []*sample
	for _, other := range s.others {
		if path.Dir(other.file) == path.Dir(one.file) || other.source <= samplesFolder {
			placed := *other
			placed.Unstructured = kube.WithoutServerFields(other.Unstructured)
			s.place(placed.Object, cmp.Or(one.GetNamespace(), s.namespaceFor(one.kind())))
			beside = append(beside, &placed)
		}
	}
	references := append(referencesIn(one.Unstructured), reference{name: one.GetNamespace(), kind: kube.NamespaceKind.Kind})
	for _, r := range references {
		if meant := filter(beside, func(to *sample) bool { return r.leadsTo(to.Unstructured, one.Unstructured, false) }); len(meant) > 0 {
			needed = append(needed, nearest(one, meant))
		}
	}
	return append(needed, filter(beside, func(to *sample) bool {
		return to.file == one.file && (one.source == namedFile || to.kind() == kube.ConfigMapKind || to.kind() == kube.SecretKind)
	})...)
}
