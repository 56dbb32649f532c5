package search

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/explain"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/runner"
	"github.com/racer/racer/internal/sim"
	"github.com/racer/racer/reports"
)

// search is one exploration of one scenario.
type search struct {
	scenario *model.Scenario
	options  Options
	runner   *runner.Runner
	tally    *tally
	budget   *budget
	// reactions is changed only between batches.
	reactions reactions
	// outlasting holds the suspects that a binary's timers were seen not to mend.
	outlasting sync.Map
	// asIs reports findings without shrinking them.
	asIs bool

	// progress guards status, which is updated as workers finish schedules.
	progress sync.Mutex
	status   Status
	// firstMovesBegan and firstMovesTried are what the estimate of the rest is made from.
	firstMovesBegan time.Time
	firstMovesTried int
}

// inputError is a mistake in the scenario, as opposed to trouble during the search.
type inputError struct{ error }

func (e inputError) Unwrap() error { return e.error }

// Explore searches for races. An error means that the scenario is not valid or the backend cannot start.
func Explore(ctx context.Context, scenario *model.Scenario, options Options) (*reports.Result, error) {
	return within(ctx, scenario, options, (*search).explore)
}

func within(ctx context.Context, scenario *model.Scenario, options Options, work func(*search, context.Context) error) (*reports.Result, error) {
	own := *scenario
	s := &search{scenario: &own, options: options, tally: newTally(&own, &options), budget: newBudget(&options)}
	defer s.shareSecrets(ctx)
	err := s.open(ctx)
	defer s.runner.Close()
	if err == nil {
		err = work(s, ctx)
	}
	var (
		given *backend.GivenError
		input inputError
		code  *sim.CodeError
		ended *runner.EndedError
	)
	switch {
	case ctx.Err() != nil:
		s.tally.interrupted(s.options.openEnded())
	case errors.As(err, &code):
		return nil, maskedError{explain.Trouble(code.History, code.Error()), code.Err}
	case errors.As(err, &given), errors.As(err, &input):
		return nil, err
	case errors.As(err, &ended):
		if errors.Is(err, runner.ErrKeptChannel) && s.options.Unrepeatable != nil {
			s.options.Unrepeatable(runner.ErrKeptChannel.Error())
		}
		s.tally.endedBy(explain.Trouble(ended.History, ended.Error()))
	case err != nil:
		s.tally.endedBy(err.Error())
	case s.budget.forced && s.budget.expired.Load():
		s.tally.endedBy(s.deadlineReason())
	case s.budget.expired.Load() && s.tally.Schedules == 0:
		s.tally.Notes = append(s.tally.Notes, s.budget.tooShortNote())
	case s.options.Whole && s.tally.Coverage.Left > 0:
		s.tally.outOfTime = "the budget ran out before the search had ended" + s.whatIsLeft() + ". A part of a search is no pass"
	case s.ranOutOfTime():
		s.tally.outOfTime = "the time ran out before the default search had ended" + s.whatIsLeft() +
			". A slower machine would test less, so this is no pass: give the search more time, or a budget of runs"
	}
	for _, effort := range s.runner.Efforts() {
		s.tally.Effort = append(s.tally.Effort, reports.Effort{Purpose: string(effort.Purpose), Runs: effort.Runs, CPUSeconds: float64(effort.CPU.Milliseconds()) / 1000})
	}
	result := s.tally.finish()
	s.tally.secrets.HideIn(result)
	return result, nil
}

// maskedError prints with Secret values masked, and keeps its cause for errors.Is.
type maskedError struct {
	text  string
	cause error
}

func (e maskedError) Error() string { return e.text }
func (e maskedError) Unwrap() error { return e.cause }

func (s *search) deadlineReason() string {
	return "the test's deadline came before the search had ended" + s.whatIsLeft() + ". Raise -timeout, or give the search a budget of runs"
}

func (s *search) whatIsLeft() string {
	if s.status.Left <= 0 {
		return ""
	}
	return fmt.Sprintf("; the %d schedules that are left would take about %s more", s.status.Left, max(time.Second, s.status.Remaining.Round(time.Second)))
}

// ranOutOfTime reports whether the user's duration, and not their budget of runs, cut the default search short.
func (s *search) ranOutOfTime() bool {
	worlds := 0
	for n := 1; n <= s.options.Worlds && s.scenario.Generate != nil; n++ {
		if s.options.mine(n) {
			worlds++
		}
	}
	return s.options.Duration > 0 && !s.options.Fuzzing && s.room() > 0 && (s.tally.Coverage.Left > 0 || s.tally.Coverage.Worlds < worlds)
}

func (s *search) open(ctx context.Context) error {
	var err error
	if s.runner, err = runner.New(ctx, s.scenario, s.options.Launcher); err == nil {
		err = s.runner.Cluster().Install(ctx, s.scenario.AllCRDs())
	}
	if err != nil {
		return inputError{err}
	}
	s.budget.perRun = s.runner.PerRun
	if s.scenario.Installed, err = s.runner.Cluster().Scoped(ctx, s.scenario.Installed); err != nil {
		return err
	}
	// A set-up or the subject may yet install the kinds that are not known now.
	_, err = s.resolveKinds()
	return err
}

func (s *search) growFor(ctx context.Context, w *knownWorld) error {
	return s.runner.Grow(ctx, min(s.options.Workers, runner.UsefulWorkers(w.undisturbed, runtime.GOMAXPROCS(0))))
}

func (s *search) explore(ctx context.Context) error {
	var streams []stream
	if s.scenario.Plain != nil {
		worlds, err := s.prepareHandMade(ctx)
		if len(worlds) == 0 || err != nil {
			return err
		}
		if s.options.Picks != nil {
			_, err := s.runBatch(ctx, []task{s.walk(worlds[len(worlds)-1], s.options.Picks, 1, nil)})
			return err
		}
		if err := s.depthOne(ctx, worlds); err != nil || s.tally.Coverage.Depth == 0 {
			return err
		}
		if err := s.followBranches(ctx, worlds); err != nil || s.tally.Coverage.Depth == 0 {
			return err
		}
		for _, w := range worlds {
			streams = append(streams, s.deeper(w)...)
		}
	} else if err := s.refuseUnknownKinds(); err != nil {
		return err
	}
	if s.scenario.Generate != nil {
		if err := s.runner.Grow(ctx, s.options.Workers); err != nil {
			return err
		}
		streams = append(streams, s.worlds())
	}
	return s.drain(ctx, streams)
}

// installGivenCRDs moves the CRDs that a set-up made to the scenario's own.
func (s *search) installGivenCRDs(ctx context.Context, world model.World) (model.World, error) {
	var crds []*backend.CRD
	given := world.Given
	world.Given = nil
	for _, o := range given {
		if o.GroupVersionKind().GroupKind() != kube.CRDKind {
			world.Given = append(world.Given, o)
			continue
		}
		crd, err := kube.AsCRD(o)
		if err != nil {
			return world, err
		}
		if !slices.ContainsFunc(s.scenario.AllCRDs(), func(known *backend.CRD) bool { return known.Name == crd.Name }) {
			crds = append(crds, crd)
		}
	}
	s.scenario.CRDs = slices.Concat(s.scenario.CRDs, crds)
	if err := s.runner.Cluster().Install(ctx, crds); err != nil {
		return world, inputError{err}
	}
	return world, nil
}
