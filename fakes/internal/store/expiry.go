package store

import (
	"context"
	"time"
)

type expiryKey struct{}

// WatchUntil returns the context of a watch that lasts until ExpireWatches is told of that time.
func WatchUntil(ctx context.Context, end time.Time) context.Context {
	return context.WithValue(ctx, expiryKey{}, end)
}

// ExpireWatches ends the watches whose time is up. Each sends the changes made so far, and a bookmark to resume from.
func (s *Store) ExpireWatches(now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for w := range s.watchers {
		if !w.expires.IsZero() && !now.Before(w.expires) && !w.draining {
			w.draining, w.expiredAt = true, s.head.revision
			close(w.drain)
		}
	}
}
