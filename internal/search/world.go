package search

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/racer/racer/internal/explain"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/runner"
	"github.com/racer/racer/internal/sim"
	"github.com/racer/racer/internal/terms"
)

// knownWorld is a world and what its undisturbed runs have taught.
type knownWorld struct {
	stored      *sim.World
	undisturbed *sim.Run
	mask        model.Mask
	mode        sim.Mode
	generated   bool
	// borrowed is set if the undisturbed run is that of another world.
	borrowed bool
	// widenings counts how often the mask has grown beyond what the undisturbed runs taught.
	widenings int
	// erratic says how the undisturbed runs differed, if racer cannot follow that.
	erratic string
	// secondStartFailed is set if the subject went well once, and then failed before any reconcile.
	secondStartFailed bool
	// anyOrder is set once the subject is known to make its calls in an order of its own, as that of a map.
	anyOrder atomic.Bool
	// chooses is set once it is known to make other writes from one run to the next. chances is how often a schedule is then run.
	chooses atomic.Bool
	chances int
	// otherOrders is nil but for one controller.
	otherOrders func() []model.Schedule
}

// like returns a world for another world, or another mask, with all that this one has learnt.
func (w *knownWorld) like(world *sim.World, mask model.Mask) *knownWorld {
	twin := &knownWorld{stored: world, undisturbed: w.undisturbed, mask: mask, mode: w.mode.InFull(), generated: w.generated, borrowed: w.borrowed || world != w.stored}
	twin.chances, twin.otherOrders = w.chances, w.otherOrders
	twin.anyOrder.Store(w.anyOrder.Load())
	twin.chooses.Store(w.chooses.Load())
	return twin
}

// setUp completes a scenario's world with what only the server can tell, and with the work of its set-up.
func (s *search) setUp(ctx context.Context, world model.World) (model.World, error) {
	seed, whole := world.Seed, world.Whole
	err := s.runner.With(func(w *sim.Worker) error {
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
		if world, err = s.runner.SetUp(ctx, w, world); err != nil {
			return inputError{err}
		}
		return nil
	})
	world.Seed, world.Whole = seed, cmp.Or(whole, new(world))
	return world, err
}

func (s *search) seed(ctx context.Context, given model.World) (world *sim.World, err error) {
	err = s.runner.With(func(w *sim.Worker) error {
		given.Installed = s.scenario.Installed
		if given.Given, err = w.Cluster.Scoped(ctx, given.Given); err == nil {
			world, err = w.Seed(ctx, given)
		}
		return err
	})
	return world, err
}

// prepare seeds a world and runs the subject in it undisturbed, twice, to learn what varies by itself.
func (s *search) prepare(ctx context.Context, given model.World, generated bool, purpose runner.Purpose) (*knownWorld, error) {
	return s.prepareAfter(ctx, &sim.Habits{}, given, generated, purpose)
}

// prepareAfter is prepare for a subject whose habits are known from a like world.
func (s *search) prepareAfter(ctx context.Context, known *sim.Habits, given model.World, generated bool, purpose runner.Purpose) (*knownWorld, error) {
	world, err := s.seed(ctx, given)
	if err != nil {
		return nil, err
	}
	world.Habits.Inherit(known)
	w := &knownWorld{stored: world, mask: model.Mask{Ignore: s.scenario.Ignore}, generated: generated}
	undisturbed := func(in *sim.World, thorough bool) (*sim.Run, error) {
		// One controller's generated name is often the start of another's names and hashes.
		otherNames := in != world && w.undisturbed.Last(func(s *model.Step) bool { return s.Resident && !s.External }) != nil
		run, err := s.runner.Run(ctx, in, sim.Plan{OtherNames: otherNames, Mode: sim.Mode{Settled: w.mode.Settled, Thorough: thorough}}, purpose)
		if err == nil {
			world.Habits.Learn(run)
			s.report(func(status *Status) { status.Undisturbed++ })
		}
		return run, err
	}
	if w.undisturbed, err = undisturbed(world, true); err != nil || w.undisturbed.Ending != model.Finished || w.undisturbed.Late != nil {
		return w, err
	}
	// Other UIDs and versions, since names and values may be made from them.
	twin, err := s.seed(ctx, given)
	if err != nil {
		return nil, err
	}
	twin.Habits = world.Habits
	// The first run did not know to wait for goroutines, or to let the cluster finish.
	again := world.Habits.Concurrent && !known.Concurrent || w.undisturbed.Waited
	w.mode.Settled = w.undisturbed.Waited
	// A controller's pauses are known by now.
	second, err := undisturbed(twin, !w.undisturbed.Woken)
	if err != nil {
		return nil, err
	}
	world.Habits.RandomNames = model.LearnNames(w.undisturbed.History, second.History)
	w.erratic = w.difference(second, (*model.Step).Writes)
	if len(world.Habits.RandomNames) > 0 || w.erratic == "" && (again || w.difference(second, nil) != "") {
		// What only a first run reads is kept by the subject, and does no harm.
		if w.undisturbed, err = undisturbed(world, true); err != nil {
			return nil, err
		}
		if len(world.Habits.RandomNames) > 0 {
			if second, err = undisturbed(twin, !w.undisturbed.Woken); err != nil {
				return nil, err
			}
		}
		w.erratic = w.difference(second, nil)
	}
	if w.erratic != "" && second.External() && !second.Thorough {
		// A process that waits for a timer, or on a busy machine, only looks quiet. If that was all, no run of this world may hurry.
		if second, err = undisturbed(twin, true); err != nil {
			return nil, err
		}
		w.erratic, w.mode.Thorough = w.difference(second, nil), true
	}
	if second.Ending != model.Finished || !madeCall(second) && madeCall(w.undisturbed) {
		second.Detail += "\nIts first run went well. " + resetAdvice
		w.undisturbed, w.secondStartFailed = second, second.Ending != model.Finished && len(second.Reconciles) == 0
		return w, nil
	}
	w.noteOrder(second)
	w.dropLateGaps(second)
	w.mask = w.mask.Learn(w.undisturbed.History, second.History)
	if w.undisturbed.Woken && len(s.scenario.Subjects) == 1 {
		w.otherOrders = sync.OnceValue(func() []model.Schedule { return s.findOtherOrders(ctx, w) })
	}
	if w.erratic != "" && !w.undisturbed.External() {
		err = s.followChoice(ctx, w, purpose)
	}
	return w, err
}

// dropLateGaps leaves out the idle passes that only the first run, which waited longer, got to.
func (w *knownWorld) dropLateGaps(usual *sim.Run) {
	run, met := w.undisturbed, map[model.Gap]bool{}
	for _, opening := range usual.Openings {
		met[opening.Gap] = true
	}
	run.Openings = slices.DeleteFunc(run.Openings, func(o model.Opening) bool {
		return run.Woken && !met[o.Gap] && o.Gap.Occurrence > 1 && !run.ChangedSince(o.Index)
	})
}

const resetAdvice = "If it keeps state outside the cluster, reset that in the scenario's Reset hook."

// difference names a call that one undisturbed run made and the other did not, or is empty. The filter may be nil.
func (w *knownWorld) difference(second *sim.Run, filter func(*model.Step) bool) string {
	calls := func(run *sim.Run) map[model.Gap]*model.Step {
		made, masked := map[model.Gap]*model.Step{}, run.Through(w.mask)
		for _, step := range run.Steps {
			// Whether another process needs to look or to watch once more depends on how fast it is.
			timing := step.External && !step.Writes() || step.Resident && len(step.Changes) == 0
			if step.BySubject() && (filter == nil || filter(step)) && !timing && !masked.Ignores(step.Object) {
				made[callOf(step)] = step
			}
		}
		return made
	}
	runs := []*sim.Run{w.undisturbed, second}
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
func (w *knownWorld) noteOrder(run *sim.Run) {
	if w.borrowed || run.Resumed {
		return
	}
	usual := w.undisturbed.Steps
	for i, step := range run.Steps[:min(len(run.Steps), len(usual))] {
		if i >= run.Departed || !step.BySubject() || !usual[i].BySubject() {
			return
		}
		if callOf(step) != callOf(usual[i]) {
			w.anyOrder.Store(true)
			return
		}
	}
}

func madeCall(run *sim.Run) bool {
	return slices.ContainsFunc(run.Raced(), func(s *model.Step) bool { return s.Actor == terms.Subject && !s.Informer })
}

// unfit says why schedules cannot be judged in this world, or is empty.
func (w *knownWorld) unfit() string {
	run := w.undisturbed
	switch {
	case run.Ending == model.Failed && len(run.Dialled) > 0:
		return explain.Trouble(run.History, fmt.Sprintf("the subject failed undisturbed, in every attempt: %s\nIt may need the network, which it does not get: it dialled %s.", run.Detail, strings.Join(explain.Dialled(run.History), ", ")))
	case run.Ending == model.Failed:
		return explain.Trouble(run.History, "the subject failed undisturbed, in every attempt: "+run.Detail)
	case run.Ending == model.Unsettled:
		return "the reconciler does not settle even undisturbed"
	case run.Ending != model.Finished:
		return explain.Trouble(run.History, "undisturbed, "+run.Detail)
	case run.Late != nil:
		return lateReason(run)
	case !madeCall(run) && run.RaceFrom > 0:
		return explain.Trouble(run.History, "the subject made no API call after "+run.UserSteps[len(run.UserSteps)-1].Name+", so there was nothing to race; does it watch what that changes?")
	case !madeCall(run):
		return explain.Trouble(run.History, "the subject made no API call on any object, so there was nothing to race; does it use the client or kubeconfig that racer gave it?"+run.Detail)
	case w.erratic != "":
		return explain.Trouble(run.History, w.erratic+". "+resetAdvice+" If it chooses at random among many, give it a fixed seed.")
	}
	return ""
}

func lateReason(run *sim.Run) string {
	return explain.Trouble(run.History, fmt.Sprintf("%s, %s came after the subject had returned, so racer can neither race nor judge it. Have the subject wait for its goroutines.",
		run.Schedule, describeCall(run.Late)))
}
