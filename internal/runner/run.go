package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/racer/racer/internal/gate"
	"github.com/racer/racer/internal/history"
	"github.com/racer/racer/internal/moves"
	"github.com/racer/racer/reports"
)

// Run is the record of one run, and how far it followed its schedule.
type Run struct {
	*history.History
	// Openings are the gaps from the schedule's last event on: where it can be extended.
	Openings []moves.Opening
	// Unplayed says why the schedule did not happen in full. It is nil if it did.
	Unplayed error
	// Unsupported lists what the backend met and cannot do.
	Unsupported []string
}

// Serial is an order in which subject and rival take turns.
type Serial struct {
	Moves []reports.Move
	// Turns holds the numbers of moves, from 1, and 0 for the subject.
	Turns []int
	// Eager lets the collector finish before each turn, not only after the subject's.
	Eager bool
}

// RivalMoves returns the moves of a schedule that are the rival's.
func RivalMoves(schedule []reports.Event) []reports.Move {
	var found []reports.Move
	for _, event := range schedule {
		if moves.IsRival(event.Move.Kind) {
			found = append(found, event.Move)
		}
	}
	return found
}

// Race runs the subject under a schedule, which may be empty. The guard may be nil.
func (w *Worker) Race(ctx context.Context, world *World, schedule []reports.Event, guard *Guard) (*Run, error) {
	x, err := w.newExecution(ctx, world, RivalMoves(schedule))
	if err != nil {
		return nil, err
	}
	x.Schedule, x.guard, x.fired = schedule, guard, make([]bool, len(schedule))
	run, err := x.execute(x.subjectTurn)
	if err == nil && x.mustRepeat() {
		return w.Race(ctx, world, schedule, guard)
	}
	if i := slices.Index(x.fired, false); err == nil && i >= 0 && run.Unplayed == nil {
		run.Unplayed = fmt.Errorf("the gap %q no longer exists: the subject did not make that call", schedule[i].Gap.String())
	}
	return run, err
}

// Control runs subject and rival one after the other.
func (w *Worker) Control(ctx context.Context, world *World, serial Serial) (*Run, error) {
	x, err := w.newExecution(ctx, world, serial.Moves)
	if err != nil {
		return nil, err
	}
	run, err := x.execute(func() {
		for _, turn := range serial.Turns {
			if serial.Eager {
				x.collect(0)
			}
			if turn == 0 {
				x.subjectTurn()
			} else if x.failure == nil {
				_ = x.play(turn) // Recorded in the history; a control may well refuse a move.
			}
		}
	})
	if err == nil && x.mustRepeat() {
		return w.Control(ctx, world, serial)
	}
	return run, err
}

// execution is one run under way. Its fields belong to whoever holds the gate's turn.
type execution struct {
	Run
	ctx          context.Context
	worker       *Worker
	world        *World
	guard        *Guard
	fired        []bool
	cache        cache
	polls        polls
	tookShortcut bool

	calls atomic.Int64
	// stop ends the attempt under way.
	stop atomic.Pointer[context.CancelCauseFunc]
	// failure is trouble that is not the subject's, and voids the run.
	failure error
}

func (w *Worker) newExecution(ctx context.Context, world *World, rivalMoves []reports.Move) (*execution, error) {
	h, err := w.rewind(ctx, world)
	if err != nil {
		return nil, fmt.Errorf("the API server failed: %w", err)
	}
	for _, move := range rivalMoves {
		h.Moves = append(h.Moves, history.Move{Move: move})
	}
	return &execution{Run: Run{History: h}, ctx: ctx, worker: w, world: world}, nil
}

func (x *execution) execute(turns func()) (*Run, error) {
	w := x.worker
	w.input.Store(&x.world.Input)
	if w.actors.Reset != nil {
		if err := w.callWithin(x.ctx, func(context.Context) error { w.actors.Reset(); return nil }); err != nil {
			return nil, fmt.Errorf("the Reset hook: %w", err)
		}
	}
	w.Begin(x.ctx, x.History, x)
	turns()
	x.collect(0)
	broken := w.End()
	if err := context.Cause(x.ctx); err != nil {
		return nil, err
	}
	if err := errors.Join(x.failure, broken); err != nil {
		return nil, err
	}
	w.previous = previous{world: x.world, history: x.History, seedings: w.Cluster.Seedings()}
	x.Unsupported = w.Cluster.Unsupported()
	for i := range x.Openings {
		if opening := &x.Openings[i]; opening.Index < len(x.Steps) && opening.Step == pendingStep {
			opening.Step = x.Steps[opening.Index]
		}
	}
	x.Openings = slices.DeleteFunc(x.Openings, func(o moves.Opening) bool {
		return o.Step == pendingStep || o.Step != nil && o.Step.Actor != reports.Subject
	})
	run := x.Run
	return &run, nil
}

// pendingStep stands for the call of an opening until it is recorded.
var pendingStep = &history.Step{}

var (
	errCrashed = errors.New("racer: the subject crashed (injected)")
	errLooped  = errors.New("too many calls")
)

// Unrecorded counts a call against the limit.
func (x *execution) Unrecorded() error {
	if x.calls.Add(1) <= int64(x.worker.spec.MaxCalls) {
		return nil
	}
	x.stopAttempt(errLooped)
	return gate.ErrAttemptOver
}

func (x *execution) stopAttempt(cause error) {
	if stop := x.stop.Load(); stop != nil {
		(*stop)(cause)
	}
}

// Gap plays the events that the schedule puts before this call.
func (x *execution) Gap(call *history.Call) gate.Direction {
	if err := x.Unrecorded(); err != nil {
		return gate.Direction{Refuse: err}
	}
	x.noteRevisions(call)
	if x.polls.waiting(x.History, call) {
		x.collect(0)
		x.cache.catchUp()
	}
	call.Cached = call.Cached && x.worker.spec.Stale
	direction := gate.Direction{}
	ridden := x.playEvents(call, &direction)
	if call.Cached {
		direction.View, direction.Options.Lags = x.cache.serve(x.History, call)
	}
	direction.Options.Collectable = x.worker.spec.Collector && len(x.pending()) > 0
	if !ridden {
		x.Openings = append(x.Openings, moves.Opening{Step: pendingStep, Index: len(x.Steps)})
	}
	if x.guard != nil {
		x.guard.apply(x.History, call)
	}
	if direction.Fault == reports.MoveCrash {
		x.stopAttempt(errCrashed)
	}
	return direction
}

// playEvents plays what is due in the gap before the call, and reports whether
// that changed the call itself, after which nothing more fits into the gap.
func (x *execution) playEvents(call *history.Call, direction *gate.Direction) (ridden bool) {
	number := 0
	for i, event := range x.Schedule {
		if moves.IsRival(event.Move.Kind) {
			number++
		}
		if event.Gap != call.Gap || x.fired[i] {
			continue
		}
		x.fired[i], x.Openings = true, nil
		var refusal error
		switch kind, steps := event.Move.Kind, len(x.Steps); {
		case moves.IsRival(kind):
			if refusal = x.play(number); refusal == nil && !x.Moves[number-1].Effective {
				refusal = errors.New("it changed nothing")
			}
		case kind == reports.MoveCollect:
			if x.collect(event.Move.Count); len(x.Steps) == steps {
				refusal = errors.New("the collector had nothing to do")
			}
		case kind == reports.MoveStaleRead:
			refusal, ridden = x.cache.lag(x.History, call, event.Move.Count), true
		default:
			direction.Fault, ridden = kind, true
		}
		if refusal != nil && x.Unplayed == nil {
			x.Unplayed = fmt.Errorf("the move %q did not happen %s: %w", event.Move.String(), event.Gap, refusal)
		}
	}
	return ridden
}

// play makes the rival's move with that number.
func (x *execution) play(number int) (refusal error) {
	w, move, steps := x.worker, &x.Moves[number-1], len(x.Steps)
	w.SetMove(number)
	if move.Kind != reports.MoveCustom {
		refusal = x.playDerived(number, move.Move)
	} else if action := w.actors.Moves[move.Name]; action == nil {
		refusal = errors.New("the scenario has no move of that name")
	} else if refusal = w.callWithin(x.ctx, action); isBreakdown(refusal) {
		x.failure = fmt.Errorf("the move %q: %w", move.Name, refusal)
	}
	move.Effective = refusal == nil && x.changedSince(steps, nil)
	// To remove what the subject has yet to make is not the same move.
	move.Accepted = move.Effective || refusal == nil && len(x.Attempts) > 0
	return refusal
}

// changedSince reports whether a step from that index on made a change that passes the filter, if there is one.
func (x *execution) changedSince(index int, filter func(*history.Step, *history.Change) bool) bool {
	for _, step := range x.Steps[index:] {
		for i := range step.Changes {
			if filter == nil || filter(step, &step.Changes[i]) {
				return true
			}
		}
	}
	return false
}

// polls tells when the subject is waiting for the cluster, which must then move on.
type polls struct {
	seen    int
	repeats map[reports.Gap]int
}

func (p *polls) waiting(h *history.History, call *history.Call) bool {
	for _, step := range h.Steps[p.seen:] {
		if len(step.Changes) > 0 {
			clear(p.repeats)
		}
	}
	p.seen = len(h.Steps)
	if call.Writes() || call.Verb == reports.Watch {
		return call.Verb == reports.Watch
	}
	if p.repeats == nil {
		p.repeats = map[reports.Gap]int{}
	}
	read := call.Gap
	read.Occurrence = 0
	p.repeats[read]++
	return p.repeats[read] >= 3
}
