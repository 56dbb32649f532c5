// Package search decides which schedules to run, and turns what they show into findings.
package search

import (
	"time"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/moves"
	"github.com/racer/racer/internal/runner"
	"github.com/racer/racer/internal/verdict"
	"github.com/racer/racer/reports"
)

// Spec is a scenario in the engine's terms.
type Spec struct {
	Name   string
	Run    runner.Spec
	Moves  moves.Rules
	Rules  verdict.Rules
	Ignore kube.Selectors
	Allow  []Allowance
	// CRDs are stored in traces. Implied ones follow from the scheme, and are not.
	CRDs, Implied []*backend.CRD
	// Plain is the hand-made world, and Generate makes others. Either may be nil.
	Plain    *runner.Premise
	Generate func(seed int) (runner.Premise, error)
}

// Allowance accepts the findings of one kind on the objects that it picks.
type Allowance struct {
	Kind   reports.Kind
	On     kube.Selector
	Reason string
}

// Options bound a search.
type Options struct {
	Workers int
	// Depth is the most moves in a schedule. With 0 it is one, or unbounded within a budget.
	Depth int
	// Runs and Duration are the budget; 0 is none.
	Runs     int
	Duration time.Duration
	// Worlds is how many worlds to generate when the search is not open-ended.
	Worlds int
	Seed   int64
	Shard  *reports.Shard
	// Picks, if not nil, replaces the search by the one schedule that they choose.
	Picks []uint64
	// Generated says that the plain world came from a generator.
	Generated bool
	Progress  func(schedules, findings int)
}

func (o *Options) openEnded() bool { return o.Depth == 0 && (o.Runs > 0 || o.Duration > 0) }

// exhaustiveDepth is the depth up to which every schedule is tried.
func (o *Options) exhaustiveDepth() int {
	if o.openEnded() {
		return 2
	}
	return max(1, o.Depth)
}

// mine reports whether the nth piece of work falls to this shard.
func (o *Options) mine(n int) bool { return o.Shard == nil || n%o.Shard.Count == o.Shard.Index }
