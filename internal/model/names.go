package model

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/racer/racer/internal/kube"
)

// Names gives generated names a form that is the same in every run: the second
// name made from the prefix "web-" is "web-*2".
type Names struct {
	patterns []NamePattern
	stable   map[kube.Ref]kube.Ref
	real     map[kube.Ref]kube.Ref
	// longestFirst orders the real names, since a child's may begin with its owner's. It is replaced, never changed.
	longestFirst []kube.Ref
	// members counts the names in each family.
	members map[kube.Ref]int
}

// NamePattern describes names that the subject makes up by itself.
type NamePattern struct {
	// Prefix holds the part of the name that does not vary.
	Prefix kube.Ref
	// Except lists names with that prefix which are the same in every run.
	Except []string
}

// Matches reports whether the name is one of the made-up ones.
func (p NamePattern) Matches(ref kube.Ref) bool {
	return kube.KindOf(ref) == kube.KindOf(p.Prefix) && ref.Namespace == p.Prefix.Namespace && ref.Name != "" &&
		strings.HasPrefix(ref.Name, p.Prefix.Name) && !slices.Contains(p.Except, ref.Name)
}

// Family returns the ref without the number of a generated name, and whether it is one.
func Family(ref kube.Ref) (kube.Ref, bool) {
	prefix, _, generated := strings.Cut(ref.Name, "*")
	if generated {
		ref.Name = prefix + "*"
	}
	return ref, generated
}

// Stable returns the stable form of a name that a call mentions.
func (h *History) Stable(ref kube.Ref) kube.Ref {
	if _, ok := h.Names.stable[ref]; !ok && h.Start.Objects[ref] == nil {
		for _, pattern := range h.Names.patterns {
			if pattern.Matches(ref) {
				return h.Names.Generated(ref, pattern.Prefix.Name)
			}
		}
		if timeless := MaskClock(ref.Name); timeless != ref.Name && !h.Knows(ref) {
			return h.Names.Generated(ref, timeless)
		}
	}
	return h.Names.Known(ref)
}

// FromClock reports whether the stable name stands for one made from the time of day.
func FromClock(ref kube.Ref) bool { return strings.Contains(ref.Name, maskedTime) }

// Any reports whether a name has been generated.
func (n *Names) Any() bool { return len(n.stable) > 0 }

// Known returns the stable form of a name that has been met.
func (n *Names) Known(ref kube.Ref) kube.Ref {
	if stable, ok := n.stable[ref]; ok {
		return stable
	}
	ref.Namespace = n.namespace(n.stable, ref.Namespace)
	return ref
}

// Generated records that the name was made from the prefix, and returns its stable form.
func (n *Names) Generated(ref kube.Ref, prefix string) kube.Ref {
	stable := n.Known(ref)
	stable.Name = prefix + "*"
	stable.Name += strconv.Itoa(n.members[stable] + 1)
	n.Add(ref, stable)
	return stable
}

// Real returns the name that the server knows.
func (n *Names) Real(stable kube.Ref) kube.Ref {
	if ref, ok := n.real[stable]; ok {
		return ref
	}
	stable.Namespace = n.namespace(n.real, stable.Namespace)
	return stable
}

func (n *Names) namespace(table map[kube.Ref]kube.Ref, name string) string {
	if other, ok := table[kube.Ref{Kind: kube.NamespaceKind.Kind, Name: name}]; ok {
		return other.Name
	}
	return name
}

// Replace rewrites the generated names within a text, to their stable form or to their family's.
func (n *Names) Replace(text string, toFamily bool) string {
	for _, ref := range n.longestFirst {
		stable := n.stable[ref]
		if toFamily {
			stable, _ = Family(stable)
		}
		text = strings.ReplaceAll(text, ref.Name, stable.Name)
	}
	return text
}

// LearnNames compares two runs of one schedule and returns the patterns of the names that differ.
func LearnNames(a, b *History) []NamePattern {
	inA, inB := a.namesCalled(), b.namesCalled()
	onlyB := slices.DeleteFunc(slices.Clone(inB), func(ref kube.Ref) bool { return slices.Contains(inA, ref) })
	var patterns []NamePattern
	for _, ref := range inA {
		if slices.Contains(inB, ref) {
			continue
		}
		i := slices.IndexFunc(onlyB, func(other kube.Ref) bool {
			return kube.KindOf(other) == kube.KindOf(ref) && other.Namespace == ref.Namespace
		})
		if i < 0 {
			continue
		}
		pattern := NamePattern{Prefix: ref}
		pattern.Prefix.Name = commonWords(ref.Name, onlyB[i].Name)
		onlyB = slices.Delete(onlyB, i, i+1)
		for _, both := range inA {
			if pattern.Matches(both) && slices.Contains(inB, both) {
				pattern.Except = append(pattern.Except, both.Name)
			}
		}
		if !slices.ContainsFunc(patterns, func(p NamePattern) bool { return p.Prefix == pattern.Prefix }) {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

// namesCalled returns the names outside the given objects that calls mention, in order of first use.
func (h *History) namesCalled() []kube.Ref {
	var refs []kube.Ref
	for _, step := range h.Steps {
		ref := step.Object
		if _, generated := Family(ref); ref.Name != "" && !generated && h.Start.Objects[ref] == nil && !slices.Contains(refs, ref) {
			refs = append(refs, ref)
		}
	}
	return refs
}

// commonWords returns the shared prefix up to a separator, since random parts can start alike by chance.
func commonWords(a, b string) string {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return a[:strings.LastIndexAny(a[:n], "-.:")+1]
}

// Restore rewrites the stable names within a text to the ones that the server knows.
func (n *Names) Restore(text string) string {
	// Backward, so that "web-*10" goes before "web-*1".
	for _, stable := range slices.Backward(kube.SortedRefs(n.real)) {
		text = strings.ReplaceAll(text, stable.Name, n.real[stable].Name)
	}
	return text
}

type encodedNames struct {
	Patterns []NamePattern
	Stable   [][2]kube.Ref
}

// GobEncode implements [encoding/gob.GobEncoder].
func (n Names) GobEncode() ([]byte, error) {
	encoded := encodedNames{Patterns: n.patterns}
	for real, stable := range n.stable {
		encoded.Stable = append(encoded.Stable, [2]kube.Ref{real, stable})
	}
	return json.Marshal(encoded)
}

// GobDecode implements [encoding/gob.GobDecoder].
func (n *Names) GobDecode(data []byte) error {
	var encoded encodedNames
	err := json.Unmarshal(data, &encoded)
	n.patterns = encoded.Patterns
	for _, pair := range encoded.Stable {
		n.Add(pair[0], pair[1])
	}
	return err
}

// Add records the stable form of a generated name.
func (n *Names) Add(real, stable kube.Ref) {
	if n.stable == nil {
		n.stable, n.real, n.members = map[kube.Ref]kube.Ref{}, map[kube.Ref]kube.Ref{}, map[kube.Ref]int{}
	}
	family, _ := Family(stable)
	n.stable[real], n.real[stable] = stable, real
	n.members[family]++
	at, _ := slices.BinarySearchFunc(n.longestFirst, real, func(a, b kube.Ref) int { return cmp.Or(len(b.Name)-len(a.Name), kube.CompareRefs(a, b)) })
	n.longestFirst = slices.Insert(slices.Clip(n.longestFirst), at, real)
}
