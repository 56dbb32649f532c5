package search

import (
	"context"
	"iter"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/racer/racer/internal/check"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/runner"
	"github.com/racer/racer/internal/sim"
	"github.com/racer/racer/internal/sim/faults"
	"github.com/racer/racer/internal/terms"
)

// A subject can have a choice that is no race: the order of its reconciles, or a draw of its own. Its runs are then
// held against controls that chose otherwise too, so that only a schedule of that order is blamed for what the order does.

// mostOrders bounds the other orders of reconciles that are tried for that.
const mostOrders = 16

// others yields the controls once more, and then in each other order and with other draws. It yields none if the subject has no choice.
func (c *controlSource) others(run *sim.Run) iter.Seq[*check.Control] {
	return func(yield func(*check.Control) bool) {
		w, scenario := c.world, c.search.scenario
		orders, repeats := []model.Schedule{nil}, 1
		reordered := check.Reordered(run.History, scenario)
		if !reordered && w.otherOrders != nil {
			orders = append(orders, w.otherOrders()...)
		}
		if w.chooses.Load() {
			repeats = anyOrderRepeats
		}
		for repeat := 0; repeat < repeats && (reordered || len(orders)*repeats > 1); repeat++ {
			for _, order := range orders {
				for plan := range controlPlans(scenario, run) {
					plan.kept = slices.Concat(plan.kept, order)
					var other *sim.Run
					if other, c.err = c.recall(plan.runnable(), c.repeat+repeat, runner.Controls); c.err != nil || !yield(c.controlOf(plan, other).Control) {
						return
					}
				}
			}
		}
	}
}

// findOtherOrders returns the orders of a controller's reconciles, or of its lists, in which the undisturbed run ends otherwise.
func (s *search) findOtherOrders(ctx context.Context, w *knownWorld) (found []model.Schedule) {
	gaps, met := newGaps(s.scenario, w.undisturbed), map[class]bool{}
	for _, c := range faults.Derive(s.scenario, w.undisturbed.History, w.undisturbed.Openings) {
		order := model.Schedule{c.Departure}
		if !order.Reorders() && !order.Has(terms.MoveShuffle) || len(met) == mostOrders {
			continue
		}
		gap, _ := gaps.classOf(c)
		if gap = classFrom(gap, familyOf(c.Gap.Object)); met[gap] {
			continue
		}
		met[gap] = true
		// An error comes again in the search's own run of that order.
		usual, err := s.runner.Recall(ctx, w.stored, sim.Plan{Mode: w.mode}, 0, runner.Controls)
		other, otherErr := s.runner.Run(ctx, w.stored, sim.Plan{Schedule: order, Mode: w.mode}, runner.Controls)
		if err == nil && otherErr == nil && other.Unplayed == nil && !check.EndAlike(other.Through(w.mask), usual.Through(w.mask)) {
			found = append(found, order)
		}
	}
	return found
}

// deedsOf returns the subject's calls among the steps that changed something.
func deedsOf(steps []*model.Step) sets.Set[model.Gap] {
	deeds := sets.New[model.Gap]()
	for _, step := range steps {
		if step.BySubject() && len(step.Changes) > 0 {
			deeds.Insert(callOf(step))
		}
	}
	return deeds
}

// linesOf is the same for two runs whose writes come from the same lines, whichever objects those are on.
func linesOf(run *sim.Run) class {
	var lines []class
	for _, step := range run.Raced() {
		if step.BySubject() && step.Writes() {
			lines = append(lines, classFrom(step.Stack.Key(), kube.KindOf(step.Object)))
		}
	}
	slices.Sort(lines)
	return classFrom(slices.Compact(lines))
}

// noteChoice compares a run with the undisturbed one, up to where its schedule begins.
func (w *knownWorld) noteChoice(run *sim.Run) {
	if w.borrowed || run.Ending != model.Finished || run.Schedule.HasVariant(model.Late) || run.External() {
		return
	}
	usual, made := deedsOf(w.undisturbed.Raced()), deedsOf(run.Steps[run.RaceFrom:max(run.RaceFrom, min(run.Departed, len(run.Steps)))])
	if !usual.IsSuperset(made) || run.Departed > len(run.Steps) && !made.Equal(usual) {
		w.chooses.Store(true)
	}
}

// draws returns that many undisturbed runs.
func (s *search) draws(ctx context.Context, w *knownWorld, n int, purpose runner.Purpose) (runs []*sim.Run, err error) {
	runs = make([]*sim.Run, n)
	return runs, s.runner.Each(n, func(i int) (err error) {
		runs[i], err = s.runner.Recall(ctx, w.stored, sim.Plan{Mode: w.mode}, i, purpose)
		return err
	})
}

// followChoice takes two undisturbed runs that differ for a draw if the subject comes back to the lines of the first,
// which one that keeps state from run to run does not.
func (s *search) followChoice(ctx context.Context, w *knownWorld, purpose runner.Purpose) error {
	runs, err := s.draws(ctx, w, anyOrderRepeats, purpose)
	if err != nil || slices.ContainsFunc(runs, func(run *sim.Run) bool { return run.Ending != model.Finished }) {
		return err
	}
	if slices.ContainsFunc(runs, func(run *sim.Run) bool { return w.difference(run, nil) == "" }) {
		w.erratic = ""
		w.chooses.Store(true)
	}
	return nil
}

// branchChances is how often a schedule is run in a world whose subject draws, since what follows its move is chance too.
const branchChances = 6

// followBranches searches the worlds again in which the subject turned out to draw, once for each branch that it was seen to take.
func (s *search) followBranches(ctx context.Context, worlds []*knownWorld) error {
	var branches []*knownWorld
	for _, w := range worlds {
		if !w.chooses.Load() {
			continue
		}
		runs, err := s.draws(ctx, w, anyOrderRepeats, runner.Undisturbed)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(runs, func(run *sim.Run) bool { return !deedsOf(run.Raced()).Equal(deedsOf(runs[0].Raced())) }) {
			continue
		}
		met := map[class]bool{}
		for _, run := range runs {
			if lines := linesOf(run); !met[lines] && run.Ending == model.Finished {
				branch := w.like(w.stored, w.mask)
				branch.undisturbed, branch.mode, branch.chances, met[lines] = run, w.mode, branchChances, true
				branches = append(branches, branch)
			}
		}
	}
	if len(branches) == 0 {
		return nil
	}
	// So far each gap was given one chance to come.
	s.tally.vanished = 0
	return s.depthOne(ctx, branches)
}
