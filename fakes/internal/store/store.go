// Package store keeps API objects in memory, in place of etcd. Entries are
// immutable and the tree is copy-on-write, so snapshots cost next to nothing.
package store

import (
	"context"
	"strings"
	"sync"

	"github.com/google/btree"
)

// treeDegree is small because the first write after a restore copies one node per level.
const treeDegree = 8

type tree = btree.BTreeG[*Entry]

// Store holds the objects of one server.
type Store struct {
	mu       sync.Mutex
	entries  *tree
	head     *change
	watchers map[*watcher]struct{}
	opened   uint64 // counts watches
	closed   bool
}

// Snapshot is the content of a store at one revision.
type Snapshot struct {
	mu      sync.Mutex // cloning a tree writes to it
	entries *tree
	head    *change
}

// New returns an empty store.
func New() *Store {
	return &Store{
		entries:  btree.NewG(treeDegree, func(a, b *Entry) bool { return a.key < b.key }),
		head:     &change{revision: 1},
		watchers: map[*watcher]struct{}{},
	}
}

type contextKey struct{}

// Into returns a context whose requests reach s. Handlers find their store
// this way so that all servers in a process can share them.
func Into(ctx context.Context, s *Store) context.Context {
	return context.WithValue(ctx, contextKey{}, s)
}

// From returns the store that Into put in the context.
func From(ctx context.Context) *Store {
	return ctx.Value(contextKey{}).(*Store)
}

// Snapshot captures the current content.
func (s *Store) Snapshot() *Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Leave room, or the first writes after every restore would pay for a trim.
	s.head = s.head.trimmedIfLongerThan(keptChanges * 3 / 2)
	return &Snapshot{entries: s.entries.Clone(), head: s.head}
}

// Restore returns to a snapshot and ends all watches. Revisions issued since
// the snapshot are expired and never issued again.
func (s *Store) Restore(snapshot *Snapshot) {
	snapshot.mu.Lock()
	entries := snapshot.entries.Clone()
	snapshot.mu.Unlock()

	s.mu.Lock()
	defer s.mu.Unlock()
	s.entries = entries
	s.head = snapshot.head.followedBy(max(s.head.revision, snapshot.head.revision)+1, nil, nil)
	s.endWatches()
}

// Close ends all watches, and any started later.
func (s *Store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.endWatches()
}

// DrainWatches ends the watches of one resource once they have sent the changes made so far.
func (s *Store) DrainWatches(prefix string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for w := range s.watchers {
		if w.view.Prefix == prefix && !w.draining {
			w.draining = true
			close(w.drain)
		}
	}
}

func (s *Store) endWatches() {
	for w := range s.watchers {
		w.end()
	}
	clear(s.watchers)
}

// Get returns the named object's entry, or nil.
func (s *Store) Get(prefix, namespace, name string) *Entry {
	if namespace == "" {
		return s.get(prefix + "/" + name)
	}
	return s.get(prefix + "/" + namespace + "/" + name)
}

// List returns the entries of one resource, in key order.
func (s *Store) List(prefix string) []*Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	return span{key: prefix + "/", recursive: true}.collect(s.entries, "")
}

func (s *Store) get(key string) *Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	entry, _ := s.entries.Get(&Entry{key: key})
	return entry
}

func (s *Store) revision() uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.head.revision
}

// swap replaces old by next, either of which may be nil, unless someone else
// wrote the key since old was read. It returns the revision of the write.
func (s *Store) swap(old, next *Entry) (revision uint64, ok bool) {
	s.convertForWatches(old, next)
	subject := next
	if subject == nil {
		subject = old
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if current, _ := s.entries.Get(subject); current != old {
		return 0, false
	}
	revision = s.head.revision + 1
	if next == nil {
		s.entries.Delete(old)
	} else {
		next.revision = revision
		s.entries.ReplaceOrInsert(next)
	}
	s.head = s.head.followedBy(revision, old, next).trimmedIfLongerThan(2 * keptChanges)
	for w := range s.watchers {
		w.offer(s.head)
	}
	return revision, true
}

// read returns the entries of a span from a key onwards, as they were at a
// revision (0 is now). It reports false if that revision has expired.
func (s *Store) read(keys span, from string, revision uint64) ([]*Entry, uint64, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if revision == 0 || revision == s.head.revision {
		return keys.collect(s.entries, from), s.head.revision, true
	}
	later, ok := s.head.since(revision)
	if !ok {
		return nil, 0, false
	}
	past := s.entries.Clone()
	for _, c := range later {
		switch {
		case !keys.contains(c.key()):
		case c.old == nil:
			past.Delete(c.next)
		default:
			past.ReplaceOrInsert(c.old)
		}
	}
	return keys.collect(past, from), revision, true
}

// span is one key, or all keys under it.
type span struct {
	key       string
	recursive bool
}

func newSpan(key string, recursive bool) span {
	if recursive && !strings.HasSuffix(key, "/") {
		key += "/"
	}
	return span{key: key, recursive: recursive}
}

func (s span) contains(key string) bool {
	return key == s.key || s.recursive && strings.HasPrefix(key, s.key)
}

func (s span) collect(entries *tree, from string) []*Entry {
	var found []*Entry
	entries.AscendGreaterOrEqual(&Entry{key: max(s.key, from)}, func(entry *Entry) bool {
		if !s.contains(entry.key) {
			return false
		}
		found = append(found, entry)
		return true
	})
	return found
}
