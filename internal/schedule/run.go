package schedule

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/racer/racer/internal/gate"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/stage"
	"github.com/racer/racer/internal/subject"
	"github.com/racer/racer/reports"
)

// Plan says what a run is to be.
type Plan struct {
	// Schedule is empty for an undisturbed run. In a control it holds only orders that are serial too.
	Schedule model.Schedule
	// Serial is set for a control.
	Serial *Serial
	// Guard may be nil.
	Guard *Guard
	Manner
}

// Manner is what a run and its controls must share to be compared.
type Manner struct {
	// Settled has the cluster finish its work at the end, as it does for a subject that waits.
	Settled bool
	// Thorough waits as long as is allowed before it calls a controller quiet or a wait hopeless.
	Thorough bool
}

// Serial is an order in which the subjects and the rival take turns.
type Serial struct {
	Moves []model.Move
	Turns []Turn
	// Eager lets the collector finish before each turn, not only after the subject's.
	Eager bool
}

// Turn is the rival's move with that number, from 1, or else the turn of the subjects in these lanes.
type Turn struct {
	Move  int
	Lanes []string
	// Half makes only the delete of a recreate.
	Half bool
}

// Run is the record of one run, and how far it followed its schedule.
type Run struct {
	*model.History
	Manner
	// Openings are the gaps from the schedule's last departure on: where it can be extended.
	Openings []model.Opening
	// Unplayed says why the schedule did not happen in full. It is nil if it did.
	Unplayed error
	// Vanished is set if that is because a gap never came.
	Vanished bool
	// Departed is the number of steps before its first departure.
	Departed int
	// Unsupported lists what the backend met and cannot do.
	Unsupported []string
	// Late is a call that a subject sent after it had returned, or nil.
	Late *model.Call
	// Outlived is set if a command succeeded and left children running, which were killed.
	Outlived bool
	// Impatient is set if a thorough run might have gone on.
	Impatient bool
	// Forgot is set if a restart of a reconciler stood in for the time that it asked to wait.
	Forgot bool
	// CommandTime is how long the commands that exit by themselves ran, and CommandCPU how much of that they computed.
	CommandTime, CommandCPU time.Duration

	// concurrent and pause are what World.Learn takes.
	concurrent bool
	pause      time.Duration
}

// Run carries out a plan in a world.
func (w *Worker) Run(ctx context.Context, world *World, plan Plan) (*Run, error) {
	careful := world.Traits.careful.Load() || !world.Traits.known
	run, err := w.run(ctx, world, plan, careful)
	if errors.Is(err, stage.ErrLocked) && !careful {
		world.Traits.careful.Store(true)
		return w.run(ctx, world, plan, true)
	}
	return run, err
}

func (w *Worker) run(ctx context.Context, world *World, plan Plan, careful bool) (*Run, error) {
	h, err := w.rewind(ctx, world)
	if err != nil {
		return nil, fmt.Errorf("the API server failed: %w", err)
	}
	w.input.Store(&world.Input)
	if reset := w.scenario.Reset; reset != nil {
		if err := w.callAs(ctx, reports.Cluster, func(context.Context, model.Access) error { reset(); return nil }); err != nil {
			return nil, fmt.Errorf("the Reset hook: %w", err)
		}
	}
	var on stage.Stage = stage.NewReal()
	if w.scenario.VirtualTime {
		bubble, err := stage.NewBubble(careful)
		if err != nil {
			return nil, err
		}
		if world.Traits.careful.Load() {
			bubble.ExpectLocks()
		}
		on = bubble
	}
	x := w.newExecution(ctx, world, h, plan, on)
	x.perform()
	residents, slept := x.residents(), x.going() && x.racing && plan.Serial == nil && x.mayHaveSlept()
	x.check()
	if slept {
		x.probe(residents)
	}
	if err := x.close(); err != nil {
		return nil, err
	}
	w.previous = previous{world: world, history: h, seedings: w.Cluster.Seedings()}
	x.result.Unsupported = w.Cluster.Unsupported()
	return &x.result, nil
}

// execution is one run under way. It belongs to the goroutine that called Run: the scheduler.
type execution struct {
	*model.History
	ctx      context.Context
	worker   *Worker
	scenario *model.Scenario
	world    *World
	plan     Plan
	gate     *gate.Run
	stage    stage.Stage
	result   Run

	// subjects holds all their lanes. Of those, active have been let in and waiting are to be, in order.
	subjects, active, waiting []*lane
	departures
	cluster clusterTurns
	time    timekeeper
	// requests are those that were parked at the last survey.
	requests []*gate.Request
	// lastThread is the line of work that went last.
	lastThread int
	calls      int
	// failure is trouble that is not the subject's, and voids the run.
	failure error
}

func (w *Worker) newExecution(ctx context.Context, world *World, h *model.History, plan Plan, on stage.Stage) *execution {
	x := &execution{History: h, ctx: ctx, worker: w, scenario: w.scenario, world: world, plan: plan, stage: on, gate: w.gate.Begin(ctx, h, on)}
	x.result = Run{History: h, Manner: plan.Manner, Departed: math.MaxInt, concurrent: world.Traits.concurrent}
	x.fired = make([]bool, len(plan.Schedule))
	moves := plan.Schedule.RivalMoves()
	if plan.Serial != nil {
		moves = plan.Serial.Moves
	} else {
		h.Schedule = plan.Schedule
	}
	for _, move := range moves {
		h.Moves = append(h.Moves, model.Played{Move: move})
	}
	return x
}

func (x *execution) perform() {
	// Each departure after the first may cost correct code an attempt.
	attempts := x.scenario.Attempts + max(0, len(x.Schedule)-1)
	for i := range x.scenario.Subjects {
		declared := &x.scenario.Subjects[i]
		x.subjects = append(x.subjects, x.newLane(gate.Lane{Actor: reports.Subject, Name: declared.Lane}, declared, attempts))
	}
	if x.scenario.Change != nil {
		x.turn(x.subjects)
		if !x.going() || x.judgeEndings() != model.Finished {
			return
		}
		if err := x.alone(reports.User, x.scenario.Change); err != nil {
			x.fail(&CodeError{Hook: "the Change", Err: err, History: x.History})
		}
		x.RaceFrom = len(x.Steps)
		x.gate.Recount()
	}
	x.racing = true
	if x.plan.Serial == nil {
		x.turn(x.subjects)
	} else {
		x.takeTurns(x.plan.Serial)
	}
	x.finish()
	x.judgeEndings()
	x.Woken = !slices.ContainsFunc(x.subjects, func(l *lane) bool { return !l.controller })
	x.noteUnfired()
}

// check stops the subjects and asks the scenario's checks, while its mocks still hold what this run left.
func (x *execution) check() {
	for _, l := range x.subjects {
		x.stop(l, gate.ErrAttemptOver)
	}
	// A check counts on a run that came to its end.
	if x.failure != nil || x.Ending >= model.Panicked {
		return
	}
	for _, check := range x.scenario.Checks {
		x.Checked = append(x.Checked, subject.Shielded(func() error { return check.Holds(x.History) }))
	}
}

func (x *execution) takeTurns(serial *Serial) {
	for _, turn := range serial.Turns {
		if serial.Eager {
			x.collect(0)
		}
		if turn.Move > 0 {
			_ = x.play(turn.Move, turn.Half) // Recorded in the history; a control may well refuse a move.
			continue
		}
		lanes := make([]*lane, len(turn.Lanes))
		for i, name := range turn.Lanes {
			lanes[i] = x.subjects[slices.IndexFunc(x.subjects, func(l *lane) bool { return l.Name == name })]
		}
		x.turn(lanes)
	}
}

// finish lets whatever is left to do be done: a control may end with a move.
func (x *execution) finish() {
	x.cluster.final = true
	if x.scenario.Collector {
		x.collect(0)
	}
	x.drive()
}

// turn lets the lanes in, one after the other, and runs until all are quiet.
func (x *execution) turn(lanes []*lane) {
	x.calls, x.time.rounds = 0, 0
	x.waiting = slices.Clone(lanes)
	x.drive()
}

// alone runs code that is no subject, while the subjects stand still.
func (x *execution) alone(actor reports.Actor, code model.Code) error {
	l := x.newLane(gate.Lane{Actor: actor}, &model.Subject{Function: code}, 1)
	active, ending, detail := x.active, x.Ending, x.Detail
	x.active = nil
	x.turn([]*lane{l})
	err := l.lastErr
	if x.Ending != ending {
		err = errors.New(x.Detail)
	}
	if x.Panic != nil {
		err = x.Panic
	}
	x.stop(l, gate.ErrAttemptOver)
	x.active, x.Ending, x.Detail, x.Panic = active, ending, detail, nil
	return err
}

// CodeError is the failure of a set-up or a Change.
type CodeError struct {
	Hook    string
	Err     error
	History *model.History
}

func (e *CodeError) Error() string { return e.Hook + " failed: " + e.Err.Error() }
func (e *CodeError) Unwrap() error { return e.Err }

func (x *execution) going() bool {
	return x.failure == nil && x.ctx.Err() == nil && x.Ending <= model.Failed
}

func (x *execution) fail(err error) {
	if x.failure == nil {
		x.failure = err
	}
}

func (x *execution) end(ending model.Ending, detail string) {
	if ending > x.Ending {
		x.Ending, x.Detail = ending, detail
	}
}

func (x *execution) endInPanic(err error) {
	if p := subject.Panicked(err); p != nil && x.Ending < model.Panicked {
		x.Panic = p
		x.end(model.Panicked, "the subject panicked: "+p.Describe())
	}
}

// judgeEndings records the worst way in which a subject's work has ended.
func (x *execution) judgeEndings() model.Ending {
	for _, l := range x.subjects {
		x.end(l.Ending())
		if l.task == nil {
			continue
		}
		if err := x.StillFailing(l.task.number); err != nil {
			x.end(model.Failed, err.Error())
			x.Attempts[l.task.number-1].Err = err
		}
	}
	return x.Ending
}

// close stops whatever still runs, and returns what voids the run.
func (x *execution) close() error {
	if real, ok := x.stage.(*stage.Real); ok && !x.world.Traits.known && x.going() {
		x.linger(real)
	}
	for _, l := range x.subjects {
		x.stop(l, gate.ErrAttemptOver)
	}
	if bubble, ok := x.stage.(*stage.Bubble); ok && bubble.NeedsCare() {
		x.world.Traits.careful.Store(true)
	}
	x.stage.Close()
	broken := x.gate.End()
	x.result.Late = x.gate.Late()
	if x.result.Restarted != nil {
		x.result.Attempts = x.Attempts[:len(x.result.Attempts)]
	}
	if err := context.Cause(x.ctx); err != nil {
		return err
	}
	return errors.Join(x.failure, broken)
}
