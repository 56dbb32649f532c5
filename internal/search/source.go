package search

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/racer/racer/internal/check"
	"github.com/racer/racer/internal/explain"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/runner"
	"github.com/racer/racer/internal/sim"
	"github.com/racer/racer/internal/subject"
	"github.com/racer/racer/internal/terms"
)

// controlSource runs controls as the verdict asks for them.
type controlSource struct {
	search *search
	ctx    context.Context
	world  *knownWorld
	mask   model.Mask
	// purpose is that of all its runs, unless it is for schedules.
	purpose runner.Purpose
	// repeat numbers the run of each control that it takes, and more is how many further ones it takes, for a subject that goes in any order.
	repeat, more int
	// suspected is the cause that is being shrunk, if one is. What is left of its case is confirmed afterwards.
	suspected explain.Cause
	// drawn are the controls that the verdict has taken.
	drawn []*drawnControl
	// panicked is a control in which the subject did. It is compared with nothing.
	panicked *drawnControl
	err      error
}

// sourceFor returns a source for one schedule.
func (s *search) sourceFor(ctx context.Context, w *knownWorld) *controlSource {
	return &controlSource{search: s, ctx: ctx, world: w, mask: w.mask, purpose: runner.Schedules}
}

func (c *controlSource) run(plan sim.Plan) (*sim.Run, error) {
	run, err := c.search.runner.Run(c.ctx, c.world.stored, plan, c.purpose)
	if err == nil && plan.Guard == nil {
		c.world.noteOrder(run)
		c.world.noteChoice(run)
	}
	return run, err
}

func (c *controlSource) recall(plan sim.Plan, repeat int, purpose runner.Purpose) (*sim.Run, error) {
	if c.purpose != runner.Schedules {
		purpose = c.purpose
	}
	return c.search.runner.Recall(c.ctx, c.world.stored, plan, repeat, purpose)
}

type drawnControl struct {
	*check.Control
	controlPlan
	impatient bool
}

// judgement is what the verdict and the classifier make of a run.
type judgement struct {
	findings, intrusions []explain.Finding
	acquittals           []check.Rule
	stuck                bool
}

func (c *controlSource) judge(run *sim.Run) (j judgement, err error) {
	if p := subject.Panicked(errors.Join(run.Checked...)); p != nil {
		return j, p
	}
	masked := run.Through(c.mask)
	verdict, passed := c.screen(run)
	if !passed {
		var controls *check.Controls
		if c.drawn = nil; len(run.Schedule) > 0 {
			controls = &check.Controls{Serial: c.serial(run), StartedOver: c.startedOver(run), Others: c.others(run), Undisturbed: c.world.undisturbed.Through(c.mask)}
		}
		verdict = check.Judge(masked, controls, c.search.scenario)
	}
	j.findings, j.intrusions = explain.Classify(masked, verdict.Breaches, c.search.scenario)
	j.acquittals, j.stuck = verdict.Acquittals, verdict.Stuck
	return j, c.err
}

// screen holds a controller's run with one move of the rival's against the one control that it is likeliest to match:
// subject, rival, subject. If the move came at a boundary, the run is a control itself. Further ones could only excuse more.
func (c *controlSource) screen(run *sim.Run) (verdict check.Verdict, passed bool) {
	scenario, moves := c.search.scenario, run.Schedule.RivalMoves()
	if c.purpose != runner.Schedules || !run.Woken || len(scenario.Subjects) > 1 || len(moves) != 1 || !run.Schedule[0].Move.IsRival() {
		return verdict, false
	}
	turn := sim.Turn{Subjects: namesOf(scenario)}
	plan, serial := controlPlan{serial: sim.Serial{Moves: moves, Turns: []sim.Turn{turn, {Move: 1}, turn}}, mode: run.Mode}, run
	first := !slices.ContainsFunc(run.Steps[run.RaceFrom:max(run.RaceFrom, min(run.Departed, len(run.Steps)))], (*model.Step).BySubject)
	if len(run.Schedule) > 1 || run.Schedule[0].Gap != (model.Gap{}) && !first {
		if serial, c.err = c.recall(plan.runnable(), 0, runner.Controls); c.err != nil || serial.Ending == model.Panicked {
			return verdict, false
		}
	}
	c.drawn = []*drawnControl{c.controlOf(plan, serial)}
	verdict = check.Judge(run.Through(c.mask), &check.Controls{
		Serial: slices.Values([]*check.Control{c.drawn[0].Control}), StartedOver: func(func(*check.Control) bool) {}, Undisturbed: c.world.undisturbed.Through(c.mask),
	}, scenario)
	needsMore := func(b check.Breach) bool {
		return b.Ground != check.Permission && (b.Ground != check.Stranger || scenario.ProtectStrangers)
	}
	return verdict, !verdict.Stuck && !slices.Contains(verdict.Acquittals, check.ByControl) && !slices.ContainsFunc(verdict.Breaches, needsMore)
}

func (c *controlSource) controlOf(plan controlPlan, serial *sim.Run) *drawnControl {
	control := &drawnControl{Control: &check.Control{Masked: serial.Through(c.mask), Name: plan.name(), SeesAll: plan.seesAll()}, controlPlan: plan, impatient: serial.Impatient}
	control.Halved = slices.ContainsFunc(plan.serial.Turns, func(turn sim.Turn) bool { return turn.Half })
	return control
}

func (c *controlSource) serial(run *sim.Run) iter.Seq[*check.Control] {
	return func(yield func(*check.Control) bool) {
		for repeat := c.repeat; repeat <= c.repeat+c.more; repeat++ {
			for plan := range controlPlans(c.search.scenario, run) {
				var serial *sim.Run
				if serial, c.err = c.recall(plan.runnable(), repeat, runner.Controls); c.err != nil {
					return
				}
				control := c.controlOf(plan, serial)
				if control.Ending == model.Panicked {
					c.panicked = control
					continue
				}
				if c.drawn = append(c.drawn, control); !yield(control.Control) {
					return
				}
			}
		}
	}
}

// startedOver runs the schedule up to the rival's last move, and crashes the subject there.
// Where the subject only met the move in a later call, it also tries the move and the crash before that.
func (c *controlSource) startedOver(run *sim.Run) iter.Seq[*check.Control] {
	return func(yield func(*check.Control) bool) {
		last, before, moved := lastRivalMove(run.Schedule)
		for _, gap := range slices.Compact([]model.Gap{last.Gap, meeting(run, last.Gap)}) {
			if !moved || !gap.IsCall() || c.err != nil {
				continue
			}
			var again *sim.Run
			if again, c.err = c.restart(startingOver(before, last.Move, gap, run.Mode)); c.err != nil {
				return
			}
			if again.Unplayed == nil && again.Ending != model.Panicked && !yield(&check.Control{Masked: again.Through(c.mask), Name: "started over", SeesAll: true}) {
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

func startingOver(before model.Schedule, move model.Move, gap model.Gap, mode sim.Mode) sim.Plan {
	return sim.Plan{Schedule: before.With(model.Departure{Gap: gap, Move: move}, model.Departure{Gap: gap, Move: model.Move{Kind: terms.MoveCrash}}), Mode: mode}
}

// restart makes a started-over run. A subject that goes in any order gets a new one each time.
func (c *controlSource) restart(plan sim.Plan) (*sim.Run, error) {
	if c.more > 0 {
		return c.run(plan)
	}
	return c.recall(plan, c.repeat, runner.Restarts)
}

// meeting returns the gap before the first call that the rival's last move bore on, or else the given one.
func meeting(run *sim.Run, otherwise model.Gap) model.Gap {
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
