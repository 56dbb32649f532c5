package harness

import (
	"errors"
	"fmt"
	"time"

	"pgregory.net/rapid"

	"github.com/racer/racer/internal/search"
	"github.com/racer/racer/reports"
)

// Option says how a scenario is searched. With none, racer tries every
// one-move schedule on the fake, with one worker.
type Option func(*settings)

type settings struct {
	search.Options
	backend  Backend
	world    *World
	confirm  bool
	baseline string
	// traceDir is nil for the default.
	traceDir        *string
	short, everyGap bool
}

const (
	defaultWorlds = 25
	shortWorlds   = 5
)

func newSettings(options []Option) (*settings, error) {
	s := &settings{Options: search.Options{Workers: 1, Seed: 1}, backend: Fake}
	for _, option := range options {
		if option != nil {
			option(s)
		}
	}
	switch {
	case s.backend != Fake && s.backend != Envtest:
		return nil, fmt.Errorf("unknown backend %q: want %s or %s", s.backend, Fake, Envtest)
	case s.Workers < 1:
		return nil, fmt.Errorf("%d workers: want 1 or more", s.Workers)
	case s.Depth < 0 || s.Depth > search.MaxDepth || len(s.Picks) > search.MaxDepth:
		return nil, fmt.Errorf("a schedule has 1 to %d moves", search.MaxDepth)
	case s.Runs < 0 || s.Duration < 0:
		return nil, errors.New("a budget cannot be negative")
	case s.Shard != nil && (s.Shard.Index < 0 || s.Shard.Index >= s.Shard.Count):
		return nil, fmt.Errorf("shard %d/%d: want an index from 0 up to the count less one", s.Shard.Index, s.Shard.Count)
	}
	return s, nil
}

// WithBackend chooses the API server, unless the scenario names one.
func WithBackend(backend Backend) Option { return func(s *settings) { s.backend = backend } }

// WithWorkers runs that many schedules at once on the fake, so the scenario's
// functions must then be safe for concurrent use. The findings are the same with any number.
func WithWorkers(n int) Option { return func(s *settings) { s.Workers = n } }

// WithDepth tries every schedule of up to that many moves, and none longer.
func WithDepth(moves int) Option { return func(s *settings) { s.Depth = moves } }

// WithRuns stops the search after that many schedules. Without [WithDepth] it
// goes on until then: every one-move schedule, every two-move one, then random
// deeper ones, with generated worlds in between.
func WithRuns(schedules int) Option { return func(s *settings) { s.Runs = schedules } }

// WithDuration is [WithRuns] with a budget of time. Shrinking a finding may take longer.
func WithDuration(budget time.Duration) Option { return func(s *settings) { s.Duration = budget } }

// WithSeed seeds the generated worlds and the random schedules. The default is 1.
func WithSeed(seed int64) Option { return func(s *settings) { s.Seed = seed } }

// WithShard runs one of count disjoint parts of the search; index starts at 0.
// All parts need the same seed, and [reports.Load] merges their results.
func WithShard(index, count int) Option {
	return func(s *settings) { s.Shard = &reports.Shard{Index: index, Count: count} }
}

// WithConfirm replays each finding of the fake on envtest, and marks it confirmed or not.
func WithConfirm() Option { return func(s *settings) { s.confirm = true } }

// WithBaseline accepts the findings that a baseline file lists.
func WithBaseline(path string) Option { return func(s *settings) { s.baseline = path } }

// WithProgress is called as the search goes, never twice at once, with the counts so far.
func WithProgress(report func(schedules, findings int)) Option {
	return func(s *settings) { s.Progress = report }
}

// WithTraceDir is where [Check] saves and looks for traces, in place of
// testdata/racer. With an empty path it does neither.
func WithTraceDir(path string) Option { return func(s *settings) { s.traceDir = &path } }

// WithWorld runs the scenario in this world alone, such as one drawn in the caller's own rapid.Check.
func WithWorld(world World) Option {
	return func(s *settings) { s.world, s.Generated = &world, true }
}

// Schedule chooses moves and gaps. What can happen next depends on what the
// subject did after the moves so far, so each number picks among what is then on offer.
type Schedule []uint64

// Schedules generates schedules of one to three moves, for [WithSchedule].
func Schedules() *rapid.Generator[Schedule] {
	return rapid.Map(search.Picks(1, 3), func(picks []uint64) Schedule { return picks })
}

// WithSchedule runs this schedule, and the shorter ones that it starts with, in place of a search.
func WithSchedule(schedule Schedule) Option {
	return func(s *settings) { s.Picks = append([]uint64{}, schedule...) }
}
