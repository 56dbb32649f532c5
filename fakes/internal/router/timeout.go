package router

import (
	"net/http"
	"strconv"
	"time"

	"github.com/racer/racer/fakes/internal/served"
	"github.com/racer/racer/fakes/internal/store"
)

// never is a timeoutSeconds that the system's clock will not reach.
const never = "3000000000"

// now returns the time by the server's own clock, if it has one.
func (r *Router) now() (time.Time, bool) {
	if now := r.clock.Load(); now != nil && *now != nil {
		return (*now)(), true
	}
	return time.Time{}, false
}

// timedByClock takes a watch's timeout from its handler, which has only the system's clock, and leaves it to the store.
func timedByClock(req *http.Request, now time.Time) *http.Request {
	query, timeout := req.URL.Query(), served.MinWatchTimeout
	if query.Has("timeoutSeconds") {
		seconds, err := strconv.ParseInt(query.Get("timeoutSeconds"), 10, 32)
		if err != nil || seconds < 0 {
			return req // The handler knows what to make of it.
		}
		if seconds > 0 {
			timeout = time.Duration(seconds) * time.Second
		}
	}
	req = req.Clone(store.WatchUntil(req.Context(), now.Add(timeout)))
	query.Set("timeoutSeconds", never)
	req.URL.RawQuery = query.Encode()
	return req
}
