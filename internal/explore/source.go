package explore

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/racer/racer/internal/diagnose"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/oracle"
	"github.com/racer/racer/internal/schedule"
	"github.com/racer/racer/internal/subject"
	"github.com/racer/racer/reports"
)

// controlSource runs controls as the oracle asks for them.
type controlSource struct {
	search *search
	ctx    context.Context
	arena  *arena
	mask   model.Mask
	// cached lets it share controls with other schedules.
	cached bool
	// repeats is how many more times each serial control is run, for a subject that goes in any order.
	repeats int
	// suspected is the cause that is being shrunk, if one is. What is left of its case is confirmed afterwards.
	suspected diagnose.Cause

	// known are controls that have been run, to be seen through the present mask. drawn are those that the oracle has taken.
	known, drawn []*drawnControl
	// ahead holds, by key, the runs that were foreseen.
	ahead map[string][]pendingRun
	// restarts holds, by key, the started-over runs that have been made.
	restarts map[string]*schedule.Run
	// panicked is a control in which the subject did. It is compared with nothing.
	panicked *drawnControl
	err      error
}

// sourceFor returns a source for one schedule, which shares the arena's controls.
func (s *search) sourceFor(ctx context.Context, a *arena) *controlSource {
	return &controlSource{search: s, ctx: ctx, arena: a, mask: a.mask, cached: true}
}

type drawnControl struct {
	*oracle.Control
	controlPlan
	impatient bool
}

// judgement is what the oracle and the classifier make of a run.
type judgement struct {
	findings, intrusions []diagnose.Finding
	acquittals           []oracle.Acquittal
}

func (c *controlSource) judge(run *schedule.Run) (j judgement, err error) {
	var controls *oracle.Controls
	if len(run.Schedule) > 0 {
		controls = &oracle.Controls{Serial: c.serial(run), StartedOver: c.startedOver(run), Undisturbed: c.arena.undisturbed.Through(c.mask)}
	}
	if p := subject.Panicked(errors.Join(run.Checked...)); p != nil {
		return j, p
	}
	masked := run.Through(c.mask)
	verdict := oracle.Judge(masked, controls, c.search.scenario)
	j.findings, j.intrusions = diagnose.Classify(masked, verdict.Breaches, c.search.scenario)
	j.acquittals = verdict.Acquittals
	return j, c.err
}

func (c *controlSource) serial(run *schedule.Run) iter.Seq[*oracle.Control] {
	return func(yield func(*oracle.Control) bool) {
		for repeat := 0; repeat <= c.repeats; repeat++ {
			for plan := range controlPlans(c.search.scenario, run) {
				plan.repeat = repeat
				var control *drawnControl
				if control, c.err = c.control(plan); c.err != nil {
					return
				}
				if control.Ending == model.Panicked {
					c.panicked = control
					continue
				}
				c.drawn = append(c.drawn, control)
				if !yield(control.Control) {
					return
				}
				if len(c.drawn) == 1 && c.cached {
					c.foreseeAll(run.Schedule, run.Manner, 1)
				}
			}
		}
	}
}

// startedOver runs the schedule up to the rival's last move, and crashes the subject there.
// Where the subject only met the move in a later call, it also tries the move and the crash before that.
func (c *controlSource) startedOver(run *schedule.Run) iter.Seq[*oracle.Control] {
	return func(yield func(*oracle.Control) bool) {
		last, before, moved := lastRivalMove(run.Schedule)
		for _, gap := range slices.Compact([]model.Gap{last.Gap, meeting(run, last.Gap)}) {
			if !moved || !gap.IsCall() || c.err != nil {
				continue
			}
			var again *schedule.Run
			if again, c.err = c.restart(startingOver(before, last.Move, gap, run.Manner)); c.err != nil {
				return
			}
			if again.Unplayed == nil && again.Ending != model.Panicked && !yield(&oracle.Control{Masked: again.Through(c.mask), Name: "started over", SeesAll: true}) {
				return
			}
		}
	}
}

func lastRivalMove(plan model.Schedule) (last model.Departure, before model.Schedule, found bool) {
	for i, d := range plan {
		if d.Move.IsRival() {
			last, before, found = d, plan[:i], true
		}
	}
	return last, before, found
}

func startingOver(before model.Schedule, move model.Move, gap model.Gap, manner schedule.Manner) schedule.Plan {
	return schedule.Plan{Schedule: before.With(model.Departure{Gap: gap, Move: move}, model.Departure{Gap: gap, Move: model.Move{Kind: reports.MoveCrash}}), Manner: manner}
}

func restartKey(plan schedule.Plan) string { return fmt.Sprint(plan.Manner, plan.Schedule.Key()) }

// restart makes a started-over run. A subject that goes in any order gets a new one each time.
func (c *controlSource) restart(plan schedule.Plan) (*schedule.Run, error) {
	key := restartKey(plan)
	if known := c.restarts[key]; known != nil && c.repeats == 0 {
		return known, nil
	}
	run, err := c.pending(key, plan)()
	if c.restarts == nil {
		c.restarts = map[string]*schedule.Run{}
	}
	c.restarts[key] = run
	return run, err
}

// meeting returns the gap before the first call that the rival's last move bore on, or else the given one.
func meeting(run *schedule.Run, otherwise model.Gap) model.Gap {
	var changed []kube.Ref
	for _, step := range run.Steps {
		if step.Move == len(run.Moves) {
			for _, change := range step.Changes {
				changed = append(changed, change.Ref)
			}
		}
		if step.BySubject() && step.View == nil && slices.ContainsFunc(changed, step.Touches) {
			return step.Gap
		}
	}
	return otherwise
}

func (c *controlSource) control(plan controlPlan) (*drawnControl, error) {
	key := plan.key()
	if c.cached {
		if known := c.arena.controls.get(key); known != nil {
			return known, nil
		}
	}
	for _, known := range c.known {
		if known.key() == key {
			seen := *known
			seen.Control = &oracle.Control{Masked: known.Through(c.mask), Name: known.Name, SeesAll: known.SeesAll, Halved: known.Halved}
			return &seen, nil
		}
	}
	run, err := c.pending(key, plan.runnable())()
	if err != nil {
		return nil, err
	}
	control := &drawnControl{Control: &oracle.Control{Masked: run.Through(c.mask), Name: plan.name(), SeesAll: plan.seesAll()}, controlPlan: plan, impatient: run.Impatient}
	control.Halved = slices.ContainsFunc(plan.serial.Turns, func(turn schedule.Turn) bool { return turn.Half })
	if c.cached {
		// Comparisons need only the changes.
		for _, step := range run.Steps {
			step.Reply, step.Body, step.Objects = nil, nil, nil
		}
		c.arena.controls.add(key, control)
	}
	return control, nil
}
