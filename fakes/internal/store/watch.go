package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/storage"
)

const (
	bookmarkPeriod = time.Minute
	// lastBookmarkLead is how long before its timeout a watch gets a bookmark to resume from.
	lastBookmarkLead = 2 * time.Second
	// maxBacklog ends a watch that nobody reads, as the real server does, rather than let it hold memory.
	maxBacklog = 100_000
)

type watcher struct {
	store     *Store
	view      *View
	keys      span
	predicate storage.SelectionPredicate
	after     uint64
	backlog   []*change              // guarded by store.mu
	converted map[*Entry]*conversion // guarded by store.mu
	serial    uint64
	draining  bool // guarded by store.mu
	expires   time.Time
	// expiredAt is the last revision that it may send, once its time is up. It is set before drain is closed.
	expiredAt   uint64
	wake, drain chan struct{}
	events      chan watch.Event
	end         context.CancelFunc
}

// Watch implements storage.Interface.
func (v *View) Watch(ctx context.Context, key string, options storage.ListOptions) (watch.Interface, error) {
	after, err := versioner.ParseResourceVersion(options.ResourceVersion)
	if err != nil {
		return nil, err
	}
	s := From(ctx)
	asked := options.SendInitialEvents != nil && *options.SendInitialEvents
	sendInitial := asked || options.SendInitialEvents == nil && after == 0
	if sendInitial {
		if err := s.checkReached(options.ResourceVersion); err != nil {
			return nil, err
		}
	}
	ctx, end := context.WithCancel(ctx)
	w := &watcher{
		store: s, view: v, keys: newSpan(key, options.Recursive), predicate: options.Predicate, after: after,
		wake: make(chan struct{}, 1), drain: make(chan struct{}), events: make(chan watch.Event), end: end,
		converted: map[*Entry]*conversion{},
	}
	w.expires, _ = ctx.Value(expiryKey{}).(time.Time)
	initial, ok := w.register(sendInitial)
	if v.CallsWebhook {
		w.convertPast(initial)
	}
	go func() {
		defer close(w.events)
		defer w.Stop()
		if !ok {
			w.send(ctx, watch.Event{Type: watch.Error, Object: &expired(after).ErrStatus})
			return
		}
		for _, entry := range initial {
			w.sendChange(ctx, &change{next: entry})
		}
		if asked {
			w.sendBookmark(ctx, w.after, true)
		}
		w.follow(ctx)
	}()
	return w, nil
}

// register subscribes and catches up in one step, so that no change is missed or seen twice.
func (w *watcher) register(sendInitial bool) (initial []*Entry, ok bool) {
	s := w.store
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closed:
		w.end()
	case sendInitial:
		initial, w.after = w.keys.collect(s.entries, ""), s.head.revision
	case w.after != 0 && w.after < s.head.revision:
		missed, ok := s.head.since(w.after)
		if !ok {
			return nil, false
		}
		for _, c := range slices.Backward(missed) {
			w.offer(c)
		}
	}
	s.opened++
	w.serial, s.watchers[w] = s.opened, struct{}{}
	return initial, true
}

// offer is called with the store locked.
func (w *watcher) offer(c *change) {
	if c.revision <= w.after || w.expiredAt > 0 || !w.keys.contains(c.key()) {
		return
	}
	if len(w.backlog) >= maxBacklog {
		w.end()
		return
	}
	w.backlog = append(w.backlog, c)
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *watcher) follow(ctx context.Context) {
	bookmark := time.NewTimer(untilBookmark(ctx))
	defer bookmark.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.drain:
			if revision := w.sendBacklog(ctx); w.expiredAt > 0 {
				w.sendBookmark(ctx, revision, false)
			}
			return
		case <-w.wake:
			w.sendBacklog(ctx)
		case <-bookmark.C:
			w.sendBookmark(ctx, w.sendBacklog(ctx), false)
			bookmark.Reset(untilBookmark(ctx))
		}
	}
}

func untilBookmark(ctx context.Context) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		if left := time.Until(deadline) - lastBookmarkLead; left > 0 {
			return min(left, bookmarkPeriod)
		}
	}
	return bookmarkPeriod
}

// sendBacklog returns the revision that the client is then up to date with.
func (w *watcher) sendBacklog(ctx context.Context) uint64 {
	w.store.mu.Lock()
	backlog, revision := w.backlog, w.store.head.revision
	w.backlog, revision = nil, cmp.Or(w.expiredAt, revision)
	w.store.mu.Unlock()
	for _, c := range backlog {
		w.sendChange(ctx, c)
	}
	return max(revision, w.after)
}

func (w *watcher) sendChange(ctx context.Context, c *change) {
	event, err := w.eventFor(c)
	w.forget(c.old)
	switch {
	case err != nil:
		w.fail(ctx, err)
	case event.Object != nil:
		w.send(ctx, event)
	}
}

// eventFor treats entering and leaving the selection as a create and a delete.
func (w *watcher) eventFor(c *change) (watch.Event, error) {
	old, err := w.matching(c.old)
	if err != nil {
		return watch.Event{}, err
	}
	next, err := w.matching(c.next)
	switch {
	case err != nil || old == nil && next == nil:
		return watch.Event{}, err
	case old == nil:
		return watch.Event{Type: watch.Added, Object: next.DeepCopyObject()}, nil
	case next != nil:
		return watch.Event{Type: watch.Modified, Object: next.DeepCopyObject()}, nil
	}
	last := old.DeepCopyObject()
	return watch.Event{Type: watch.Deleted, Object: last}, versioner.UpdateObject(last, c.revision)
}

func (w *watcher) sendBookmark(ctx context.Context, revision uint64, endsInitialEvents bool) {
	if !w.predicate.AllowWatchBookmarks {
		return
	}
	object := w.view.New()
	err := versioner.UpdateObject(object, revision)
	if err == nil && endsInitialEvents {
		err = storage.AnnotateInitialEventsEndBookmark(object)
	}
	if err != nil {
		w.fail(ctx, err)
		return
	}
	w.send(ctx, watch.Event{Type: watch.Bookmark, Object: object})
}

func (w *watcher) fail(ctx context.Context, err error) {
	w.send(ctx, watch.Event{Type: watch.Error, Object: &apierrors.NewInternalError(err).ErrStatus})
	w.end()
}

// send delivers nothing once the watch has ended: an event after a dropped one would hide the gap.
func (w *watcher) send(ctx context.Context, event watch.Event) {
	if ctx.Err() != nil {
		return
	}
	select {
	case w.events <- event:
	case <-ctx.Done():
	}
}

func (w *watcher) ResultChan() <-chan watch.Event { return w.events }

func (w *watcher) Stop() {
	w.end()
	w.store.mu.Lock()
	defer w.store.mu.Unlock()
	delete(w.store.watchers, w)
}
