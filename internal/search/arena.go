package search

import (
	"context"
	"slices"

	"k8s.io/utils/lru"

	"github.com/racer/racer/internal/history"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/runner"
	"github.com/racer/racer/internal/story"
	"github.com/racer/racer/reports"
)

// cachedControls bounds the memory of a long search.
const cachedControls = 2048

// arena is a world and what its undisturbed runs have taught.
type arena struct {
	world       *runner.World
	undisturbed *runner.Run
	mask        history.Mask
	controls    *lru.Cache
	generated   bool
	// widened is set once the mask has grown beyond what the undisturbed runs taught.
	widened bool
}

func newArena(world *runner.World, mask history.Mask, generated bool) *arena {
	return &arena{world: world, mask: mask, controls: lru.New(cachedControls), generated: generated}
}

// scope completes a scenario's premise with what only the server can tell.
func (s *search) scope(ctx context.Context, w *runner.Worker, premise runner.Premise) (runner.Premise, error) {
	given, err := w.Cluster.Scoped(ctx, premise.Given)
	premise.Given, premise.Own = given, slices.Clone(premise.Own)
	for _, o := range given {
		if ref := kube.RefOf(o); s.spec.Rules.Own.Whole(ref, o) {
			premise.Own = append(premise.Own, ref)
		}
	}
	return premise, err
}

// prepare seeds a world and runs the subject in it undisturbed, twice, to learn what varies by itself.
func (s *search) prepare(ctx context.Context, w *runner.Worker, premise runner.Premise, generated bool) (*arena, error) {
	world, err := w.Seed(ctx, premise)
	if err != nil {
		return nil, err
	}
	a := newArena(world, history.Mask{Ignore: s.spec.Ignore}, generated)
	if a.undisturbed, err = w.Race(ctx, world, nil, nil); err != nil || a.undisturbed.Ending != history.Finished {
		return a, err
	}
	twin := world
	if a.undisturbed.Last(creates) != nil {
		// Other UIDs and versions, since the names of new objects may be made from them.
		if twin, err = w.Seed(ctx, premise); err != nil {
			return nil, err
		}
	}
	second, err := w.Race(ctx, twin, nil, nil)
	if err != nil {
		return nil, err
	}
	if names := history.LearnNames(a.undisturbed.History, second.History); len(names) > 0 {
		world.RandomNames, twin.RandomNames = names, names
		if a.undisturbed, err = w.Race(ctx, world, nil, nil); err != nil {
			return nil, err
		}
		if second, err = w.Race(ctx, twin, nil, nil); err != nil {
			return nil, err
		}
	}
	if second.Ending != history.Finished || !madeCall(second) && madeCall(a.undisturbed) {
		second.Detail += "\nIts first run went well. If it keeps state outside the cluster, reset that in the scenario's Reset hook."
		a.undisturbed = second
		return a, nil
	}
	a.mask = a.mask.Learn(a.undisturbed.History, second.History)
	return a, nil
}

func creates(step *history.Step) bool {
	return slices.ContainsFunc(step.Changes, func(c history.Change) bool { return c.Before == nil })
}

func madeCall(run *runner.Run) bool {
	return run.Last(func(s *history.Step) bool { return s.Actor == reports.Subject }) != nil
}

// unfit says why schedules cannot be judged in this world, or is empty.
func (a *arena) unfit() string {
	run := a.undisturbed
	switch {
	case run.Ending == history.Failed:
		return story.Trouble(run.History, "the subject failed undisturbed, in every attempt: "+run.Detail)
	case run.Ending == history.Unsettled:
		return "the reconciler does not settle even undisturbed"
	case run.Ending != history.Finished:
		return story.Trouble(run.History, "undisturbed, "+run.Detail)
	case !madeCall(run):
		return story.Trouble(run.History, "the subject made no API call on any object, so there was nothing to race; does it use the client or kubeconfig that racer gave it?"+run.Detail)
	}
	return ""
}
