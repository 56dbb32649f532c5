// Package search decides which schedules to run, in what order and within what budget, and gathers what they show.
package search

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/runner"
	"github.com/racer/racer/internal/terms"
	"github.com/racer/racer/reports"
)

// Options bound a search.
type Options struct {
	Workers int
	// Launcher, if set, can start worker processes.
	Launcher *runner.Launcher
	// Depth is the most moves in a schedule. With 0 it is one, or unbounded within a budget.
	Depth int
	// Runs and Duration are the user's budget; 0 is none.
	Runs     int
	Duration time.Duration
	// Fuzzing lets the duration end the search anywhere, with a pass.
	Fuzzing bool
	// Whole makes a search that any budget cuts short inconclusive.
	Whole bool
	// Writes, if not nil, are the calls in the subject's source that write to the cluster.
	Writes []WriteCall
	// Unrepeatable, if set, is called if the subject fails when it is run for the second time.
	Unrepeatable func(cause string)
	// Unserved, if set, is told of the kinds that a subject which fails undisturbed has tried to watch, and the server lacks.
	Unserved func([]schema.GroupVersionKind)
	// Known, if set, tells the findings that a baseline lists.
	Known func(reports.Finding) bool
	// Deadline, unless zero, is when the search has to be over whatever the user wants. To meet it is no pass.
	Deadline time.Time
	// Worlds is how many worlds to generate when the search is not open-ended.
	Worlds int
	Seed   int64
	Shard  *reports.Shard
	// Picks, if not nil, replaces the search by the one schedule that they choose.
	Picks []uint64
	// Generated says that the plain world came from a generator.
	Generated bool
	// Exhaustive lets no schedule stand in for another. EveryGap also tries the moves that cannot matter.
	Exhaustive, EveryGap bool
	// WholeStories leaves no step out.
	WholeStories bool
	// FailOnTakes and FailOnLoses, unless empty, are the most that a failing finding takes, and the least that it costs.
	FailOnTakes terms.Takes
	FailOnLoses terms.Loses
	Progress    func(Status)
}

// Status is how far a search has got.
type Status struct {
	Schedules, Findings int
	// Undisturbed counts the runs with no move, which come before the first schedule.
	Undisturbed int
	// Left counts the one-move schedules still to try, and Remaining is about how long they will take.
	Left      int
	Remaining time.Duration
	// Found describes a finding that has just been seen, and is yet to be confirmed and shrunk.
	Found string
	// Confirmed describes a finding that has just been confirmed.
	Confirmed string
	// Replaying, if not empty, is the ID of a finding that is about to be replayed on envtest.
	Replaying string
}

func (o *Options) hasNoWrites() bool { return o.Writes != nil && len(o.Writes) == 0 }

func (o *Options) budgeted() bool { return o.Runs > 0 || o.Duration > 0 }

func (o *Options) openEnded() bool { return o.Depth == 0 && o.budgeted() }

// exhaustiveDepth is the depth up to which every schedule is tried.
func (o *Options) exhaustiveDepth() int {
	if o.openEnded() {
		return 2
	}
	return max(1, o.Depth)
}

// mine reports whether the nth piece of work falls to this shard.
func (o *Options) mine(n int) bool { return o.Shard == nil || n%o.Shard.Count == o.Shard.Index }

// excuse returns why the finding is too slight to fail, or is empty.
func (o *Options) excuse(f *reports.Finding) string {
	switch {
	case o.FailOnTakes != "" && f.Takes.Compare(o.FailOnTakes) > 0:
		return "only findings that take no more than \"" + string(o.FailOnTakes) + "\" are set to fail"
	case o.FailOnLoses != "" && f.Loses.Compare(o.FailOnLoses) > 0:
		return "only findings that cost \"" + string(o.FailOnLoses) + "\" or worse are set to fail"
	}
	return ""
}

// depthOf returns that of a search which tries the schedule. One departure may follow another at no more depth.
func (o *Options) depthOf(plan model.Schedule) int {
	depth := max(1, o.Depth)
	if o.openEnded() || o.Picks != nil {
		depth = MaxDepth
	}
	return max(1, min(len(plan), depth))
}

func (o *Options) isNews(f reports.Finding) bool {
	return f.Allowed == "" && (o.Known == nil || !o.Known(f))
}

// WriteCall is a call in the subject's source, from its first line to its last.
type WriteCall struct {
	terms.Source
	EndLine int
}
