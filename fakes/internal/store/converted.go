package store

import (
	"errors"

	"k8s.io/apimachinery/pkg/runtime"
)

// A watch whose view calls a webhook must not do so from its own goroutine, at a
// moment that nobody chose. The request that opens the watch, and each write,
// convert what it is going to send.

type conversion struct {
	object runtime.Object
	err    error
}

// convertForWatches runs before next replaces old.
func (s *Store) convertForWatches(old, next *Entry) {
	for _, entry := range []*Entry{old, next} {
		// Ask anew each time: a watch may be opened while a webhook is called.
		for w := s.oldestLacking(entry); w != nil; w = s.oldestLacking(entry) {
			w.convert(entry)
		}
	}
}

func (s *Store) oldestLacking(entry *Entry) (oldest *watcher) {
	if entry == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for w := range s.watchers {
		if w.view.CallsWebhook && w.keys.contains(entry.key) && w.converted[entry] == nil && (oldest == nil || w.serial < oldest.serial) {
			oldest = w
		}
	}
	return oldest
}

// convertPast covers what a new watch starts with.
func (w *watcher) convertPast(initial []*Entry) {
	w.store.mu.Lock()
	missed := w.backlog
	w.store.mu.Unlock()
	for _, entry := range initial {
		w.convert(entry)
	}
	for _, c := range missed {
		w.convert(c.old)
		w.convert(c.next)
	}
}

func (w *watcher) convert(entry *Entry) {
	if entry == nil || w.conversionOf(entry) != nil {
		return
	}
	object, err := w.view.Object(entry)
	w.store.mu.Lock()
	defer w.store.mu.Unlock()
	w.converted[entry] = &conversion{object, err}
}

func (w *watcher) conversionOf(entry *Entry) *conversion {
	w.store.mu.Lock()
	defer w.store.mu.Unlock()
	return w.converted[entry]
}

// matching is View.matching for the watch's goroutine.
func (w *watcher) matching(entry *Entry) (runtime.Object, error) {
	if entry == nil || !w.view.CallsWebhook {
		return w.view.matching(entry, w.predicate)
	}
	c := w.conversionOf(entry)
	if c == nil {
		return nil, errors.New("an object was written just as the watch began, and was not converted for it")
	}
	if c.err != nil {
		return nil, c.err
	}
	if ok, err := w.predicate.Matches(c.object); !ok {
		return nil, err
	}
	return c.object, versioner.UpdateObject(c.object, entry.revision) // It had none yet when it was converted.
}

func (w *watcher) forget(replaced *Entry) {
	w.store.mu.Lock()
	defer w.store.mu.Unlock()
	delete(w.converted, replaced)
}
