package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim/clock"
	"github.com/racer/racer/internal/sim/gate"
	"github.com/racer/racer/internal/subject"
	"github.com/racer/racer/internal/terms"
)

// Run carries out a plan in a world.
func (w *Worker) Run(ctx context.Context, world *World, plan Plan) (*Run, error) {
	habits := world.Habits
	world, err := w.worldFor(ctx, world, plan)
	if err != nil {
		return nil, err
	}
	locks := habits.Locks
	for {
		careful, stalled := habits.Careful(), w.stalled
		run, err := w.run(ctx, world, plan, careful || !habits.Known, locks)
		frozen, _ := errors.AsType[*clock.FrozenError](err)
		code, _ := errors.AsType[*CodeError](err)
		switch {
		case code != nil && !plan.Thorough && !plan.patient && code.History.External():
			// A process may only have looked quiet before the user's step.
			plan.patient = true
		case errors.Is(err, clock.ErrLocked) && !careful:
			// Even a first run stops taking care when it restarts subjects that have needed none.
			habits.TakeCare()
		case errors.Is(err, clock.ErrLocked) && !stalled:
			w.stalled = true
		case frozen != nil && frozen.ByLock && !locks:
			// A worker sleeps with a lock that another wants, so none may begin until the last has returned.
			locks = true
		case frozen != nil && frozen.ByLock && plan.Serial == nil && len(plan.Schedule) > 0:
			// Where it is racer that holds the lock's holder up, a cluster would have the others wait, and so go in another order.
			heldUp := run.webhookWaited || plan.Schedule.Has(terms.MoveDefer) || plan.Schedule.HasVariant(model.RetryAfter)
			run.Unplayed, run.Frozen = fmt.Errorf("a goroutine waits for a lock (%s)", frozen.Goroutine), !heldUp
			return run, nil
		default:
			return run, err
		}
	}
}

func (w *Worker) run(ctx context.Context, world *World, plan Plan, careful, locks bool) (*Run, error) {
	var from *checkpoint
	if plan.Resumed && world.late == nil && !plan.Schedule.HasVariant(model.MissedStep) {
		var err error
		if from, err = w.checkpointOf(ctx, world, plan.Podless); err != nil {
			return nil, err
		}
	}
	h, err := w.rewind(ctx, world, from)
	if err != nil {
		return nil, fmt.Errorf("the API server failed: %w", err)
	}
	if w.Began != nil {
		w.Began(h)
	}
	w.input.Store(&world.Input)
	if reset := w.scenario.Reset; reset != nil {
		if err := w.callAs(ctx, terms.Cluster, func(context.Context, model.Access) error { reset(); return nil }); err != nil {
			return nil, fmt.Errorf("the Reset hook: %w", err)
		}
	}
	var on clock.Clock = clock.NewReal()
	if w.scenario.VirtualTime {
		bubble, err := clock.NewBubble(w.startOf(world, from), careful)
		if err != nil {
			return nil, err
		}
		if world.Habits.Careful() {
			bubble.ExpectLocks()
			if !locks && !w.stalled {
				bubble.LocksAreFree = func() bool { return w.current.Load().holdsNothing() }
			}
		}
		on = bubble
	}
	s := w.newSim(ctx, world, h, plan, on)
	s.gate.ReconcilesTakeTurns, s.result.Locks, s.gate.OtherNames = locks, locks, plan.OtherNames
	if from != nil {
		s.resume(from)
	}
	if operator := w.scenario.Operator; operator.Admits {
		s.gate.Webhooks = len(operator.Webhooks) > 0
		s.gate.Users = map[terms.Actor]string{
			terms.Subject: operator.User, terms.Rival: "rival", terms.User: "user",
			terms.Collector: "system:serviceaccount:kube-system:generic-garbage-collector", terms.Workloads: "system:kube-controller-manager",
		}
	}
	w.current.Store(s)
	defer w.current.Store(nil)
	s.race()
	s.conclude()
	if err := s.close(); err != nil {
		return s.result, err
	}
	w.previous = previous{world: world, history: h, seedings: w.Cluster.Seedings()}
	s.result.Unsupported = w.Cluster.Unsupported()
	return s.result, nil
}

// holdsNothing reports whether no call or reconcile is under way that could have a lock. A lost bubble would keep that for good.
func (s *Sim) holdsNothing() bool {
	return len(s.calls.parked) == 0 && !s.subjects.some(func(m *member) bool { return m.task != nil && (!m.resident() || len(m.task.reconciles) > 0) })
}

// startOf returns when a run in virtual time begins. On the fake that is just after the world was stored,
// however long the search has taken. The fraction differs, so that what a subject makes from the clock is seen to.
func (w *Worker) startOf(world *World, from *checkpoint) time.Time {
	if w.scenario.Backend != backend.Fake {
		return time.Now()
	}
	start := world.stored
	if from != nil {
		start = from.now
	}
	return start.Add(time.Duration(time.Now().Nanosecond()))
}

func (s *Sim) race() {
	// Each departure after the first may cost correct code an attempt.
	attempts := s.scenario.Attempts + max(0, len(s.Schedule)-1)
	var names []string
	for i := range s.scenario.Subjects {
		declared := &s.scenario.Subjects[i]
		s.subjects.all = append(s.subjects.all, s.subjects.newMember(gate.Caller{Actor: terms.Subject, Name: declared.Name}, declared, attempts))
		names = append(names, declared.Name)
	}
	for n := len(s.UserSteps); n < len(s.world.Steps); n = len(s.UserSteps) {
		if s.unraced(s.subjects.all); !s.going() || s.subjects.judgeEndings() != model.Finished {
			s.stopBeforeRace()
			return
		}
		if s.plan.toCheckpoint && n == len(s.world.Steps)-1 {
			s.keepCheckpoint()
			return
		}
		if n == len(s.world.Steps)-2 && s.Schedule.HasVariant(model.MissedStep) {
			s.missSteps()
		} else {
			s.userStep(n)
		}
		if s.failure != nil || s.result.Unplayed != nil {
			s.stopBeforeRace()
			return
		}
	}
	s.racing = true
	s.cluster.failJobsOfControl()
	schedule, serial := follow(s, s.plan.Schedule), cmp.Or(s.plan.Serial, &Serial{Turns: []Turn{{Subjects: names}}})
	s.policy = schedule
	turns := &inTurns{sim: s, within: schedule, turns: serial.Turns, eager: serial.Eager}
	// Subjects that a step has woken go on only in their turn.
	first, _ := turns.Next(nil)
	s.Do(first)
	s.drive(turns)
	s.cluster.finish()
	s.drive(schedule)
	if s.plan.AwaitsTimers {
		s.time.awaitTimers(schedule)
	}
	s.subjects.judgeEndings()
	s.time.forgetIdleGaps()
	s.Woken = !slices.ContainsFunc(s.subjects.all, func(m *member) bool { return !m.woken })
	s.result.Impatient = s.result.Impatient || !s.plan.Thorough && s.subjects.some((*member).resident)
	if d := schedule.unmade(); d != nil && s.result.Unplayed == nil && s.plan.Serial == nil {
		s.result.Vanished = true
		s.result.Unplayed = fmt.Errorf("the gap %q no longer exists: the subject did not make that call", d.Gap.String())
	}
}

func (s *Sim) userStep(n int) {
	from, name := len(s.Steps), s.world.Steps[n]
	s.time.forgetPause()
	if err := s.alone(terms.User, func(ctx context.Context, access model.Access) error { return s.scenario.Step(ctx, access, n) }); err != nil {
		s.fail(&CodeError{Hook: name, Err: err, History: s.History})
	}
	s.RaceFrom, s.UserSteps = len(s.Steps), append(s.UserSteps, model.UserStep{Name: name, From: from, To: len(s.Steps)})
	s.gate.Recount()
	s.cluster.due = true
}

// unraced lets the members in, one after the other, and runs until all are quiet.
func (s *Sim) unraced(members []*member) {
	s.subjects.invite(members)
	s.drive(inOrder{})
}

// alone runs code that is no subject, while the subjects stand still.
func (s *Sim) alone(actor terms.Actor, code model.Code) error {
	m := s.subjects.newMember(gate.Caller{Actor: actor}, &model.Subject{Function: code}, 1)
	active, ending, detail := s.subjects.active, s.Ending, s.Detail
	s.subjects.active = nil
	s.unraced([]*member{m})
	err := m.lastErr
	if s.Ending != ending {
		err = errors.New(s.Detail)
	}
	if s.Panic != nil {
		err = s.Panic
	}
	m.stop(s, gate.ErrAttemptOver)
	s.subjects.active = active
	if slices.ContainsFunc(s.subjects.all, func(subject *member) bool { return subject.task != nil && subject.task.session.Panicked() != nil }) {
		// A webhook did, which is no failure of this code.
		return nil
	}
	s.Ending, s.Detail, s.Panic = ending, detail, nil
	return err
}

// CodeError is the failure of a set-up or a step.
type CodeError struct {
	Hook    string
	Err     error
	History *model.History
}

func (e *CodeError) Error() string { return e.Hook + " failed: " + e.Err.Error() }
func (e *CodeError) Unwrap() error { return e.Err }

// conclude stops the subjects and asks the scenario's checks, while its mocks still hold what this run left.
func (s *Sim) conclude() {
	residents, slept := s.subjects.those((*member).resident), s.going() && s.racing && s.plan.Serial == nil && s.mayHaveSlept()
	s.subjects.stopAll()
	// A check counts on a run that came to its end.
	if s.failure != nil || s.Ending >= model.Panicked || s.plan.toCheckpoint {
		return
	}
	for _, check := range s.scenario.Checks {
		s.Checked = append(s.Checked, subject.Shielded(func() error { return check.Holds(s.History) }))
	}
	if slept {
		s.restart(residents)
	}
}

// close stops whatever still runs, and returns what voids the run.
func (s *Sim) close() error {
	if real, ok := s.clock.(*clock.Real); ok && !s.world.Habits.Known && s.going() {
		s.linger(real)
	}
	s.subjects.stopAll()
	if bubble, ok := s.clock.(*clock.Bubble); ok && bubble.NeedsCare() {
		s.world.Habits.TakeCare()
		s.worker.stalled = s.worker.stalled || bubble.Lost()
	}
	s.clock.Close()
	broken := s.gate.End()
	s.result.Late = s.gate.Late()
	if err := context.Cause(s.ctx); err != nil {
		return err
	}
	return errors.Join(s.failure, broken)
}

// linger gives goroutines that have outlived the subject a moment to make the calls that nobody waited for.
func (s *Sim) linger(real *clock.Real) {
	const moment = 250 * time.Millisecond
	for began := time.Now(); s.gate.Late() == nil && time.Since(began) < moment && real.Remaining() > 0; {
		_, _ = real.Wait(5 * time.Millisecond) // Real time always passes.
	}
}
