package linked

import (
	"context"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/racer/racer/internal/sim/gate"
	"github.com/racer/racer/internal/subject"
)

// NewWatcher stands in for that of package fsnotify, whose wait for the kernel would stop virtual time. It tells of no change.
func NewWatcher() (*fsnotify.Watcher, error) {
	p := subject.Current()
	if p == nil {
		return fsnotify.NewWatcher()
	}
	var watcher *fsnotify.Watcher
	err := gate.ErrAttemptOver
	if p.Session().InRealTime(func() { watcher, err = fsnotify.NewWatcher() }); err != nil {
		return nil, err
	}
	events, errs := make(chan fsnotify.Event), make(chan error)
	watcher.Events, watcher.Errors = events, errs
	context.AfterFunc(p.Context, func() {
		p.Session().InRealTime(func() { _ = watcher.Close() }) // Nobody is left to tell.
		// A loop that does not expect closed channels would spin, so the manager gets to stop it first.
		time.Sleep(time.Second)
		close(events)
		close(errs)
	})
	return watcher, nil
}
