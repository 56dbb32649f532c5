package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/racer/racer/internal/explain"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/reports"
)

// ErrNeedsSecrets is in the error of a replay whose scenario cannot supply what the trace withholds.
var ErrNeedsSecrets = errors.New("takes them from the scenario")

// noteSecrets leaves out generated worlds, of which there may be any number. Their findings bring their own.
func (y *tally) noteSecrets(w *knownWorld) {
	if w.stored.Seed == nil {
		y.secrets = y.secrets.WithWorld(w.stored.World).With(w.undisturbed.History)
	}
}

func (y *tally) withholdSecrets(finding *reports.Finding, found *evidence) {
	world := found.world.stored.World
	whole := *cmp.Or(world.Whole, &world)
	secrets := found.Secrets.With(found.Run.History).With(found.world.undisturbed.History).WithWorld(whole)
	secrets.Withhold(finding.Case, whole)
	y.secrets = y.secrets.And(secrets)
}

type sharedSecrets struct{}

// SharingSecrets returns a context under which a search adds the secrets that it has seen to the caller's, who has text of its own to hide them in.
func SharingSecrets(ctx context.Context, into *explain.Secrets) context.Context {
	return context.WithValue(ctx, sharedSecrets{}, into)
}

func (s *search) shareSecrets(ctx context.Context) {
	if into, ok := ctx.Value(sharedSecrets{}).(*explain.Secrets); ok {
		*into = into.And(s.tally.secrets).WithWorld(*cmp.Or(s.scenario.Plain, &model.World{}))
	}
}

func generate(scenario *model.Scenario, seed int) (model.World, error) {
	world, err := scenario.Generate(seed)
	world.Seed = &seed
	return world, err
}

// worldOf returns the scenario's world after its set-up: that of the seed, if there is one.
// It has a cluster of its own, since the set-up may install the CRDs that a replay starts with.
func worldOf(ctx context.Context, scenario *model.Scenario, seed *int) (world model.World, err error) {
	switch {
	case seed != nil && scenario.Generate != nil:
		if world, err = generate(scenario, *seed); err != nil {
			return world, err
		}
	case scenario.Plain != nil:
		world = *scenario.Plain
	}
	done := false
	result, err := within(ctx, scenario, Options{Workers: 1}, func(s *search, ctx context.Context) (err error) {
		world, err = s.setUp(ctx, world)
		done, s.tally.secrets = err == nil, s.tally.secrets.WithWorld(world)
		return err
	})
	if err == nil && !done {
		err = fmt.Errorf("its world could not be made: %s", result.Reason)
	}
	return world, err
}

// ShowsSecrets reports whether a case holds the value of a Secret, as those of older traces do.
func ShowsSecrets(stored *reports.Case) bool {
	world, err := adoptCase(&model.Scenario{}, stored, nil)
	if err != nil {
		return false
	}
	copied := *stored
	copied.Given, copied.Schedule = slices.Clone(stored.Given), slices.Clone(stored.Schedule)
	explain.Secrets{}.Withhold(&copied, world)
	return len(copied.Secrets) > 0
}
