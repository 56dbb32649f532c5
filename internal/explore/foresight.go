package explore

import (
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/schedule"
)

// The oracle asks for one control after another. Where runs are slow and mostly idle, those that it will likely
// ask for are begun ahead. That changes when a run is made, and never which runs are judged.

// usualControls is how many serial orders one move has.
const usualControls = 3

// foreseeAll is for a schedule that is likely to have something wrong with it.
func (c *controlSource) foreseeAll(plan model.Schedule, manner schedule.Manner, times int) {
	c.foresee(plan, manner, usualControls, times)
	if last, before, moved := lastRivalMove(plan); moved && last.Gap.IsCall() && c.search.crew.hasTimeToSpare() {
		again := startingOver(before, last.Move, last.Gap, manner)
		if key := restartKey(again); c.restarts[key] == nil {
			c.beginAhead(key, again, 1)
		}
	}
}

// foresee begins the schedule's first controls, each that many times.
func (c *controlSource) foresee(plan model.Schedule, manner schedule.Manner, first, times int) {
	if !c.search.crew.hasTimeToSpare() || len(plan) == 0 {
		return
	}
	foreseen := &schedule.Run{History: &model.History{Schedule: plan, Woken: c.arena.undisturbed.Woken}, Manner: manner}
	for control := range controlPlans(c.search.scenario, foreseen) {
		if !c.cached || c.arena.controls.get(control.key()) == nil {
			c.beginAhead(control.key(), control.runnable(), times)
		}
		first--
		if first == 0 {
			return
		}
	}
}

func (c *controlSource) beginAhead(key string, plan schedule.Plan, times int) {
	if c.ahead == nil {
		c.ahead = map[string][]pendingRun{}
	}
	for len(c.ahead[key]) < times {
		c.ahead[key] = append(c.ahead[key], c.search.begin(c.ctx, c.arena.world, plan))
	}
}

// pending returns the run that was foreseen under that key, or else one yet to be made.
func (c *controlSource) pending(key string, plan schedule.Plan) pendingRun {
	if foreseen := c.ahead[key]; len(foreseen) > 0 {
		c.ahead[key] = foreseen[1:]
		return foreseen[0]
	}
	return func() (*schedule.Run, error) { return c.search.run(c.ctx, c.arena.world, plan) }
}
