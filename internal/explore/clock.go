package explore

import (
	"sync/atomic"
	"time"
)

// clock keeps a search within its time, and knows what its runs cost.
type clock struct {
	// end is when the search should be over, and last when it must. Both are zero if it has all the time that it needs.
	end, last time.Time
	// forced is set if that is not the user's own budget.
	forced bool

	// expired is set once a schedule was not tried for want of time.
	expired atomic.Bool

	runs, spent atomic.Int64
}

func newClock(options *Options) *clock {
	c, now := &clock{}, time.Now()
	if options.Duration > 0 {
		c.end = now.Add(options.Duration)
		c.last = c.end.Add(options.Duration / 12)
	}
	if !options.Deadline.IsZero() && (c.last.IsZero() || options.Deadline.Before(c.last)) {
		c.last, c.forced = options.Deadline, true
		c.end = c.last.Add(-options.Deadline.Sub(now) / 12)
	}
	return c
}

func (c *clock) noteRun(began time.Time) {
	c.runs.Add(1)
	c.spent.Add(int64(time.Since(began)))
}

func (c *clock) perRun() time.Duration { return time.Duration(c.spent.Load() / max(1, c.runs.Load())) }

// confirmingRuns is about how many runs it takes to confirm a finding, which is never skipped.
const confirmingRuns = 8

// searchOver reports whether it is too late for another schedule.
func (c *clock) searchOver() bool {
	if !c.end.IsZero() && (time.Now().After(c.end) || c.leavesLessThan(confirmingRuns)) {
		c.expired.Store(true)
	}
	return c.expired.Load()
}

// leavesLessThan reports whether that many more runs would take too long.
func (c *clock) leavesLessThan(runs int) bool {
	return !c.last.IsZero() && time.Until(c.last) < time.Duration(runs)*c.perRun()
}
