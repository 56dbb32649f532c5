package harness

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/search"
	"github.com/racer/racer/reports"
)

// Option says how a scenario is searched. With none, racer tries the
// one-move schedules on the fake, with one worker.
type Option func(*settings)

type settings struct {
	search.Options
	backend Backend
	world   *World
	// worldSeed is set if the scenario's generator made that world.
	worldSeed *int
	confirm   bool
	// replayed is the case that the findings come from, if they were not searched for.
	replayed *reports.Case
	baseline string
	// traceDir is nil for the default.
	traceDir  *string
	short     bool
	processes Switch
	// inCall is set within a call of Check, Explore or Replay.
	inCall bool
	adjust func(*model.Scenario, *search.Options)
	// watchers are told of the search's status.
	watchers []func(Status)
}

const (
	defaultWorlds = 25
	shortWorlds   = 5
)

func newSettings(options []Option) (*settings, error) {
	s := &settings{Options: search.Options{Workers: 1, Seed: 1}, backend: Fake, processes: defaultProcesses}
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
	case s.FailOnTakes != "" && !slices.Contains(reports.AllTakes(), s.FailOnTakes):
		return nil, fmt.Errorf("no finding takes %q: want one of %v", s.FailOnTakes, reports.AllTakes())
	case s.FailOnLoses != "" && !slices.Contains(reports.AllLosses(), s.FailOnLoses):
		return nil, fmt.Errorf("no finding loses %q: want one of %v", s.FailOnLoses, reports.AllLosses())
	case s.Runs < 0 || s.Duration < 0:
		return nil, errors.New("a budget cannot be negative")
	case s.Shard != nil && (s.Shard.Index < 0 || s.Shard.Index >= s.Shard.Count):
		return nil, fmt.Errorf("shard %d/%d: want an index from 0 up to the count less one", s.Shard.Index, s.Shard.Count)
	}
	s.Progress = func(status search.Status) {
		for _, tell := range s.watchers {
			tell(Status(status))
		}
	}
	return s, nil
}

// single reports whether this is one case of the caller's own property test.
func (s *settings) single() bool { return s.Picks != nil || s.world != nil }

// WithBackend chooses the API server, unless the scenario names one.
func WithBackend(backend Backend) Option { return func(s *settings) { s.backend = backend } }

// WithWorkers runs that many schedules at once on the fake, so the scenario's
// functions must then be safe for concurrent use. The findings are the same with any number.
func WithWorkers(n int) Option { return func(s *settings) { s.Workers = n } }

// WithDepth tries every schedule of up to that many moves, and none longer.
func WithDepth(moves int) Option { return func(s *settings) { s.Depth = moves } }

// WithRuns stops the search after that many schedules. Without [WithDepth] it
// goes on until then: the one-move schedules, the two-move ones, then random
// deeper ones, with generated worlds in between.
func WithRuns(schedules int) Option { return func(s *settings) { s.Runs = schedules } }

// WithDuration is [WithRuns] with a budget of time, which shrinking shares. It may run a tenth over, and one run,
// or for as long as it takes to confirm a finding. If it ends before the default search has, and
// nothing new was found, the result is inconclusive.
func WithDuration(budget time.Duration) Option { return func(s *settings) { s.Duration = budget } }

// WithFuzzing lets the budget of [WithDuration] end the search anywhere, with a pass that says "partial".
func WithFuzzing() Option { return func(s *settings) { s.Fuzzing = true } }

// WithSeed seeds the generated worlds and the random schedules. The default is 1.
func WithSeed(seed int64) Option { return func(s *settings) { s.Seed = seed } }

// WithShard runs one of count disjoint parts of the search; index starts at 0.
// All parts need the same seed, and [reports.Load] merges their results.
func WithShard(index, count int) Option {
	return func(s *settings) { s.Shard = &reports.Shard{Index: index, Count: count} }
}

// WithConfirm replays each finding of the fake on envtest, and marks it confirmed or not.
func WithConfirm() Option { return func(s *settings) { s.confirm = true } }

// WithBaseline accepts the findings that a baseline file lists. Without it, [Check] uses testdata/racer/baseline.json if that exists.
func WithBaseline(path string) Option { return func(s *settings) { s.baseline = path } }

// Status is how far a search has got.
type Status struct {
	Schedules, Findings int
	// Undisturbed counts the runs with no move, which come before the first schedule.
	Undisturbed int
	// Left counts the one-move schedules still to try, and Remaining is about how long they will take.
	Left      int
	Remaining time.Duration
	// Found, if not empty, describes a finding that has just been seen, and is yet to be confirmed and shrunk.
	Found string
	// Confirmed, if not empty, gives in one line a finding that has just been confirmed. Its story is in the result.
	Confirmed string
	// Replaying, if not empty, is the ID of a finding that is about to be replayed on envtest.
	Replaying string
}

// WithStatus has report called as the search goes, never twice at once.
func WithStatus(report func(Status)) Option {
	return func(s *settings) {
		if report != nil {
			s.watchers = append(s.watchers, report)
		}
	}
}

// WithExhaustive tries each one-move schedule by itself. In a large search, by default, a group of edits stands in
// for its members, two objects for all that are like them, and one fault for those that a line handles alike.
func WithExhaustive() Option { return func(s *settings) { s.Exhaustive = true } }

// WithFailOn sets the least finding that fails: one that takes no more than takes,
// and loses no less than loses. Either may be empty for any. The others are reported as allowed.
func WithFailOn(takes reports.Takes, loses reports.Loses) Option {
	return func(s *settings) { s.FailOnTakes, s.FailOnLoses = takes, loses }
}

// WithAllSteps has stories leave no step out.
func WithAllSteps() Option { return func(s *settings) { s.WholeStories = true } }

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

// ForProject is for `racer check`, which knows more of a project than a Scenario can say. No other program can use it.
func ForProject(adjust func(*model.Scenario, *search.Options)) Option {
	return func(s *settings) { s.adjust = adjust }
}
