package store

// keptChanges is how far back a watch or a paged list can always reach.
const keptChanges = 2000

// change is one revision in an immutable chain that runs from newest to
// oldest. A restore is a change with neither entry.
type change struct {
	revision  uint64
	old, next *Entry
	previous  *change
	depth     int
}

func (c *change) key() string {
	switch {
	case c.next != nil:
		return c.next.key
	case c.old != nil:
		return c.old.key
	}
	return ""
}

func (c *change) followedBy(revision uint64, old, next *Entry) *change {
	return &change{revision: revision, old: old, next: next, previous: c, depth: c.depth + 1}
}

// since returns the changes after a revision, newest first. It reports false
// if the revision was trimmed away or undone by a restore.
func (c *change) since(revision uint64) ([]*change, bool) {
	var later []*change
	for ; c != nil && c.revision > revision; c = c.previous {
		later = append(later, c)
	}
	return later, c != nil && c.revision == revision
}

// trimmedIfLongerThan copies the newest changes, as snapshots may share the chain.
func (c *change) trimmedIfLongerThan(depth int) *change {
	if c.depth <= depth {
		return c
	}
	kept := make([]*change, keptChanges)
	for i := range kept {
		kept[len(kept)-1-i], c = c, c.previous
	}
	head := &change{revision: c.revision}
	for _, k := range kept {
		head = head.followedBy(k.revision, k.old, k.next)
	}
	return head
}
