// Package sim makes one run. Each actor offers the actions that it could take, and a policy picks one.
package sim

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim/clock"
	"github.com/racer/racer/internal/sim/gate"
	"github.com/racer/racer/internal/subject"
)

// Sim is one run under way. It belongs to the goroutine that called Run: the scheduler.
type Sim struct {
	*model.History
	ctx      context.Context
	worker   *Worker
	scenario *model.Scenario
	world    *World
	plan     Plan
	gate     *gate.Run
	clock    clock.Clock
	result   *Run

	subjects *subjects
	calls    *calls
	cluster  *cluster
	deferred *deferred
	network  *network
	time     *timekeeper
	actors   []actor

	// policy is the one within the present turn.
	policy Policy
	// racing is set once the user's last step is over.
	racing bool
	// failure is trouble that is not the subject's, and voids the run.
	failure error
}

func (w *Worker) newSim(ctx context.Context, world *World, h *model.History, plan Plan, on clock.Clock) *Sim {
	s := &Sim{History: h, ctx: ctx, worker: w, scenario: w.scenario, world: world, plan: plan, clock: on, gate: w.gate.Begin(ctx, h, on)}
	s.result = &Run{History: h, Mode: plan.Mode, Departed: math.MaxInt, Concurrent: world.Habits.Concurrent}
	s.subjects, s.calls, s.cluster, s.deferred = &subjects{Sim: s}, &calls{Sim: s}, &cluster{Sim: s}, &deferred{Sim: s}
	s.network, s.time = &network{Sim: s}, &timekeeper{Sim: s}
	s.actors = []actor{s.subjects, informers{s}, s.calls, s.cluster, s.deferred, s.network, s.time}
	plan.Describe(h)
	s.policy = inOrder{}
	return s
}

// drive takes actions until the policy has none.
func (s *Sim) drive(policy Policy) {
	for action, ok := policy.Next(s.Enabled()); ok && s.going(); action, ok = policy.Next(s.Enabled()) {
		s.Do(action)
	}
}

// Enabled waits until the subjects are at rest, and returns what can happen next.
func (s *Sim) Enabled() (enabled []Action) {
	if s.going() {
		s.observe()
	}
	for _, actor := range s.actors {
		if s.going() {
			enabled = actor.offer(enabled)
		}
	}
	return enabled
}

// Do takes an action.
func (s *Sim) Do(action Action) { action.do() }

// observe notes where the subjects stand. A choice rests on that alone, so
// that a request which arrives meanwhile cannot make it depend on timing.
func (s *Sim) observe() {
	s.time.noteChanges()
	s.rest()
	if !s.result.Concurrent && s.gate.HasSpawned() {
		// From now on the subject's goroutines are waited for at each step.
		s.result.Concurrent = true
		s.rest()
	}
	s.subjects.observe()
	s.calls.observe()
	s.time.observe()
}

// rest waits until what the subjects do next no longer depends on how fast they are.
func (s *Sim) rest() {
	// One goroutine that has no watch and no other subject beside it can only go on to its next call.
	unsettled := func(m *member) bool {
		stopped := m.task.ended.Load() != nil || m.task.session.HasParked()
		return !m.external() && (s.result.Concurrent || !stopped && (len(s.subjects.active) > 1 || m.task.session.Watches()))
	}
	if s.time.virtual() || slices.ContainsFunc(s.subjects.running(), unsettled) {
		s.fail(s.clock.Rest())
	}
}

// open records a gap in which something else could have happened.
func (s *Sim) open(opening model.Opening) {
	if s.racing && s.plan.Serial == nil {
		opening.At = s.clock.Now()
		s.result.Openings = append(s.result.Openings, opening)
	}
}

func (s *Sim) going() bool { return s.failure == nil && s.ctx.Err() == nil && s.Ending <= model.Failed }

func (s *Sim) fail(err error) { s.failure = cmp.Or(s.failure, err) }

func (s *Sim) end(ending model.Ending, detail string) {
	if ending > s.Ending {
		s.Ending, s.Detail = ending, detail
	}
}

func (s *Sim) endInPanic(err error) {
	if p := subject.Panicked(err); p != nil {
		s.EndInPanic(p)
	}
}
