package explore

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/racer/racer/internal/model"
)

// clock keeps a search within its time, and knows what its runs cost.
type clock struct {
	// end is when the search should be over, and last when it must. Both are zero if it has all the time that it needs.
	end, last time.Time
	// forced is set if that is not the user's own budget.
	forced bool

	// expired is set once a schedule was not tried for want of time.
	expired atomic.Bool

	// overlap is set if runs are mostly idle, and so go side by side at no cost.
	overlap bool

	began       time.Time
	runs, spent atomic.Int64
}

func newClock(options *Options) *clock {
	now := time.Now()
	c := &clock{began: now}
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
func (c *clock) leavesLessThan(runs int) bool { return c.lacks(c.timeOf(runs)) }

func (c *clock) lacks(need time.Duration) bool { return !c.last.IsZero() && time.Until(c.last) < need }

// timeOf counts on two runs at a time at most, since each stage of an inquiry waits for the one before.
func (c *clock) timeOf(runs int) time.Duration {
	if c.overlap {
		runs = (runs + 1) / 2
	}
	return time.Duration(runs) * c.perRun()
}

// tooShortNote is for a search whose time ended before its first schedule.
func (c *clock) tooShortNote() string {
	least := time.Since(c.began) + c.timeOf(2*confirmingRuns)
	return fmt.Sprintf("A schedule is begun only while there is time to confirm what it finds. One run takes about %s, so give the search %s or more.",
		c.perRun().Round(time.Millisecond), least.Truncate(time.Second)+time.Second)
}

// endlessWaits is how often a subject's whole timeout is sat out, one run after another, before its wait counts as endless.
const endlessWaits = 3

// longWaitError leaves a schedule untried, since the time that is left cannot show whether its wait ends.
type longWaitError struct {
	schedule model.Schedule
	timeout  time.Duration
}

func (e longWaitError) Error() string {
	return fmt.Sprintf("the subject may wait for ever %s; to be sure takes %d times its timeout of %s, which is more than was left. Give the search more time, or lower the timeout",
		e.schedule, endlessWaits, e.timeout)
}

func (longWaitError) Unwrap() error { return errBudget }
