package harness

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/racer/racer/internal/escape"
	"github.com/racer/racer/internal/explore"
	"github.com/racer/racer/reports"
)

// T is what [Check] needs of a test. *testing.T, GinkgoT() and *rapid.T all have it.
type T interface {
	Helper()
	Name() string
	Cleanup(func())
	Logf(format string, args ...any)
	Errorf(format string, args ...any)
}

// Check searches the scenario for races, and fails the test unless the result
// is as the scenario expects. Inconclusive is a failure.
//
// It saves the trace of each failure under testdata/racer, and replays the
// traces found there first: commit them, and they are a regression suite.
// With -short, a search beyond one move in the hand-made world is cut down. With -v it tells of
// its progress. If the test's deadline draws near it stops, reports what it has, and fails.
// The result is nil if the scenario is not valid.
func Check(t T, scenario Scenario, options ...Option) *reports.Result {
	t.Helper()
	if scenario.Name == "" {
		scenario.Name = nameFor(t)
	}
	if short := flag.Lookup("test.short"); short != nil && short.Value.String() == "true" {
		options = append(slices.Clip(options), shorten)
	}
	options = append(slices.Clip(options), withinDeadlineOf(t))
	if verbose := flag.Lookup("test.v"); verbose != nil && verbose.Value.String() != "false" {
		options = append(options, WithStatus(logStatus(t)))
	}
	settings, err := newSettings(options)
	if err != nil {
		t.Errorf("racer: %v", err)
		return nil
	}
	c := &checker{t: t, scenario: scenario, options: options, settings: settings, saved: savedTracesOf(t, scenario.Name, settings)}
	if !c.single() {
		if result := c.replaySaved(); result != nil {
			return result
		}
	}
	return c.explore()
}

// withinDeadlineOf ends the search before go test's timeout would, which throws away all that was found.
func withinDeadlineOf(t T) Option {
	timed, ok := t.(interface{ Deadline() (time.Time, bool) })
	if !ok {
		return nil
	}
	deadline, ok := timed.Deadline()
	if !ok {
		return nil
	}
	margin := min(time.Until(deadline)/10, 10*time.Second)
	return func(s *settings) { s.Deadline = deadline.Add(-margin) }
}

// logStatus tells of each finding when it is first seen, and of a long search's progress.
func logStatus(t T) func(Status) {
	const interval = 10 * time.Second
	last := time.Now()
	return func(status Status) {
		switch {
		case status.Found != "":
			t.Logf("racer: looking into %s", escape.Line(status.Found))
		case time.Since(last) < interval:
		case status.Left > 0:
			last = time.Now()
			t.Logf("racer: %d schedules, %d findings; %d first moves left, about %s", status.Schedules, status.Findings, status.Left, status.Remaining.Round(time.Second))
		default:
			last = time.Now()
			t.Logf("racer: %d schedules, %d findings", status.Schedules, status.Findings)
		}
	}
}

func shorten(s *settings) {
	s.Depth, s.short = 1, true
}

// unnamed counts, by test, the scenarios that have taken its name.
var unnamed struct {
	sync.Mutex
	count map[string]int
}

// nameFor gives each scenario of a test a name of its own, so that none replays another's traces.
func nameFor(t T) string {
	unnamed.Lock()
	defer unnamed.Unlock()
	name := t.Name()
	if unnamed.count == nil {
		unnamed.count = map[string]int{}
	}
	if unnamed.count[name]++; unnamed.count[name] > 1 {
		return fmt.Sprintf("%s #%d", name, unnamed.count[name])
	}
	t.Cleanup(func() {
		unnamed.Lock()
		defer unnamed.Unlock()
		delete(unnamed.count, name)
	})
	return name
}

type checker struct {
	t        T
	scenario Scenario
	options  []Option
	settings *settings
	saved    savedTraces
}

// single reports whether this is one case of the caller's own property test.
func (c *checker) single() bool { return c.settings.Picks != nil || c.settings.world != nil }

// replaySaved returns the result of the first saved trace that still fails, or nil.
func (c *checker) replaySaved() *reports.Result {
	c.t.Helper()
	paths, err := c.saved.paths()
	if err != nil {
		c.t.Errorf("racer: %v", err)
	}
	for _, path := range paths {
		trace, err := reports.LoadTrace(path)
		if err != nil {
			c.t.Errorf("racer: %v", err)
			continue
		}
		result, err := Replay(context.Background(), c.scenario, trace, c.options...)
		switch {
		case err != nil:
			c.t.Errorf("racer: replaying %s: %v", path, err)
		case len(result.Unexpected()) > 0:
			c.saved.pointTo(result)
			c.t.Errorf("racer: the saved trace %s still fails\n\n%s", path, result)
			return result
		case result.Reason != "":
			c.t.Errorf("racer: the saved trace %s tests nothing now: %s\nIf the subject has changed on purpose, delete the file.", path, result.Reason)
		}
	}
	return nil
}

func (c *checker) explore() *reports.Result {
	c.t.Helper()
	result, err := Explore(context.Background(), c.scenario, c.options...)
	if err != nil {
		c.t.Errorf("racer: %v", err)
		return nil
	}
	if c.single() {
		// No one case has to show what the scenario expects.
		result.Expected, result.ExpectedDeeper = nil, slices.Concat(result.Expected, result.ExpectedDeeper)
		if property, ok := c.t.(*rapid.T); ok && result.Reason == explore.NoMoveApplied {
			// rapid draws another case, and fails if too few are of use.
			property.SkipNow()
		}
	} else {
		result.Notes = append(result.Notes, c.saved.strandedNotes()...)
	}
	c.saved.pointTo(result)
	if result.AsExpected() {
		c.t.Logf("\n%s", result)
	} else {
		c.t.Errorf("\n%s%s", result, c.saved.save(result))
	}
	return result
}

// Fuzz makes the scenario a native fuzz target, whose inputs choose a world and
// a schedule. It first does what [Check] does, so a plain go test covers that.
func Fuzz(f *testing.F, scenario Scenario, options ...Option) {
	f.Helper()
	if scenario.Name == "" {
		scenario.Name = f.Name()
	}
	if Check(f, scenario, options...); f.Failed() {
		return
	}
	settings, _ := newSettings(options)
	saved := savedTracesOf(f, scenario.Name, settings)
	f.Add(int32(0), uint64(0), uint64(0), uint64(0))
	f.Fuzz(func(t *testing.T, seed int32, first, second, third uint64) {
		single := append(slices.Clip(options), WithSchedule(Schedule{first, second, third}))
		if scenario.Worlds != nil && (seed != 0 || len(scenario.Given) == 0) {
			world, err := scenario.generate(int(seed))
			if err != nil {
				t.Fatalf("racer: %v", err)
			}
			single = append(single, WithWorld(world))
		}
		result, err := Explore(t.Context(), scenario, single...)
		if err != nil {
			t.Fatalf("racer: %v", err)
		}
		// An input that tests nothing is no failure: the Check above has shown that others do.
		if len(result.Unexpected()) > 0 || result.Reason != "" && result.Schedules > 0 {
			saved.pointTo(result)
			t.Errorf("\n%s%s", result, saved.save(result))
		}
	})
}
