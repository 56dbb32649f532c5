package model

import (
	"maps"
	"slices"
	"sync"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/terms"
)

// Mask says what comparisons leave out. It is not changed once made.
type Mask struct {
	// Ignore is what the scenario leaves out.
	Ignore kube.Selectors
	// varying holds, by family, the fields that differ between runs of one schedule.
	varying map[kube.Ref][]variation
	// unstable holds the names that differ between runs of one schedule.
	unstable []NamePattern
	// learnt is another pointer after each lesson.
	learnt *byte
}

// Is reports whether two masks of one search are the same one.
func (m Mask) Is(other Mask) bool { return m.learnt == other.learnt }

// variation is a field whose value varies or, with keys set, a map or a list in which entries come and go.
type variation struct {
	path fieldpath.Path
	keys bool
	// steady holds the entries that were there in both runs, and so are judged as ever.
	steady map[fieldpath.Segment]bool
}

func (v variation) covers(path fieldpath.Path) bool {
	return path.Under(v.path) && (!v.keys || len(path) > len(v.path) && !v.steady[path[len(v.path)]])
}

func variationOf(d fieldpath.Difference, a, b fieldpath.Leaves) variation {
	if d.Before != "" && d.After != "" || len(d.Path) == 1 {
		return variation{path: d.Path}
	}
	v := variation{path: d.Path.Parent(), keys: true, steady: map[fieldpath.Segment]bool{}}
	if i := slices.IndexFunc(d.Path, func(s fieldpath.Segment) bool { return s.Type == fieldpath.Keyed }); i >= 0 {
		entry := d.Path[:i+1]
		key := entry.Child(entry.Last().Name).String()
		if a[key].Value != b[key].Value {
			v.path = entry.Parent()
		}
	}
	for name, leaf := range a {
		if _, both := b[name]; both && leaf.Path.Under(v.path) && len(leaf.Path) > len(v.path) {
			v.steady[leaf.Path[len(v.path)]] = true
		}
	}
	return v
}

// Varies is the value of a field that differs from run to run.
const Varies = `"<varies>"`

// Learn returns the mask widened by what differs between two runs of one schedule.
func (m Mask) Learn(a, b *History) Mask {
	m.varying, m.learnt = maps.Clone(m.varying), new(byte)
	if m.varying == nil {
		m.varying = map[kube.Ref][]variation{}
	}
	m.unstable = append(slices.Clip(m.unstable), LearnNames(a, b)...)
	cutOff := a.cutOff() || b.cutOff()
	for _, ref := range a.Changed() {
		statesA, statesB := a.States(ref), b.States(ref)
		family, _ := Family(ref)
		endA, endB := Content(a.Current(ref), a.StableText), Content(b.Current(ref), b.StableText)
		// From the end, so that an extra write early in one run does not shift the rest.
		for i := 1; i <= min(len(statesA), len(statesB)); i++ {
			inA, inB := statesA[len(statesA)-i], statesB[len(statesB)-i]
			if inA == nil || inB == nil || i > 1 && len(statesA) != len(statesB) {
				continue
			}
			leavesA, leavesB := Content(inA, a.StableText), Content(inB, b.StableText)
			for _, d := range fieldpath.Diff(leavesA, leavesB) {
				// Two writers that swap places give other values on the way, and the same in the end.
				settles := endA[d.Name].Value != "" && endA[d.Name].Value == endB[d.Name].Value
				// Runs that go round a cycle can be cut off at different points of it.
				if !settles && !m.Varying(ref, d.Path) && (!cutOff || !b.held(ref, d.Name, d.Before) || !a.held(ref, d.Name, d.After)) {
					m.varying[family] = append(slices.Clip(m.varying[family]), variationOf(d, leavesA, leavesB))
				}
			}
		}
	}
	return m
}

func (h *History) cutOff() bool { return h.Ending == Looped || h.Ending == Unsettled }

// held reports whether a change left the field with that value.
func (h *History) held(ref kube.Ref, field, value string) bool {
	return slices.ContainsFunc(h.States(ref), func(o *kube.Object) bool { return o != nil && Content(o, h.StableText)[field].Value == value })
}

// Varying reports whether the field differs from run to run by itself.
func (m Mask) Varying(ref kube.Ref, path fieldpath.Path) bool {
	family, _ := Family(ref)
	return slices.ContainsFunc(m.varying[family], func(v variation) bool { return v.covers(path) })
}

// HasVarying reports whether any field of the object does.
func (m Mask) HasVarying(ref kube.Ref) bool {
	family, _ := Family(ref)
	return len(m.varying[family]) > 0
}

// Masked names what differs from run to run by itself, and is therefore not compared.
func (m Mask) Masked() []string {
	var names []string
	for _, family := range kube.SortedRefs(m.varying) {
		for _, v := range m.varying[family] {
			name := family.String() + " " + v.path.String()
			if v.keys {
				name += " (some entries)"
			}
			names = append(names, name)
		}
	}
	for _, pattern := range m.unstable {
		names = append(names, pattern.Prefix.String()+"* (its name)")
	}
	return names
}

// States returns what the name held after each change to it.
func (h *History) States(ref kube.Ref) []*kube.Object {
	var states []*kube.Object
	for _, step := range h.Steps {
		if change := step.ChangeOf(ref); change != nil {
			states = append(states, change.After)
		}
	}
	return states
}

// Masked is a finished history seen through a mask. It is safe for concurrent use.
type Masked struct {
	*History
	Mask Mask

	mu     sync.Mutex
	leaves map[*kube.Object]fieldpath.Leaves
}

// Through returns the history as the mask shows it.
func (h *History) Through(mask Mask) *Masked { return &Masked{History: h, Mask: mask} }

// Ignores reports whether the object is left out of all judgement.
func (m *Masked) Ignores(ref kube.Ref) bool {
	if FromClock(ref) || m.Initial(ref) == nil && slices.ContainsFunc(m.Mask.unstable, func(p NamePattern) bool { return p.Matches(ref) }) {
		return true
	}
	return len(m.Mask.Ignore) > 0 && m.Mask.Ignore.Whole(ref, m.FirstUnder(ref))
}

// Leaves returns the comparable content of one state of the named object.
func (m *Masked) Leaves(ref kube.Ref, o *kube.Object) fieldpath.Leaves {
	if o == nil {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if leaves, ok := m.leaves[o]; ok {
		return leaves
	}
	leaves := Content(o, m.StableText)
	if len(m.Mask.Ignore) > 0 {
		first := m.FirstUnder(ref)
		maps.DeleteFunc(leaves, func(_ string, leaf fieldpath.Leaf) bool { return m.Mask.Ignore.Field(ref, first, leaf.Path) })
	}
	m.maskVarying(ref, leaves)
	if m.leaves == nil {
		m.leaves = map[*kube.Object]fieldpath.Leaves{}
	}
	m.leaves[o] = leaves
	return leaves
}

// maskVarying hides values that the subject made up. Given values and the
// rival's stay, or a random password written over the rival's would go unseen.
func (m *Masked) maskVarying(ref kube.Ref, leaves fieldpath.Leaves) {
	family, _ := Family(ref)
	varying := m.Mask.varying[family]
	if len(varying) == 0 {
		return
	}
	type fact struct{ name, value string }
	fixed := map[fact]bool{}
	for name, leaf := range Content(m.Initial(ref), m.StableText) {
		fixed[fact{name, leaf.Value}] = true
	}
	for _, step := range m.Steps {
		if change := step.ChangeOf(ref); change != nil && step.Actor == terms.Rival {
			if change.Before == nil && m.Moves[step.Move-1].Kind != terms.MoveCreate {
				continue // a copy of what the subject made
			}
			for _, d := range fieldpath.Diff(Content(change.Before, m.StableText), Content(change.After, m.StableText)) {
				fixed[fact{d.Name, d.After}] = true
			}
		}
	}
	for name, leaf := range leaves {
		i := slices.IndexFunc(varying, func(v variation) bool { return v.covers(leaf.Path) })
		switch {
		case i < 0 || fixed[fact{name, leaf.Value}]:
		case !varying[i].keys && len(varying[i].path) == len(leaf.Path):
			leaves[name] = fieldpath.Leaf{Path: leaf.Path, Value: Varies}
		default:
			delete(leaves, name)
		}
	}
}

// Diff returns what a change did to the comparable content.
func (m *Masked) Diff(change *Change) []fieldpath.Difference {
	return fieldpath.Diff(m.Leaves(change.Ref, change.Before), m.Leaves(change.Ref, change.After))
}
