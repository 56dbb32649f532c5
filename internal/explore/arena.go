package explore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/racer/racer/internal/diagnose"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/schedule"
	"github.com/racer/racer/reports"
)

// arena is a world and what its undisturbed runs have taught.
type arena struct {
	world       *schedule.World
	undisturbed *schedule.Run
	mask        model.Mask
	manner      schedule.Manner
	controls    controlCache
	generated   bool
	// borrowed is set if the undisturbed run is that of another world.
	borrowed bool
	// widenings counts how often the mask has grown beyond what the undisturbed runs taught.
	widenings int
	// erratic says how the undisturbed runs differed, if racer cannot follow that.
	erratic string
	// anyOrder is set once the subject is known to make its calls in an order of its own, as that of a map.
	anyOrder atomic.Bool
}

// like returns an arena for another world, or another mask, with all that this one has learnt.
func (a *arena) like(world *schedule.World, mask model.Mask) *arena {
	twin := &arena{world: world, undisturbed: a.undisturbed, mask: mask, manner: a.manner, generated: a.generated, borrowed: a.borrowed || world != a.world}
	twin.anyOrder.Store(a.anyOrder.Load())
	return twin
}

// setUp completes a scenario's world with what only the server can tell, and with the work of its set-up.
func (s *search) setUp(ctx context.Context, world model.World) (model.World, error) {
	seed, whole := world.Seed, world.Whole
	err := s.crew.with(func(w *schedule.Worker) error {
		given, err := w.Cluster.Scoped(ctx, world.Given)
		if err != nil {
			return err
		}
		world.Given, world.Own = given, slices.Clone(world.Own)
		for _, o := range given {
			if ref := kube.RefOf(o); s.scenario.Own.Whole(ref, o) {
				world.Own = append(world.Own, ref)
			}
		}
		if world, err = w.SetUp(ctx, world); err != nil {
			return inputError{err}
		}
		return nil
	})
	world.Seed, world.Whole = seed, cmp.Or(whole, new(world))
	return world, err
}

func (s *search) seed(ctx context.Context, given model.World) (world *schedule.World, err error) {
	err = s.crew.with(func(w *schedule.Worker) error {
		if given.Given, err = w.Cluster.Scoped(ctx, given.Given); err == nil {
			world, err = w.Seed(ctx, given)
		}
		return err
	})
	return world, err
}

// prepare seeds a world and runs the subject in it undisturbed, twice, to learn what varies by itself.
func (s *search) prepare(ctx context.Context, given model.World, generated bool) (*arena, error) {
	world, err := s.seed(ctx, given)
	if err != nil {
		return nil, err
	}
	a := &arena{world: world, mask: model.Mask{Ignore: s.scenario.Ignore}, generated: generated}
	undisturbed := func(in *schedule.World, thorough bool) (*schedule.Run, error) {
		run, err := s.run(ctx, in, schedule.Plan{Manner: schedule.Manner{Settled: a.manner.Settled, Thorough: thorough}})
		if err == nil {
			world.Traits.Learn(run)
		}
		return run, err
	}
	if a.undisturbed, err = undisturbed(world, true); err != nil || a.undisturbed.Ending != model.Finished || a.undisturbed.Late != nil {
		return a, err
	}
	twin := world
	if a.undisturbed.Last(creates) != nil {
		// Other UIDs and versions, since the names of new objects may be made from them.
		if twin, err = s.seed(ctx, given); err != nil {
			return nil, err
		}
		twin.Traits = world.Traits
	}
	// The first run did not know to wait for goroutines, or to let the cluster finish.
	again := world.Traits.Concurrent() || a.undisturbed.Waited
	a.manner.Settled = a.undisturbed.Waited
	// A controller's pauses are known by now.
	second, err := undisturbed(twin, !a.undisturbed.Woken)
	if err != nil {
		return nil, err
	}
	world.Traits.RandomNames = model.LearnNames(a.undisturbed.History, second.History)
	a.erratic = a.difference(second, (*model.Step).Writes)
	if len(world.Traits.RandomNames) > 0 || a.erratic == "" && (again || a.difference(second, nil) != "") {
		// What only a first run reads is kept by the subject, and does no harm.
		if a.undisturbed, err = undisturbed(world, true); err != nil {
			return nil, err
		}
		if len(world.Traits.RandomNames) > 0 {
			if second, err = undisturbed(twin, !a.undisturbed.Woken); err != nil {
				return nil, err
			}
		}
		a.erratic = a.difference(second, nil)
	}
	if second.Ending != model.Finished || !madeCall(second) && madeCall(a.undisturbed) {
		second.Detail += "\nIts first run went well. " + resetAdvice
		a.undisturbed = second
		return a, nil
	}
	a.noteOrder(second)
	a.dropLateGaps(second)
	a.mask = a.mask.Learn(a.undisturbed.History, second.History)
	return a, nil
}

// dropLateGaps leaves out the idle passes that only the first run, which waited longer, got to.
func (a *arena) dropLateGaps(usual *schedule.Run) {
	run, met := a.undisturbed, map[model.Gap]bool{}
	for _, opening := range usual.Openings {
		met[opening.Gap] = true
	}
	run.Openings = slices.DeleteFunc(run.Openings, func(o model.Opening) bool {
		return run.Woken && !met[o.Gap] && o.Gap.Occurrence > 1 && !run.ChangedSince(o.Index)
	})
}

const resetAdvice = "If it keeps state outside the cluster, reset that in the scenario's Reset hook."

// difference names a call that one undisturbed run made and the other did not, or is empty. The filter may be nil.
func (a *arena) difference(second *schedule.Run, filter func(*model.Step) bool) string {
	calls := func(run *schedule.Run) map[model.Gap]*model.Step {
		made, masked := map[model.Gap]*model.Step{}, run.Through(a.mask)
		for _, step := range run.Steps {
			// Whether another process needs to look or to watch once more depends on how fast it is.
			timing := step.External && !step.Writes() || step.Resident && len(step.Changes) == 0
			if step.BySubject() && (filter == nil || filter(step)) && !timing && !masked.Ignores(step.Object) {
				made[callOf(step)] = step
			}
		}
		return made
	}
	runs := []*schedule.Run{a.undisturbed, second}
	for i, run := range runs {
		own, others := calls(run), calls(runs[1-i])
		for _, step := range run.Steps {
			if call := callOf(step); own[call] == step && others[call] == nil {
				return fmt.Sprintf("two undisturbed runs made different calls: only the %s made %s", []string{"first", "second"}[i], describeCall(&step.Call))
			}
		}
	}
	return ""
}

// callOf returns what a call has in common with those that do the same in another run.
func callOf(step *model.Step) model.Gap {
	gap := step.Alike()
	gap.Object, _ = model.Family(gap.Object)
	return gap
}

func describeCall(call *model.Call) string {
	text := fmt.Sprintf("%s %s", call.Verb, call.Object)
	if source := call.Stack.Source(); source != nil {
		text += " at " + source.String()
	}
	return text
}

// noteOrder compares a run with the undisturbed one, up to where its schedule begins.
func (a *arena) noteOrder(run *schedule.Run) {
	if a.borrowed {
		return
	}
	usual := a.undisturbed.Steps
	for i, step := range run.Steps[:min(len(run.Steps), len(usual))] {
		if i >= run.Departed || !step.BySubject() || !usual[i].BySubject() {
			return
		}
		if callOf(step) != callOf(usual[i]) {
			a.anyOrder.Store(true)
			return
		}
	}
}

// isExternal reports whether a subject is another process, whose runs are dear.
func isExternal(run *schedule.Run) bool {
	return run.Last(func(step *model.Step) bool { return step.External }) != nil
}

func creates(step *model.Step) bool {
	return slices.ContainsFunc(step.Changes, func(c model.Change) bool { return c.Before == nil })
}

func madeCall(run *schedule.Run) bool {
	return slices.ContainsFunc(run.Raced(), func(s *model.Step) bool { return s.Actor == reports.Subject && !s.Informer })
}

// unfit says why schedules cannot be judged in this world, or is empty.
func (a *arena) unfit() string {
	run := a.undisturbed
	switch {
	case run.Ending == model.Failed:
		return diagnose.Trouble(run.History, "the subject failed undisturbed, in every attempt: "+run.Detail)
	case run.Ending == model.Unsettled:
		return "the reconciler does not settle even undisturbed"
	case run.Ending != model.Finished:
		return diagnose.Trouble(run.History, "undisturbed, "+run.Detail)
	case run.Late != nil:
		return lateReason(run)
	case !madeCall(run) && run.RaceFrom > 0:
		return diagnose.Trouble(run.History, "the subject made no API call after the Change, so there was nothing to race; does it watch what that changes?")
	case !madeCall(run):
		return diagnose.Trouble(run.History, "the subject made no API call on any object, so there was nothing to race; does it use the client or kubeconfig that racer gave it?"+run.Detail)
	case a.erratic != "":
		return diagnose.Trouble(run.History, a.erratic+". "+resetAdvice+" If it chooses at random, give it a fixed seed.")
	}
	return ""
}

func lateReason(run *schedule.Run) string {
	return diagnose.Trouble(run.History, fmt.Sprintf("%s, %s came after the subject had returned, so racer can neither race nor judge it. Have the subject wait for its goroutines.",
		run.Schedule, describeCall(run.Late)))
}
