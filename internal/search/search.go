package search

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/history"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/runner"
	"github.com/racer/racer/reports"
)

// search is one exploration of one scenario.
type search struct {
	spec    *Spec
	options Options
	workers []*runner.Worker
	tally   *tally
	// asIs reports findings without shrinking them.
	asIs bool

	deadline time.Time
	// progress guards live, which counts schedules as workers finish them.
	progress sync.Mutex
	live     int
}

// inputError is a mistake in the scenario, as opposed to trouble during the search.
type inputError struct{ error }

func (e inputError) Unwrap() error { return e.error }

// Explore searches for races. An error means that the scenario is not valid or the backend cannot start.
func Explore(ctx context.Context, spec *Spec, options Options) (*reports.Result, error) {
	return within(ctx, spec, options, (*search).explore)
}

func within(ctx context.Context, spec *Spec, options Options, work func(*search, context.Context) error) (*reports.Result, error) {
	own := *spec
	s := &search{spec: &own, options: options, tally: newTally(spec, &options)}
	defer func() {
		for _, w := range s.workers {
			w.Close()
		}
	}()
	err := s.open(ctx)
	if err == nil {
		err = work(s, ctx)
	}
	var (
		given *backend.GivenError
		input inputError
	)
	switch {
	case ctx.Err() != nil:
		s.tally.interrupted(s.options.openEnded())
	case errors.As(err, &given), errors.As(err, &input):
		return nil, err
	case err != nil:
		s.tally.trouble(err.Error())
	}
	return s.tally.finish(), nil
}

func (s *search) open(ctx context.Context) error {
	w, err := runner.NewWorker(ctx, &s.spec.Run)
	if err != nil {
		return inputError{err}
	}
	s.workers = append(s.workers, w)
	return s.install(ctx, slices.Concat(s.spec.CRDs, s.spec.Implied))
}

func (s *search) install(ctx context.Context, crds []*backend.CRD) error {
	if err := s.workers[0].Cluster.Install(ctx, crds); err != nil {
		return inputError{err}
	}
	s.spec.Run.Schemas.CRDs = slices.Concat(s.spec.Run.Schemas.CRDs, crds)
	s.spec.Moves.Schemas = s.spec.Run.Schemas
	return nil
}

// hire adds the other workers. Runs on a real server go one at a time.
func (s *search) hire(ctx context.Context) error {
	for s.spec.Run.Backend == backend.Fake && len(s.workers) < s.options.Workers {
		w, err := runner.NewWorker(ctx, &s.spec.Run)
		if err != nil {
			return err
		}
		w.Cluster.ShareCRDs(s.workers[0].Cluster)
		s.workers = append(s.workers, w)
	}
	return nil
}

func (s *search) explore(ctx context.Context) error {
	if s.options.Duration > 0 {
		s.deadline = time.Now().Add(s.options.Duration)
	}
	var streams []stream
	if s.spec.Plain != nil {
		a, err := s.preparePlain(ctx)
		if a == nil || err != nil {
			return err
		}
		if s.options.Picks != nil {
			_, err := s.runBatch(ctx, []task{s.walk(a, s.options.Picks, 1, nil)})
			return err
		}
		if err := s.hire(ctx); err != nil {
			return err
		}
		first := repeated(ctx, s.firstMoves(a))
		if err := s.depthOne(ctx, a, first); err != nil || s.tally.Coverage.Depth == 0 {
			return err
		}
		streams = s.deeper(a, first)
	}
	if s.spec.Generate != nil {
		if err := s.hire(ctx); err != nil {
			return err
		}
		streams = append(streams, s.worlds())
	}
	return s.drain(ctx, streams)
}

// preparePlain returns the hand-made world, or nil if it cannot be raced.
func (s *search) preparePlain(ctx context.Context) (*arena, error) {
	w := s.workers[0]
	premise, err := s.scope(ctx, w, *s.spec.Plain)
	if err != nil {
		return nil, err
	}
	if premise, err = w.SetUp(ctx, premise); err != nil {
		return nil, inputError{err}
	}
	if premise, err = s.installGivenCRDs(ctx, premise); err != nil {
		return nil, err
	}
	a, err := s.prepare(ctx, w, premise, s.options.Generated)
	if err != nil {
		return nil, err
	}
	return s.admit(ctx, a)
}

// admit judges the undisturbed run, and returns the arena if schedules can be judged in it.
func (s *search) admit(ctx context.Context, a *arena) (*arena, error) {
	t, err := s.assess(ctx, s.workers[0], a, a.undisturbed)
	if err != nil {
		return nil, err
	}
	t.trouble = ""
	if err := s.fold(ctx, t); err != nil {
		return nil, err
	}
	reason := a.unfit()
	if reason == "" {
		return a, nil
	}
	// A reconciler that never settles is a finding, and needs no excuse.
	if a.undisturbed.Ending != history.Unsettled || len(s.tally.Kinds()) == 0 {
		s.tally.trouble(reason)
	}
	return nil, nil
}

// installGivenCRDs moves the CRDs that a set-up made to the scenario's own.
func (s *search) installGivenCRDs(ctx context.Context, premise runner.Premise) (runner.Premise, error) {
	var crds []*backend.CRD
	given := premise.Given
	premise.Given = nil
	for _, o := range given {
		if o.GroupVersionKind().GroupKind() != kube.CRDKind {
			premise.Given = append(premise.Given, o)
			continue
		}
		crd, err := kube.AsCRD(o)
		if err != nil {
			return premise, err
		}
		if !slices.ContainsFunc(s.spec.Run.Schemas.CRDs, func(known *backend.CRD) bool { return known.Name == crd.Name }) {
			crds = append(crds, crd)
		}
	}
	s.spec.CRDs = slices.Concat(s.spec.CRDs, crds)
	return premise, s.install(ctx, crds)
}
