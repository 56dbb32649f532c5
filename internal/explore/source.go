package explore

import (
	"context"
	"iter"
	"slices"
	"sync"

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
	worker *schedule.Worker
	arena  *arena
	mask   model.Mask
	// cached lets it share controls with other schedules.
	cached bool
	// repeats is how many more times each serial control is run, for a subject that goes in any order.
	repeats int

	// known and ahead are controls that have been run, to be seen through the present mask. drawn are those that the oracle has taken.
	known, ahead, drawn []*drawnControl
	// panicked is a control in which the subject did. It is compared with nothing.
	panicked *drawnControl
	err      error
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
	// The scenario's checks run in here.
	if err := subject.Shielded(func() error {
		masked := run.Through(c.mask)
		verdict := oracle.Judge(masked, controls, c.search.scenario)
		j.findings, j.intrusions = diagnose.Classify(masked, verdict.Breaches, c.search.scenario)
		j.acquittals = verdict.Acquittals
		return nil
	}); err != nil {
		return j, err
	}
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
			}
		}
	}
}

// startedOver runs the schedule up to the rival's last move, and crashes the subject there.
// Where the subject only met the move in a later call, it also tries the move and the crash before that.
func (c *controlSource) startedOver(run *schedule.Run) iter.Seq[*oracle.Control] {
	return func(yield func(*oracle.Control) bool) {
		i := -1
		for j, d := range run.Schedule {
			if d.Move.IsRival() {
				i = j
			}
		}
		if i < 0 {
			return
		}
		last := run.Schedule[i]
		for _, gap := range slices.Compact([]model.Gap{last.Gap, meeting(run, last.Gap)}) {
			if !gap.IsCall() || c.err != nil {
				continue
			}
			plan := run.Schedule[:i].With(model.Departure{Gap: gap, Move: last.Move}, model.Departure{Gap: gap, Move: model.Move{Kind: reports.MoveCrash}})
			var again *schedule.Run
			if again, c.err = c.search.run(c.ctx, c.worker, c.arena.world, schedule.Plan{Schedule: plan, Manner: run.Manner}); c.err != nil {
				return
			}
			if again.Unplayed == nil && again.Ending != model.Panicked && !yield(&oracle.Control{Masked: again.Through(c.mask), Name: "started over", SeesAll: true}) {
				return
			}
		}
	}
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

// drawAhead runs the first controls on all workers at once, for a run that is known to need them.
func (c *controlSource) drawAhead(run *schedule.Run) error {
	const usual = 3
	var plans []controlPlan
	for plan := range controlPlans(c.search.scenario, run) {
		if len(plans) == usual || len(c.search.workers) == 1 || len(run.Schedule) == 0 {
			break
		}
		plans = append(plans, plan)
	}
	c.ahead = make([]*drawnControl, len(plans))
	return c.search.each(len(plans), func(w *schedule.Worker, i int) (err error) {
		own := &controlSource{search: c.search, ctx: c.ctx, worker: w, arena: c.arena, mask: c.mask}
		c.ahead[i], err = own.control(plans[i])
		return err
	})
}

func (c *controlSource) control(plan controlPlan) (*drawnControl, error) {
	key := plan.key()
	if c.cached {
		if known := c.arena.controls.get(key); known != nil {
			return known, nil
		}
	}
	for _, known := range slices.Concat(c.known, c.ahead) {
		if known.key() == key {
			seen := *known
			seen.Control = &oracle.Control{Masked: known.Through(c.mask), Name: known.Name, SeesAll: known.SeesAll, Halved: known.Halved}
			return &seen, nil
		}
	}
	run, err := c.search.run(c.ctx, c.worker, c.arena.world, plan.runnable())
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

// controlBytes bounds the memory that one world's controls take.
const controlBytes = 48 << 20

// controlCache keeps the controls that were used last. The zero value is empty.
type controlCache struct {
	mu sync.Mutex
	// young takes what is added or used. When that is half full it becomes old, and old is dropped.
	young, old map[string]*drawnControl
	size       int
}

func (c *controlCache) get(key string) *drawnControl {
	c.mu.Lock()
	young, old := c.young[key], c.old[key]
	c.mu.Unlock()
	if young == nil && old != nil {
		c.add(key, old)
		return old
	}
	return young
}

func (c *controlCache) add(key string, control *drawnControl) {
	// A decoded object and its leaves take about ten times the room of its JSON.
	size := len(key)
	for _, step := range control.Steps {
		size += 700
		for _, change := range step.Changes {
			size += 10 * kube.Size(change.After)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.young == nil || c.size+size > controlBytes/2 {
		c.old, c.young, c.size = c.young, map[string]*drawnControl{}, 0
	}
	c.young[key] = control
	c.size += size
}

func (c *controlCache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.young, c.old = nil, nil
}
