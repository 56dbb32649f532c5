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
	"github.com/racer/racer/internal/search"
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
// With RACER_WRITE_BASELINE=1 in the environment it accepts what it finds, and updates the baseline: see [WithBaseline].
// With -short, a search beyond one move in the hand-made world is cut down. With -v it tells of
// its progress. If the test's deadline draws near it stops, reports what it has, and fails.
// The result is nil if the scenario is not valid.
func Check(t T, scenario Scenario, options ...Option) *reports.Result {
	t.Helper()
	if scenario.Name == "" {
		// A name of its own, so that it replays no other's traces.
		scenario.Name = numbered(t, "")
	}
	result, err := scenario.once(t.Name(), options, func(options []Option) (*reports.Result, error) {
		t.Helper()
		return checkOnce(t, scenario, options), nil
	})
	if err != nil {
		t.Errorf("racer: %v", err)
	}
	return result
}

func checkOnce(t T, scenario Scenario, options []Option) *reports.Result {
	t.Helper()
	if short := flag.Lookup("test.short"); short != nil && short.Value.String() == "true" {
		options = append(slices.Clip(options), shorten)
	}
	options = append(slices.Clip(options), withinDeadlineOf(t))
	if verbose() {
		options = append(options, WithStatus(logStatus(t)))
	} else {
		options = append(options, WithStatus(announceIfLong(scenario.Name, sayAtOnce)))
	}
	settings, err := newSettings(options)
	if err != nil {
		t.Errorf("racer: %v", err)
		return nil
	}
	baseline, err := baselineOf(t, scenario.Name, settings)
	if err != nil {
		t.Errorf("racer: %v", err)
		return nil
	}
	c := &checker{
		t: t, scenario: scenario, options: append(options, baseline.option()), settings: settings,
		saved: savedTracesOf(t, scenario.Name, settings), baseline: baseline,
	}
	if !settings.single() {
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

// logStatus tells of each finding when it is first seen and when it is confirmed, and of a long search's progress.
func logStatus(t T) func(Status) {
	const interval = 10 * time.Second
	last := time.Now()
	return func(status Status) {
		switch {
		case status.Found != "":
			t.Logf("racer: looking into %s", escape.Line(status.Found))
		case status.Confirmed != "":
			t.Logf("racer: found: %s", escape.Line(status.Confirmed))
		case status.Replaying != "":
			t.Logf("racer: replaying on envtest: %s", escape.Line(status.Replaying))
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

// checked counts the scenarios of each running test, by their name.
var checked struct {
	sync.Mutex
	count map[[2]string]int
}

// numbered returns the test's name, with a number from its second scenario of that name on.
func numbered(t T, scenario string) string {
	checked.Lock()
	defer checked.Unlock()
	key := [2]string{t.Name(), scenario}
	if checked.count == nil {
		checked.count = map[[2]string]int{}
	}
	if checked.count[key]++; checked.count[key] > 1 {
		return fmt.Sprintf("%s #%d", t.Name(), checked.count[key])
	}
	t.Cleanup(func() {
		checked.Lock()
		defer checked.Unlock()
		delete(checked.count, key)
	})
	return t.Name()
}

type checker struct {
	t        T
	scenario Scenario
	options  []Option
	settings *settings
	saved    savedTraces
	baseline baselineFile
	// replayed are the results of the saved traces, and notes what those have to say of the files.
	replayed []*reports.Result
	notes    []string
	outgrown []outgrownTrace
}

// outgrownTrace is a saved trace whose schedule the subject no longer has.
type outgrownTrace struct {
	path string
	*reports.Trace
}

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
		if err != nil {
			c.t.Errorf("racer: replaying %s: %v", path, err)
			continue
		}
		c.replayed = append(c.replayed, result)
		switch {
		case len(result.Unexpected()) > 0 && !c.baseline.writing:
			c.saved.pointTo(result)
			c.t.Errorf("racer: the saved trace %s still fails\n\n%s%s", path, result, c.saved.saveIfSearched(result))
			return result
		case result.Reason != "":
			c.t.Errorf("racer: the saved trace %s tests nothing now: %s\nIf the subject has changed on purpose, delete the file.", path, result.Reason)
		case slices.Contains(result.Notes, search.TraceCanGo):
			c.outgrown = append(c.outgrown, outgrownTrace{path, trace})
		}
		if slices.Contains(result.Notes, oldSecretsNote) {
			c.notes = append(c.notes, path+": "+oldSecretsNote)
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
	if c.settings.single() {
		// No one case has to show what the scenario expects.
		result.Expected, result.ExpectedDeeper = nil, slices.Concat(result.Expected, result.ExpectedDeeper)
		if property, ok := c.t.(*rapid.T); ok && result.Reason == search.NoMoveApplied {
			// rapid draws another case, and fails if too few are of use.
			property.SkipNow()
		}
	} else {
		result.Notes = slices.Concat(result.Notes, c.saved.strandedNotes(), c.notes)
	}
	for _, old := range c.outgrown {
		if result.Reason == "" && !old.ShowsIn(result) {
			result.Notes = append(result.Notes, old.path+": "+search.TraceCanGo)
		}
	}
	if err := c.baseline.write(result, c.replayed); err != nil {
		c.t.Errorf("racer: %v", err)
	}
	c.saved.pointTo(result)
	if verbose() {
		c.t.Logf("racer: %s", result.EffortText())
	}
	if result.AsExpected() {
		c.t.Logf("\n%s", result)
	} else {
		c.t.Errorf("\n%s%s", result, c.saved.save(result))
	}
	return result
}

func fromSeed(seed int) Option { return func(s *settings) { s.worldSeed = &seed } }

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
	options = append(slices.Clip(options), WithBaseline(baselineToRead(settings)))
	f.Add(int32(0), uint64(0), uint64(0), uint64(0))
	f.Fuzz(func(t *testing.T, seed int32, first, second, third uint64) {
		single := append(slices.Clip(options), WithSchedule(Schedule{first, second, third}))
		if scenario.Worlds != nil && (seed != 0 || len(scenario.Given) == 0) {
			world, err := scenario.generate(int(seed))
			if err != nil {
				t.Fatalf("racer: %v", err)
			}
			single = append(single, WithWorld(world), fromSeed(int(seed)))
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

func verbose() bool {
	v := flag.Lookup("test.v")
	return v != nil && v.Value.String() != "false"
}
