package search

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/racer/racer/internal/model"
)

// budget keeps a search within its time, and knows what its runs cost.
type budget struct {
	// end is when the search should be over, and last when it must. Both are zero if it has all the time that it needs.
	end, last time.Time
	// forced is set if that is not the user's own budget.
	forced bool

	// expired is set once a schedule was not tried for want of time.
	expired atomic.Bool

	began time.Time
	// perRun is how long a run takes.
	perRun func() time.Duration
}

func newBudget(options *Options) *budget {
	now := time.Now()
	b := &budget{began: now, perRun: func() time.Duration { return 0 }}
	if options.Duration > 0 {
		b.end = now.Add(options.Duration)
		b.last = b.end.Add(options.Duration / 12)
	}
	if !options.Deadline.IsZero() && (b.last.IsZero() || options.Deadline.Before(b.last)) {
		b.last, b.forced = options.Deadline, true
		b.end = b.last.Add(-options.Deadline.Sub(now) / 12)
	}
	return b
}

// confirmingRuns is about how many runs it takes to confirm a finding, which is never skipped.
const confirmingRuns = 8

// searchOver reports whether it is too late for another schedule.
func (b *budget) searchOver() bool {
	if !b.end.IsZero() && (time.Now().After(b.end) || b.leavesLessThan(confirmingRuns)) {
		b.expired.Store(true)
	}
	return b.expired.Load()
}

// leavesLessThan reports whether that many more runs would take too long.
func (b *budget) leavesLessThan(runs int) bool { return b.lacks(b.timeOf(runs)) }

func (b *budget) lacks(need time.Duration) bool { return !b.last.IsZero() && time.Until(b.last) < need }

func (b *budget) timeOf(runs int) time.Duration { return time.Duration(runs) * b.perRun() }

// tooShortNote is for a search whose time ended before its first schedule.
func (b *budget) tooShortNote() string {
	least := time.Since(b.began) + b.timeOf(2*confirmingRuns)
	return fmt.Sprintf("A schedule is begun only while there is time to confirm what it finds. One run takes about %s, so give the search %s or more.",
		b.perRun().Round(time.Millisecond), least.Truncate(time.Second)+time.Second)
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
